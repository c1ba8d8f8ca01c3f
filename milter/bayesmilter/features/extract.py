"""The one feature extractor, for live mail, stored mail and evaluation alike."""

from bayesmilter.features.client import read_client
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.date import read_date
from bayesmilter.features.evidence import Evidence, Truncation
from bayesmilter.features.keywords import read_keywords
from bayesmilter.features.recipients import read_recipients
from bayesmilter.features.sender import read_sender
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.network.query import NetworkResults

# Running out of time on a busy machine is not among them, and nor is a fault of the program's own.
_TRUNCATIONS = {
    **dict.fromkeys(("bytes", "links", "recipients", "documents"), Truncation.OVERSIZE),
    **dict.fromkeys(("text", "tags", "style"), Truncation.TEXT_UNREAD),
    **dict.fromkeys(("headers", "parts", "nesting", "cpu", "memory", "crash"), Truncation.ABUSIVE),
}


def extract(message: Message, site: Site, results: NetworkResults | None = None) -> Evidence:
    """`results` is None for stored mail."""
    features = read_nodes(message, site, results).features()
    truncation = max((_TRUNCATIONS.get(limit, 0) for limit in message.limits_hit), default=Truncation.NONE)
    return Evidence(features, results or {}, truncation)


def read_nodes(message: Message, site: Site, results: NetworkResults | None = None) -> FeatureCollector:
    collector = FeatureCollector()
    read_date(message, site, collector)
    read_sender(message, site, collector)
    read_client(message, results, collector)
    read_recipients(message, collector)
    read_keywords(message, collector)
    return collector
