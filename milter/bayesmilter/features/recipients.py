"""The cc and bcc nodes. Mail servers drop Bcc, so a blind copy is a recipient in neither To nor Cc."""

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.mail.addresses import all_addresses
from bayesmilter.mail.message import Message

_NAMED_DOMAINS = 5


def read_recipients(message: Message, collector: FeatureCollector) -> None:
    fields = message.fields
    if not message.author and "to" not in fields and "cc" not in fields:
        return
    named: list[str] = []
    for header, count in (("to", layout.TO_COUNT), ("cc", layout.CC_COUNT)):
        addresses = all_addresses(fields[header]) if header in fields else []
        collector.number(count, len(addresses))
        for address in addresses[:_NAMED_DOMAINS]:
            collector.name(layout.RECIPIENTS, f"{header} domain {address.rpartition('@')[2]}")
        named += addresses
    if recipients := message.envelope.recipients:
        collector.attribute(layout.BLIND_COPY, set(named).isdisjoint(recipients))
