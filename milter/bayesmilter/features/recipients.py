"""The cc and bcc nodes. Mail servers drop Bcc, so a blind copy is a recipient in neither To nor Cc."""

from bayesmilter.features import layout
from bayesmilter.features.reading import Reading
from bayesmilter.mail.addresses import all_addresses
from bayesmilter.mail.message import Message

_NAMED_DOMAINS = 5


def read_recipients(message: Message, reading: Reading) -> None:
    fields = message.fields
    if not message.author and "to" not in fields and "cc" not in fields:
        return
    named: list[str] = []
    for header, count in (("to", layout.TO_COUNT), ("cc", layout.CC_COUNT)):
        addresses = all_addresses(fields[header]) if header in fields else []
        reading.number(count, len(addresses))
        for address in addresses[:_NAMED_DOMAINS]:
            reading.name(layout.RECIPIENTS, f"{header} domain {address.rpartition('@')[2]}")
        named += addresses
    if recipients := message.envelope.recipients:
        reading.fact(layout.BLIND_COPY, set(named).isdisjoint(recipients))
