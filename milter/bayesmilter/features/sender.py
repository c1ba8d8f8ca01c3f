"""The sender node: who the message claims to be from, and whether those claims agree."""

from functools import lru_cache

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.deception import FREE_MAIL, is_look_alike, shows_other_domain
from bayesmilter.mail.addresses import display_name, first_address
from bayesmilter.mail.authentication import trusted_results
from bayesmilter.mail.charsets import MAX_DECODED_HEADER
from bayesmilter.mail.disguises import undisguised
from bayesmilter.mail.domains import organisation_of
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site

_BUDGET = 120  # characters of each name or address
_OTHER_ORIGINATORS = (("reply-to", layout.FOREIGN_REPLY_TO), ("sender", layout.FOREIGN_SENDER))


def read_sender(message: Message, site: Site, collector: FeatureCollector) -> None:
    fields, author, envelope_sender = message.fields, message.author, message.envelope.sender
    organisation = organisation_of(author)
    if envelope_sender is not None:
        collector.attribute(layout.NULL_SENDER, not envelope_sender)
    if envelope_sender:
        envelope_organisation = organisation_of(envelope_sender)
        collector.name(layout.SENDER, f"envelope domain {envelope_organisation}")
        if author:
            collector.attribute(layout.FOREIGN_ENVELOPE, envelope_organisation != organisation)
    collector.attribute(layout.NO_FROM, not author)
    if "from" not in fields:
        return
    name, disguised = name_of(message)
    collector.attribute(layout.DISGUISED_NAME, bool(disguised))
    collector.words(layout.SENDER, f"{name} <{author[:_BUDGET]}>")
    if author:
        collector.name(layout.SENDER, f"from {author}", f"from domain {organisation}")
        collector.attribute(layout.DECEPTIVE_NAME, shows_other_domain(name, organisation))
        collector.attribute(layout.LOOK_ALIKE_SENDER, is_look_alike(organisation))
        for header, foreign in _OTHER_ORIGINATORS:
            address = first_address(fields[header]) if header in fields else ""
            collector.attribute(foreign, bool(address) and organisation_of(address) != organisation)
            if address:
                collector.name(layout.SENDER, f"{header} {address}")
            if address and header == "reply-to":
                is_free = organisation_of(address) in FREE_MAIL and organisation not in FREE_MAIL
                collector.attribute(layout.FREE_MAIL_REPLY_TO, is_free)
    if results := {(found.method, found.result) for found in trusted_results(message, site)}:
        collector.attribute(layout.SPF_PASSED, ("spf", "pass") in results)
        collector.attribute(layout.DKIM_PASSED, ("dkim", "pass") in results)
        collector.attribute(layout.DMARC_PASSED, ("dmarc", "pass") in results)
        collector.attribute(layout.DMARC_FAILED, ("dmarc", "fail") in results)


def name_of(message: Message) -> tuple[str, int]:
    """From's display name as the tokeniser gets it, and how many disguises it had."""
    return _name(message.fields.get("from", b"")[:MAX_DECODED_HEADER], message.raw_charset("from"))


@lru_cache(maxsize=256)
def _name(value: bytes, charset: str) -> tuple[str, int]:
    name, disguised = undisguised(display_name(value, charset))
    return name[:_BUDGET], disguised
