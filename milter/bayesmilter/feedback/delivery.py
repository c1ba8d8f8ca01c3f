"""Finds the journal's entry for a message in a mailbox.

Its identity is the usual way. But Sendmail may add a Date or a Message-ID or convert the body to 8 bits, and
LMTP folds long lines. Then the queue id in the site's own Received line leads to it.
"""

from collections.abc import Callable

from msgspec import Struct

from bayesmilter.features.correspondents import verified_sender
from bayesmilter.mail.message import Message
from bayesmilter.mail.received import own_queue_ids
from bayesmilter.mail.site import Site
from bayesmilter.network.authentication import recorded_authentication
from bayesmilter.store.database import Database
from bayesmilter.store.journal import JournalEntry, entries_queued_as, evidence_of, first_deliveries

COMPARED_BYTES = 100  # of the subject, without white space


class DeliveredCopy(Struct, frozen=True):
    identity: bytes
    subject: bytes
    queue_ids: list[tuple[str, float]]  # with the time of each
    author: str
    sender: str  # if it is verified
    recipient: str  # as the mail server recorded it, if it did


class Delivered(Struct, frozen=True):
    entry: JournalEntry
    evidence: bytes


class JournalLookups(Struct, frozen=True):
    """Neither fails if the journal does."""

    find_delivery: Callable[[DeliveredCopy], Delivered | None]
    others_have_had: Callable[[str, set[str]], bool]


def copy_of(message: Message, site: Site) -> DeliveredCopy:
    queue_ids = own_queue_ids(message.values("received"), site)
    sender = verified_sender(message, recorded_authentication(message))
    return DeliveredCopy(
        message.identity,
        _compared(message.fields.get("subject", b"")),
        queue_ids,
        message.author,
        sender,
        "".join(message.envelope.recipients),
    )


def find_delivery(journal: Database, copy: DeliveredCopy) -> Delivered | None:
    entry = first_deliveries(journal, [copy.identity]).get(copy.identity)
    if entry is None:
        # Queue ids get reused, so the subject must agree too.
        found = (
            entry for queued in reversed(copy.queue_ids) for entry in entries_queued_as(journal, *queued)
        )
        entry = next((entry for entry in found if _compared(entry.subject) == copy.subject), None)
    evidence = evidence_of(journal, [entry]) if entry else {}
    return Delivered(entry, evidence[entry.id]) if entry and evidence else None


def _compared(subject: bytes) -> bytes:
    return subject.translate(None, b" \t\r\n")[:COMPARED_BYTES]
