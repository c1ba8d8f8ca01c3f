"""The one place where a decided message is logged, counted and handed on.

It runs in a libmilter callback, before the mail server has our answer: pure Python only, and no waiting.
"""

from msgspec import Struct

from bayesmilter.config.settings import Config
from bayesmilter.monitoring import log, metrics
from bayesmilter.policy import Decision
from bayesmilter.service.front import journal_writer
from bayesmilter.service.front.session import Transaction
from bayesmilter.service.worker.scorer import Judgement
from bayesmilter.text import printable

MAX_QUEUE_ID_LENGTH = 40


class Outcome(Struct, frozen=True):
    queue_id: str
    reference: str  # ours, and unlike a queue id never reused
    client: str  # the address that was judged, or else the one that connected
    transaction: Transaction
    decision: Decision
    judgement: Judgement | None  # None for the verdicts `skipped` and `error`
    seconds: float


def record(outcome: Outcome, config: Config) -> None:
    _count(outcome)
    log.info(_log_line(outcome))
    journal_writer.note(outcome, config)


def _count(outcome: Outcome) -> None:
    metrics.MESSAGES.add(outcome.decision.verdict)
    metrics.ACTIONS_TAKEN.add(outcome.decision.action)
    metrics.LATENCY.observe(outcome.seconds)
    if judgement := outcome.judgement:
        metrics.PROBABILITY.observe(judgement.probability)
        metrics.SENDER_DOMAINS.add(metrics.DOMAIN_CHECK_NAMES[judgement.findings.sender_domain])
        metrics.CLIENT_NAMES.add(metrics.NAME_CHECK_NAMES[judgement.findings.client_name])
        for limit in _limits_hit(outcome.transaction, judgement):
            metrics.LIMITS.add(limit)


def _log_line(outcome: Outcome) -> str:
    decision, judgement = outcome.decision, outcome.judgement
    probability, model, details = "-", "-", ""
    if judgement:
        probability, model = f"{judgement.probability:.6f}", judgement.model.id
        details = f" sender_domain={metrics.DOMAIN_CHECK_NAMES[judgement.findings.sender_domain]}"
        if limits := _limits_hit(outcome.transaction, judgement):
            details += f" limits={','.join(sorted(limits))}"
    return (
        f"queue_id={printable(outcome.queue_id, MAX_QUEUE_ID_LENGTH) or '-'} client={outcome.client or '-'} "
        f"probability={probability} verdict={decision.verdict} action={decision.action} "
        f"reason={decision.reason} model={model} reference={outcome.reference}{details}"
    )


def _limits_hit(transaction: Transaction, judgement: Judgement) -> set[str]:
    return transaction.limits_hit | judgement.message.limits_hit
