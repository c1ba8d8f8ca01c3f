"""The hold queues of Postfix and Sendmail on this host. Their commands need root.

A queue id gets reused, and others hold mail too. So a message is ours only by the reference that the queue
itself keeps: in Postfix as a header, and in Sendmail as the reason for the quarantine.
"""

import mmap
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from msgspec import Struct, json

from bayesmilter.errors import UserError
from bayesmilter.mta.postconf import find_program, read_postfix
from bayesmilter.mta.sendmail_cf import read_sendmail

_VERDICT = b"X-Spam-Verdict: "
_HOLD_HEADER = re.compile(r"^X-Spam-Hold: ([0-9a-f]+)$", re.MULTILINE)
_SENDMAIL_FOLDER = re.compile(r"^\t\t(/.*) \(\d+ requests?\b", re.MULTILINE)
_SENDMAIL_ITEM = re.compile(r"^(\w+)\W.*\n\s+QUARANTINE: bayesmilter ([0-9a-f]+) (\d+)$", re.MULTILINE)


class QueueError(UserError):
    """A command of the mail server failed."""


class HeldMessage(Struct, frozen=True):
    queue_id: str
    since: float
    reference: str = ""  # if the listing shows it


class HoldQueue(Protocol):
    def listing(self) -> list[HeldMessage]:
        """Ours, and perhaps others'."""

    def reference_of(self, held: HeldMessage) -> str:
        """Empty if it is not ours, or has left."""

    def files_of(self, held: HeldMessage) -> list[Path]:
        """The queue file that has its headers."""

    def release(self, held: HeldMessage) -> None: ...

    def delete(self, held: HeldMessage) -> None: ...


def local_queue() -> HoldQueue | None:
    """None if this host has neither mail server."""
    if read_postfix():
        return PostfixQueue()
    return None if read_sendmail() is None else SendmailQueue()


def mark_as_ham(queue: HoldQueue, held: HeldMessage, reference: str) -> None:
    """Neither server can edit a queued header, so four bytes are overwritten while the message is held.

    The verdict is the last one before the reference, which no sender can know.
    """
    try:
        for path in queue.files_of(held):
            with open(os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK), "r+b") as file:
                facts = os.fstat(file.fileno())
                with mmap.mmap(file.fileno(), 0) as data:
                    end = data.rfind(f"X-Spam-Hold: {reference}".encode())
                    place = data.rfind(_VERDICT, 0, max(end, 0)) + len(_VERDICT)
                    if place >= len(_VERDICT) and data[place : place + 4] == b"spam":
                        data[place : place + 4] = b" ham"
                        if (flag := data.find(b"X-Spam-Flag: YES", place, end)) >= 0:
                            data[flag : flag + 16] = b"X-Spam-Flag:  NO"
                        data.flush()
                os.utime(file.fileno(), ns=(facts.st_atime_ns, facts.st_mtime_ns))
    except (OSError, ValueError) as error:
        raise QueueError(
            f"the verdict in the queue file of {held.queue_id} cannot be changed: {error}"
        ) from error


class _Listed(Struct):
    queue_name: str
    queue_id: str
    arrival_time: int


class PostfixQueue:
    def listing(self) -> list[HeldMessage]:
        queued = json.Decoder(_Listed).decode_lines(_run("postqueue", "-j"))
        return [HeldMessage(item.queue_id, item.arrival_time) for item in queued if item.queue_name == "hold"]

    def reference_of(self, held: HeldMessage) -> str:
        try:
            headers = _run("postcat", "-qh", held.queue_id)
        except QueueError:
            if held in self.listing():
                raise
            return ""
        return next(reversed(_HOLD_HEADER.findall(headers)), "")

    def files_of(self, held: HeldMessage) -> list[Path]:
        return list(Path(_run("postconf", "-xh", "queue_directory").strip(), "hold").rglob(held.queue_id))

    def release(self, held: HeldMessage) -> None:
        _run("postsuper", "-H", held.queue_id, "hold")
        with suppress(QueueError):  # if Postfix is down, it delivers the message once it is up
            _run("postqueue", "-i", held.queue_id)

    def delete(self, held: HeldMessage) -> None:
        _run("postsuper", "-d", held.queue_id, "hold")


class SendmailQueue:
    def listing(self) -> list[HeldMessage]:
        found = _SENDMAIL_ITEM.findall(_run("sendmail", "-bp", "-qQbayesmilter "))
        return [HeldMessage(queue_id, int(since), reference) for queue_id, reference, since in found]

    def reference_of(self, held: HeldMessage) -> str:
        return held.reference

    def files_of(self, held: HeldMessage, kinds: tuple[str, ...] = ("hf",)) -> list[Path]:
        shown = _SENDMAIL_FOLDER.findall(_run("sendmail", "-bp", *_only(held)))
        folders = [Path(each.removesuffix("/df")) for each in shown]
        return [path for folder in folders for kind in kinds for path in folder.rglob(kind + held.queue_id)]

    def release(self, held: HeldMessage) -> None:
        _run("sendmail", *_only(held), "-Q")
        if held in self.listing():
            raise QueueError(f"Sendmail did not release {held.queue_id}")
        _run("sendmail", f"-qI{held.queue_id}")

    def delete(self, held: HeldMessage) -> None:
        """Sendmail has no command for this. No queue run touches a quarantined message's two files."""
        for path in self.files_of(held, ("hf", "df")):
            path.unlink()
        if held in self.listing():
            raise QueueError(f"the files of {held.queue_id} are not in Sendmail's queue folder")


def _only(held: HeldMessage) -> tuple[str, str]:
    return f"-qQbayesmilter {held.reference}", f"-qI{held.queue_id}"


def _run(name: str, *arguments: str) -> str:
    program = find_program(name) or name
    done = subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        complaint = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise QueueError(f"`{name} {' '.join(arguments)}` failed: {complaint}")
    return done.stdout.decode(errors="replace")
