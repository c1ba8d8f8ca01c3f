"""From a message and its network results to a score and a decision, for every caller."""

from msgspec import Struct

from bayesmilter.config.rules import Origin
from bayesmilter.config.settings import Config
from bayesmilter.features.evidence import Evidence
from bayesmilter.features.extract import extract
from bayesmilter.mail.authentication import trusted_results
from bayesmilter.mail.message import Message
from bayesmilter.model.info import ModelInfo
from bayesmilter.model.model import Model, Score
from bayesmilter.model.prior import LiveShare, share_for, site_share
from bayesmilter.network.query import NetworkResults
from bayesmilter.policy import Decision, PolicyInput, decide


class Delivery(Struct, frozen=True):
    """What only live mail has. Without it no rule applies."""

    results: NetworkResults
    client: str  # the address that rules see, or "" if it is unknown
    relayed: bool


class Judgement(Struct, frozen=True):
    decision: Decision
    probability: float  # the score's, or 1 for GTUBE
    score: Score
    model: ModelInfo
    gtube: bool


def score_message(
    message: Message,
    model: Model,
    config: Config,
    delivery: Delivery | None = None,
    live_share: LiveShare | None = None,
) -> tuple[Judgement, Evidence]:
    evidence = extract(message, config.site, delivery.results if delivery else None)
    origin = None
    if delivery and config.rules:
        senders = tuple(filter(None, (message.envelope.sender, message.author)))
        origin = Origin(delivery.client, senders, trusted_results(message, config.site))
    facts = PolicyInput(
        gtube=message.is_gtube,
        recipients=message.envelope.recipients,
        all_recipients_known="recipients" not in message.limits_hit,
        relayed=delivery is not None and delivery.relayed,
        read_in_full=message.fault not in ("time", "error"),
        origin=origin,
    )
    return score_evidence(evidence, facts, model, config, live_share), evidence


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
    decision = decide(probability, facts, config, model.info, steady_probability)
    return Judgement(decision, probability, score, model.info, facts.gtube)
