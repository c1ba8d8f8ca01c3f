"""The one feature extractor, for live mail, stored mail and evaluation alike."""

from bayesmilter.features.client import read_client
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.date import read_date
from bayesmilter.features.evidence import NO_FINDINGS, Evidence
from bayesmilter.features.keywords import read_keywords
from bayesmilter.features.recipients import read_recipients
from bayesmilter.features.sender import read_sender
from bayesmilter.mail.domains import organisation_of
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.network.results import DomainCheck, Findings


def extract(message: Message, site: Site, findings: Findings | None = None) -> Evidence:
    """Uses numpy, so it must not run in a libmilter callback."""
    features = read_nodes(message, site, findings).features()
    return Evidence(features, _packed(findings, message) if findings else NO_FINDINGS)


def read_nodes(message: Message, site: Site, findings: Findings | None = None) -> FeatureCollector:
    collector = FeatureCollector()
    read_date(message, site, collector)
    read_sender(message, site, collector)
    read_client(message, findings, collector)
    read_recipients(message, collector)
    read_keywords(message, collector)
    return collector


def _packed(findings: Findings, message: Message) -> bytes:
    # Where From shares the sender's domain, its outcome is the same evidence again.
    same = organisation_of(message.author) == organisation_of(message.envelope.sender or "")
    from_domain = DomainCheck.NO_ANSWER if same and findings.sender_domain else findings.from_domain
    return bytes((findings.sender_domain, from_domain, findings.client_name, findings.answers_our_mail))
