"""Remembers the site's outgoing mail, so that an answer to it can count as ham.

A digest ties a Message-ID to one recipient, so an answer needs both: anyone can forge an address, and list
archives publish Message-IDs. The digests are in memory that all of the service's processes share, and the
maintenance process fills it from the journal. Pure Python, since libmilter's threads run it.
"""

import mmap
import re
from hashlib import blake2b
from math import exp
from time import time

from bayesmilter.config.settings import Replies
from bayesmilter.mail.message import Message
from bayesmilter.network.query import Query
from bayesmilter.units import DAY

CELLS = 1 << 20
CELLS_PER_BUCKET = 8
DIGEST_BYTES = 6
DAY_BITS = 16  # a cell is a digest, and then the day that the mail was sent
DAY_MASK = (1 << DAY_BITS) - 1
LIKELIHOODS = ((1.0, exp(-8)),)  # only the ratio counts: a reply takes 8 off the log odds
WRITTEN_TO_LIKELIHOODS = ((1.0, exp(-4)),)
MAX_RECIPIENTS = 100  # mail to more is a circular
_MESSAGE_ID = re.compile(rb"<([^<>\s]+)>")
_HEADER_TAIL = 300  # References ends with the newest messages of a thread

_cells = memoryview(mmap.mmap(-1, CELLS * 8)).cast("Q")
_has_cells = mmap.mmap(-1, 1)  # until then none is read, since that alone would take up its page


def digests_of(outgoing: Message) -> list[int]:
    """There are none for a bounce or an automatic reply, which also go to whoever sent spam (RFC 3834)."""
    automatic = any(value.strip().lower() != b"no" for value in outgoing.values("auto-submitted"))
    if automatic or not outgoing.envelope.sender:
        return []
    # With no Message-ID, a digest says only that the recipient was written to.
    ids = [*_MESSAGE_ID.findall(b"".join(outgoing.values("message-id")))[:1], b""]
    return [
        _digest(each, recipient)
        for recipient in outgoing.envelope.recipients[:MAX_RECIPIENTS]
        for each in ids
    ]


def remember(digest: int, sent: float) -> None:
    """A full bucket loses its oldest."""
    _has_cells[0] = 1
    cell = digest << DAY_BITS | int(sent // DAY)
    bucket = _cells[_bucket(digest)]
    if cell not in bucket:
        bucket[min(range(CELLS_PER_BUCKET), key=lambda index: bucket[index] & DAY_MASK)] = cell


def check(query: Query) -> bool:
    settings = query.config.replies
    return _may_know(settings) and answers_our_mail(query.message, settings.days)


def check_written_to(query: Query) -> bool:
    settings = query.config.replies
    return _may_know(settings) and _was_sent(_digest(b"", query.message.author), settings.days)


def answers_our_mail(message: Message, days: int) -> bool:
    fields = message.fields
    if "in-reply-to" not in fields and "references" not in fields:
        return False
    cited = fields.get("in-reply-to", b"")[:_HEADER_TAIL] + fields.get("references", b"")[-_HEADER_TAIL:]
    return any(_was_sent(_digest(each, message.author), days) for each in set(_MESSAGE_ID.findall(cited)))


def _may_know(settings: Replies) -> bool:
    return settings.enabled and bool(_has_cells[0])


def _was_sent(digest: int, days: int) -> bool:
    return any(
        cell >> DAY_BITS == digest and cell & DAY_MASK >= time() // DAY - days
        for cell in _cells[_bucket(digest)]
    )


def _digest(message_id: bytes, address: str) -> int:
    return int.from_bytes(
        blake2b(b"%b %b" % (message_id, address.encode()), digest_size=DIGEST_BYTES).digest()
    )


def _bucket(digest: int) -> slice:
    first = digest * CELLS_PER_BUCKET % CELLS
    return slice(first, first + CELLS_PER_BUCKET)
