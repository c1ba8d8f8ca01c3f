"""Private files: whose rights they are used with, how they are replaced, and locks on them."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

_NO_GROUP = 65534


def as_owner(folder: Path) -> AbstractContextManager[None]:
    """If root runs the block, this thread uses files with the rights of the folder's owner alone.

    So new files are that user's, and no link that they have left leads to a file of root's.
    """
    if os.geteuid() == 0:
        with suppress(FileNotFoundError):
            found = os.stat(folder)
            if found.st_uid:
                return _file_rights(found.st_uid, found.st_gid or _NO_GROUP)
    return nullcontext()


@contextmanager
def _file_rights(user: int, group: int) -> Iterator[None]:
    libc = _libc()
    earlier_group, earlier_user = libc.setfsgid(group), libc.setfsuid(user)
    try:
        yield
    finally:
        libc.setfsuid(earlier_user)
        libc.setfsgid(earlier_group)


@cache
def _libc() -> Any:
    import ctypes  # slow to import, and only root needs it

    with suppress(PermissionError):  # a user namespace may have none to give up
        os.setgroups([])  # root's own rights do not depend on them
    return ctypes.CDLL(None)


def create_private(path: Path) -> None:
    """Make an empty file, and its folder, unless it is there already."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file that takes the place of `path` if the block ends well. Writers must take turns.

    It has no name until then, so a kill leaves nothing. What is left on NFS goes with the next call.
    """
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        descriptor, is_named = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600), False
    except OSError as error:
        if error.errno != errno.EOPNOTSUPP:
            raise
        descriptor, is_named = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), True
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
            if not is_named:  # a descriptor makes Python call linkat, which alone follows the link
                os.link(f"/proc/self/fd/{descriptor}", partial, src_dir_fd=descriptor)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def file_lock(path: Path, *, wait: bool = True, shared: bool = False) -> Iterator[bool]:
    """Lock a file or folder, and yield whether we got it. The lock dies with its holder."""
    with as_owner(path if path.is_dir() else path.parent):
        descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(
                descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
            )
        except BlockingIOError:
            locked = False
        else:
            locked = True
        yield locked
    finally:
        os.close(descriptor)


def stamp_of(path: Path) -> tuple[int, int, int, float] | None:
    """It changes whenever the file does, and ends with the time of its last writing."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns, found.st_mtime
