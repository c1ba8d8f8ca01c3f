"""Turns stored mail into evidence, for training and for evaluation."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from msgspec import Struct

from bayesmilter.features.evidence import Evidence
from bayesmilter.features.extract import extract
from bayesmilter.mail.dates import parse_moment
from bayesmilter.mail.message import Message, stored_message
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.location import MessageLocation, problem_of
from bayesmilter.mailboxes.parallel import map_entries

T = TypeVar("T")


class Failure(Struct, frozen=True, gc=False):
    """A message or mailbox that could not be read."""

    name: str
    problem: str


class LabelledMessage(Struct, frozen=True, gc=False):
    name: str
    spam: bool
    user: str | None
    identity: bytes
    arrival: float | None  # by the site's own Received line, or else by the Date header
    blob: bytes
    is_gtube: bool
    is_empty: bool

    @property
    def evidence(self) -> Evidence:
        return Evidence.from_bytes(self.blob)


def read_evidence(entries: Iterable[MessageLocation], site: Site) -> Iterator[LabelledMessage | Failure]:
    """One result for each labelled entry, in order."""
    return map_messages(lambda entry, message: labelled_message(entry, message, site), entries, site)


def labelled_message(entry: MessageLocation, message: Message, site: Site) -> LabelledMessage:
    return LabelledMessage(
        name=entry.name,
        spam=bool(entry.spam),
        user=entry.user,
        identity=message.identity,
        arrival=arrival_of(message),
        blob=extract(message, site).to_bytes(),
        is_gtube=message.is_gtube,
        is_empty=message.is_empty,
    )


def map_messages(
    work: Callable[[MessageLocation, Message], T], entries: Iterable[MessageLocation], site: Site
) -> Iterator[T | Failure]:
    """Read each entry and call `work` on it, on all cores. One bad message doesn't end the run."""

    def attempt(entry: MessageLocation) -> T | Failure:
        try:
            return work(entry, stored_message(entry.read(), site))
        except (OSError, MailboxError) as error:
            return Failure(entry.name, problem_of(error))
        except Exception as error:
            return Failure(entry.name, f"a fault in bayesmilter, please report it: {error!r}")

    return map_entries(attempt, entries)


def arrival_of(message: Message) -> float | None:
    if message.envelope.arrival is not None:
        return message.envelope.arrival
    moment = parse_moment(message.fields.get("date", b""))
    return moment.timestamp if moment else None
