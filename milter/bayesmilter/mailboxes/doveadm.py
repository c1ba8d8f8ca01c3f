"""Users' mail through Dovecot's `doveadm`, which reads every format that Dovecot stores. It sets no flags."""

import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from bayesmilter.mailboxes.formats import MAX_MESSAGE_BYTES, MailboxError
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.mailboxes.roles import role_of_flags
from bayesmilter.mailboxes.selection import ListedMessage

READ_BYTES = 1 << 20
UIDS_PER_FETCH = 5000  # keeps one argument well under Linux's 128 KiB


class Doveadm:
    def __init__(self, command: Sequence[str]) -> None:
        if not command or not shutil.which(command[0]):
            raise MailboxError(f"there is no program `{' '.join(command[:1])}`; name it after --doveadm")
        self._command = command

    def users(self) -> list[str]:
        try:
            with self._output("user", "*") as lines:
                return sorted(os.fsdecode(line.strip()) for line in lines)
        except MailboxError as error:
            raise MailboxError(f"{error}; if Dovecot cannot list its users, name them with --user") from error

    def listing(self, user: str) -> Iterator[ListedMessage]:
        fields = "mailbox-guid uid date.received.unixtime flags mailbox"
        with self._output("-f", "tab", "fetch", "-u", user, fields, "all") as lines:
            lines.readline()  # the columns' names
            for line in lines:
                guid, uid, received, flags, folder = line.decode(errors="replace").rstrip("\n").split("\t", 4)
                yield ListedMessage(folder, f"{guid} {uid}", int(received), role_of_flags(flags))

    def fetch(self, user: str, messages: Sequence[ListedMessage]) -> Iterator[MessageLocation]:
        folders = defaultdict(list)
        for message in messages:
            guid, uid = message.key.split()
            folders[message.folder, guid].append(uid)
        for (folder, guid), uids in folders.items():
            for start in range(0, len(uids), UIDS_PER_FETCH):
                query = ("mailbox-guid", guid, "uid", ",".join(uids[start : start + UIDS_PER_FETCH]))
                with self._output(
                    "-f", "pager", "fetch", "-u", user, "mailbox-guid uid text", *query
                ) as text:
                    # A form feed parts the records, but mail can hold one. No sender knows the folder's GUID.
                    for record in _records(text, f"\f\nmailbox-guid: {guid}\nuid: ".encode()):
                        number, _, data = record.partition(b"\ntext:\n")
                        yield MessageLocation(f"{user}/{folder}:{int(number)}", data=data)

    @contextmanager
    def _output(self, *words: str) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryFile() as errors:
            line = [*self._command, *words]
            with subprocess.Popen(
                line, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
            ) as run:
                assert run.stdout
                try:
                    yield run.stdout
                except BaseException:
                    run.kill()
                    raise
            if run.returncode:
                errors.seek(0)
                said = " ".join(errors.read(500).decode(errors="replace").split())
                raise MailboxError(f"doveadm failed with status {run.returncode}: {said}")


def _records(stream: IO[bytes], separator: bytes) -> Iterator[bytes]:
    """What follows each separator, cut to the size that is judged. The first one lacks its form feed."""
    if not stream.read(len(separator) - len(b"\f\n")):
        return
    pending = b""
    while more := stream.read(READ_BYTES):
        *whole, pending = (pending + more).split(separator)
        yield from whole
        if len(pending) > MAX_MESSAGE_BYTES + READ_BYTES:
            pending = pending[:MAX_MESSAGE_BYTES] + pending[-len(separator) :]
    yield pending
