"""The one feature extractor, for live mail, stored mail and evaluation alike."""

from bayesmilter.features.client import read_client
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.correspondents import keys_of
from bayesmilter.features.date import read_date
from bayesmilter.features.deception import is_disguised_program
from bayesmilter.features.evidence import Evidence, Truncation
from bayesmilter.features.keywords import read_keywords
from bayesmilter.features.recipients import read_recipients
from bayesmilter.features.sender import read_sender
from bayesmilter.mail.domains import organisation_of
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.network.authentication import Authentication, recorded_authentication
from bayesmilter.network.identity import Claim, Impersonation
from bayesmilter.network.query import NetworkResults

# Running out of time on a busy machine is not among them, and nor is a fault of the program's own.
_TRUNCATIONS = {
    **dict.fromkeys(("bytes", "links", "recipients", "documents"), Truncation.OVERSIZE),
    **dict.fromkeys(("text", "tags", "style"), Truncation.TEXT_UNREAD),
    **dict.fromkeys(("headers", "parts", "nesting", "cpu", "memory", "crash"), Truncation.ABUSIVE),
}


def extract_stored(message: Message, site: Site) -> Evidence:
    """With the authentication that was recorded in it."""
    return extract(message, site, None, recorded_authentication(message))


def extract(
    message: Message,
    site: Site,
    results: NetworkResults | None,
    authentication: Authentication | None,
) -> Evidence:
    """For stored mail, `results` is None."""
    features = read_nodes(message, site, results).features()
    truncation = max((_TRUNCATIONS.get(limit, 0) for limit in message.limits_hit), default=Truncation.NONE)
    found = dict(results or ())
    claim = claim_of(message, site, authentication)
    if authentication:
        found |= authentication.outcomes() | ({"claim": int(claim)} if claim else {})
    if any(map(is_disguised_program, message.content.attachments)):
        found["impersonation"] = int(Impersonation.DISGUISED_PROGRAM)
    keys = keys_of(message, authentication.passed() if authentication else set(), claim is Claim.CONTRADICTED)
    return Evidence(features, found, truncation, keys)


def claim_of(message: Message, site: Site, authentication: Authentication | None) -> Claim:
    if authentication is None or authentication.is_aligned:
        return Claim.VERIFIED if authentication else Claim.UNKNOWN
    client = message.envelope.client
    if not authentication.is_settled or client is None or site.is_inside(client.address):
        return Claim.UNKNOWN
    is_own = organisation_of(message.author) in site.own_domains(message.envelope.recipients)
    return (
        Claim.CONTRADICTED
        if authentication.policy or is_own or len(message.values("from")) > 1
        else Claim.UNKNOWN
    )


def read_nodes(message: Message, site: Site, results: NetworkResults | None = None) -> FeatureCollector:
    collector = FeatureCollector()
    read_date(message, site, collector)
    read_sender(message, site, collector)
    read_client(message, results, collector)
    read_recipients(message, collector)
    read_keywords(message, collector)
    return collector
