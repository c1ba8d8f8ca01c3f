"""From a message and its network results to a score and a decision, for every caller."""

from msgspec import Struct
from msgspec.structs import replace

from bayesmilter.config.rules import Origin
from bayesmilter.config.settings import Config
from bayesmilter.features.correspondents import verified_sender
from bayesmilter.features.evidence import Evidence
from bayesmilter.features.extract import extract
from bayesmilter.mail.authentication import AuthResult, trusted_results
from bayesmilter.mail.message import Message
from bayesmilter.model.info import ModelInfo
from bayesmilter.model.model import Model, Score
from bayesmilter.model.network import has_witness
from bayesmilter.model.preferences import Preferences
from bayesmilter.model.prior import LiveShare, share_for, site_share
from bayesmilter.model.trust import add_trust
from bayesmilter.network.authentication import (
    Authentication,
    Published,
    authenticate,
    recorded_authentication,
)
from bayesmilter.network.identity import Impersonation
from bayesmilter.network.query import NetworkResults
from bayesmilter.policy import Decision, PolicyInput, Preference, decide


class Delivery(Struct, frozen=True):
    """What only live mail has. Without it no rule applies."""

    results: NetworkResults
    client: str  # the address that rules see, or "" if it is unknown
    relayed: bool
    published: Published | None = None  # None if DNS is not asked
    header_names: list[str] = []  # as they were written


class Judgement(Struct, frozen=True):
    decision: Decision
    probability: float  # the score's, or 1 for GTUBE
    score: Score
    model: ModelInfo
    gtube: bool
    results: NetworkResults
    authentication: Authentication | None = None


def score_message(
    message: Message,
    model: Model,
    config: Config,
    delivery: Delivery | None = None,
    live_share: LiveShare | None = None,
    preferences: Preferences | None = None,
) -> tuple[Judgement, Evidence]:
    authentication = None if delivery else recorded_authentication(message)
    if delivery and delivery.published:
        spf = delivery.results.get("spf", 0)
        authentication = authenticate(message, delivery.header_names, spf, delivery.published)
    evidence = extract(message, config.site, delivery.results if delivery else None, authentication)
    add_trust(evidence.results, message, config.site, authentication, model.history)
    origin = None
    if delivery and config.rules:
        senders = tuple(filter(None, (message.envelope.sender, message.author)))
        origin = Origin(
            delivery.client, senders, _results_for_rules(message, config, authentication), message
        )
    facts = PolicyInput(
        gtube=message.is_gtube,
        recipients=message.envelope.recipients,
        all_recipients_known="recipients" not in message.limits_hit,
        relayed=delivery is not None and delivery.relayed,
        read_in_full=message.fault not in ("time", "error"),
        origin=origin,
        preferences=_wishes(preferences, message, evidence, authentication) if preferences else {},
    )
    judgement = score_evidence(evidence, facts, model, config, live_share)
    return replace(judgement, authentication=authentication), evidence


def score_evidence(
    evidence: Evidence, facts: PolicyInput, model: Model, config: Config, live_share: LiveShare | None = None
) -> Judgement:
    """The second half of `score_message`, for a message that only the journal remembers."""
    score = steady = model.score(evidence, share_for(config.prior, model.info, facts.recipients))
    if live_share and config.prior.live and not facts.gtube:
        share = live_share.estimate(site_share(config.prior, model.info), config.prior.live_bounds)
        live_share.observe(score.with_prior(share).probability)
        score = score.with_prior(share_for(config.prior, model.info, facts.recipients, live=share))
    probability, steady_probability = (1.0, 1.0) if facts.gtube else (score.probability, steady.probability)
    if has_witness(evidence.results):
        facts = replace(facts, has_witness=True)
    decision = decide(probability, facts, config, model.info, steady_probability)
    return Judgement(decision, probability, score, model.info, facts.gtube, evidence.results)


def _wishes(
    preferences: Preferences, message: Message, evidence: Evidence, authentication: Authentication | None
) -> dict[str, Preference]:
    sender, is_aligned = (
        verified_sender(message, authentication),
        bool(authentication and authentication.is_aligned),
    )
    if evidence.results.get("impersonation") == Impersonation.DISGUISED_PROGRAM:
        sender, is_aligned = "", False  # a trusted sender's account may have been taken over
    return {
        recipient: found
        for recipient in message.envelope.recipients
        if (found := preferences.of(recipient, message.author, is_aligned, sender))
    }


def _results_for_rules(
    message: Message, config: Config, authentication: Authentication | None
) -> list[AuthResult]:
    """Another filter's word counts too, unless it saw the same message and is plainly wrong."""
    own = authentication.results if authentication else []
    is_refuted = not message.envelope.own_lines and any(
        (each.method, each.result) == ("dmarc", "fail") for each in own
    )
    return own + [
        each for each in trusted_results(message, config.site) if not (is_refuted and each.result == "pass")
    ]
