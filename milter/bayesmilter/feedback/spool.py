"""The spool: a drop box where Dovecot's hook leaves lessons, whether or not the service is up.

Any local user can write there, so only a file's owner and time of change are facts. The rest is a claim.
A lesson is the line `bayesmilter-lesson VERSION LABEL USER`, and then the message.
"""

import os
import re
import stat
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from bayesmilter.errors import UserError
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES
from bayesmilter.units import DAY

FORMAT_VERSION = 1
FOLDER_MODE = 0o3733  # others may add files, but not list, read or remove any but their own
ABANDONED_SECONDS = DAY
SETTLE_SECONDS = 1.0  # by then a lesson's message is in the journal, however new it is
SET_ASIDE = "unusable"  # a folder within the spool
_MAX_FIRST_LINE = 400
_VERSION = re.compile(rb"bayesmilter-lesson (\d+)")
_FIRST_LINE = re.compile(rb"bayesmilter-lesson 1 (spam|ham|back) (.+)\n")


class InvalidLessonError(UserError):
    """The file is not one that the hook wrote."""


class NewerLessonError(UserError):
    """A later release's hook wrote the file, which must be left for that release."""


class SpooledLesson(Struct, frozen=True):
    owner: int
    user: str
    label: str  # "back" is ham, if this user has called the message spam
    raw: bytes


def is_ours(spool: Path) -> bool:
    """Whether this process should take the lessons. A trial beside the installed service must not."""
    try:
        return spool.stat().st_uid == os.geteuid()
    except FileNotFoundError:
        return False


def waiting(spool: Path, *, tidy: bool = False) -> list[tuple[float, Path]]:
    """The lessons and their times, oldest first. `tidy` clears away all else, never to list it again."""
    now = time.time()
    lessons = []
    with os.scandir(spool) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                facts = entry.stat(follow_symlinks=False)
                if entry.name.endswith(".lesson") and not stat.S_ISDIR(facts.st_mode):
                    lessons.append((facts.st_ctime, Path(entry.path)))
                elif tidy and entry.name.endswith(".draft") and stat.S_ISREG(facts.st_mode):
                    if abs(now - facts.st_ctime) > ABANDONED_SECONDS:  # its hook was killed
                        os.unlink(entry.path)
                elif tidy and entry.name != SET_ASIDE:
                    with suppress(OSError):  # only its owner can move a folder
                        set_aside(Path(entry.path), retry=False)
    # A time in the future is from a clock that has since been put right, so it comes before the rest.
    earliest = min([now, *(written for written, _ in lessons)]) - SETTLE_SECONDS
    latest = time.time() + SETTLE_SECONDS
    return sorted((written if written <= latest else earliest, path) for written, path in lessons)


def set_aside(path: Path, *, retry: bool) -> None:
    """Move a file out of the way. With `retry`, the service's next start puts it back."""
    folder = path.parent / SET_ASIDE
    with suppress(FileNotFoundError):
        if folder.lstat().st_uid != os.geteuid() or folder.is_symlink():  # another user has taken the name
            folder.rename(folder.with_name(f"{SET_ASIDE}.{time.time_ns()}"))
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid == os.geteuid():
        path.rename(folder / (path.name if retry else f"{path.name[:50]}.failed"))


def put_back(spool: Path) -> None:
    """An upgrade, or mended permissions, may have made these usable."""
    folder = spool / SET_ASIDE
    if folder.is_dir() and folder.lstat().st_uid == os.geteuid():
        for path in sorted(folder.glob("*.lesson"), key=lambda path: path.lstat().st_ctime_ns):
            path.rename(spool / path.name)


def read_lesson(path: Path) -> SpooledLesson:
    """Raises InvalidLessonError, NewerLessonError or OSError."""
    _require_owners_work(path.lstat())
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        facts = os.fstat(file.fileno())
        _require_owners_work(facts)  # again, since its owner could have swapped it meanwhile
        line = file.readline(_MAX_FIRST_LINE)
        if (version := _VERSION.match(line)) and int(version[1]) > FORMAT_VERSION:
            raise NewerLessonError("it is from the hook of a newer bayesmilter; upgrade this host")
        if not (first := _FIRST_LINE.fullmatch(line)):
            raise InvalidLessonError("its first line is not the hook's")
        raw = file.read(min(facts.st_size, MAX_HEADER_BYTES + MAX_BODY_BYTES))
    user = first[2].decode(errors="replace")
    return SpooledLesson(facts.st_uid, user, first[1].decode(), raw)


def _require_owners_work(facts: os.stat_result) -> None:
    """A link, or a file that others can write, would let one user speak in another's name."""
    if not stat.S_ISREG(facts.st_mode) or facts.st_nlink > 1 or facts.st_mode & 0o022:
        raise InvalidLessonError("it is not a plain file that only its owner can write")
