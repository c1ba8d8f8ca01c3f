"""What the front process and a scoring process say to each other: one request, and then one reply."""

from msgspec import Struct, msgpack

from bayesmilter.mail.message import Envelope, Header
from bayesmilter.processes.limits import Fault
from bayesmilter.scoring import Delivery, Judgement


class ScoringRequest(Struct, array_like=True):
    """The frame's body is the message's."""

    headers: list[Header]
    envelope: Envelope
    limits_hit: set[str]
    delivery: Delivery
    fault: Fault | None = None  # asks for the plain reading


class ScoringResult(Struct, array_like=True, tag=True):
    judgement: Judgement
    evidence: bytes
    limits_hit: set[str]
    link_domains: list[str]  # if there is a blocklist to ask about them


class ScoringFailure(Struct, array_like=True, tag=True):
    """If the process has ended, the supervisor says this in its place."""

    fault: Fault
    has_ended: bool


encode = msgpack.Encoder().encode
decode_request = msgpack.Decoder(ScoringRequest).decode
decode_reply = msgpack.Decoder(ScoringResult | ScoringFailure).decode
