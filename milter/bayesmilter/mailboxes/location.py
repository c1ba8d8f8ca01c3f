"""A `MessageLocation` says where one stored message is, so that any process can read it."""

import os

from msgspec import Struct

from bayesmilter.mailboxes.formats import MailboxError, as_delivered, read_message_file
from bayesmilter.mailboxes.roles import Role


class MessageLocation(Struct, gc=False):
    """A whole file, a range of one, or the bytes themselves where they cannot be read a second time."""

    name: str  # as shown to the administrator
    path: str = ""
    offset: int = 0
    length: int | None = None
    data: bytes | None = None
    problem: str | None = None  # why the message, or the mailbox that it stands for, cannot be read
    role: Role = Role.KEPT
    spam: bool | None = None
    user: str | None = None  # whose mailbox it is in, when we know

    def read(self) -> bytes:
        """Raises MailboxError or OSError."""
        return as_delivered(self._read())

    def _read(self) -> bytes:
        if self.problem is not None:
            raise MailboxError(self.problem)
        if self.data is not None:
            return self.data
        if self.length is None:
            return read_message_file(self.path)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            return os.pread(descriptor, self.length, self.offset)
        finally:
            os.close(descriptor)


def problem_of(error: OSError | MailboxError) -> str:
    return getattr(error, "strerror", None) or str(error)
