"""What became of one message."""

from msgspec import Struct

from bayesmilter.mail.message import Message
from bayesmilter.policy import Decision
from bayesmilter.service.worker.protocol import ScoringResult


class Outcome(Struct):
    reference: str  # unlike a queue id, it is never reused
    client: str  # the address that was judged, or else the one that connected
    authenticated: bool
    decision: Decision
    queue_id: str = ""
    message: Message | None = None  # None only after an internal error
    result: ScoringResult | None = None  # None for the verdicts `skipped` and `error`
