"""The spool: a drop box where Dovecot's hook leaves lessons, whether or not the service is up.

Any local user can write there, so only a file's owner and time of change are facts. The rest is a claim.
A lesson is the line `bayesmilter-lesson VERSION LABEL USER`, and then the message.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from bayesmilter.errors import UserError
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES

FORMAT_VERSION = 1
FOLDER_MODE = 0o3733  # others may add files, but not list, read or remove any but their own
ABANDONED_SECONDS = 86400
_MAX_FIRST_LINE = 400
_VERSION = re.compile(rb"bayesmilter-lesson (\d+)")
_FIRST_LINE = re.compile(rb"bayesmilter-lesson 1 (spam|ham|back) (.+)\n")


class InvalidLessonError(UserError):
    """The file is not one that the hook wrote."""


class NewerLessonError(UserError):
    """A later release's hook wrote the file, which must be left for that release."""


class SpooledLesson(Struct, frozen=True):
    owner: int
    written: float
    user: str
    label: str  # "back" is ham, if this user has called the message spam
    raw: bytes


def is_ours(spool: Path) -> bool:
    """Whether this process should take the lessons. A trial beside the installed service must not."""
    try:
        return spool.stat().st_uid == os.geteuid()
    except FileNotFoundError:
        return False


def waiting(spool: Path) -> list[tuple[float, Path]]:
    """The lessons and their times, oldest first."""
    return sorted(_files(spool, ".lesson"))


def clear_drafts(spool: Path, now: float) -> None:
    """Remove what killed hooks have left behind."""
    for written, path in _files(spool, ".draft"):
        if written < now - ABANDONED_SECONDS:
            path.unlink(missing_ok=True)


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
    return SpooledLesson(facts.st_uid, facts.st_ctime, user, first[1].decode(), raw)


def _require_owners_work(facts: os.stat_result) -> None:
    """A link, or a file that others can write, would let one user speak in another's name."""
    if not stat.S_ISREG(facts.st_mode) or facts.st_nlink > 1 or facts.st_mode & 0o022:
        raise InvalidLessonError("it is not a plain file that only its owner can write")


def _files(spool: Path, suffix: str) -> Iterator[tuple[float, Path]]:
    with os.scandir(spool) as entries:
        for entry in entries:
            if entry.name.endswith(suffix) and not entry.is_dir(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False).st_ctime, Path(entry.path)
