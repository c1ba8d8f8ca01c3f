"""What training and evaluation keep of a stored message."""

from msgspec import Struct

from bayesmilter.features.evidence import Evidence
from bayesmilter.features.extract import extract_stored
from bayesmilter.mail.dates import parse_moment
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.location import MessageLocation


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


def labelled_message(entry: MessageLocation, message: Message, site: Site) -> LabelledMessage:
    return LabelledMessage(
        name=entry.name,
        spam=bool(entry.spam),
        user=entry.user,
        identity=message.identity,
        arrival=arrival_of(message),
        blob=extract_stored(message, site).to_bytes(),
        is_gtube=message.is_gtube,
        is_empty=message.is_empty,
    )


def arrival_of(message: Message) -> float | None:
    if message.envelope.arrival is not None:
        return message.envelope.arrival
    moment = parse_moment(message.fields.get("date", b""))
    return moment.timestamp if moment else None
