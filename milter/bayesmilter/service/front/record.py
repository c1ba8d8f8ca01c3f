"""The one place where a decided message is logged, counted and handed to the journal.

It runs in a libmilter callback, before the mail server has the answer, so it never waits.
"""

from bayesmilter.config.settings import Config
from bayesmilter.monitoring import log, metrics
from bayesmilter.monitoring.shared_metrics import Counter
from bayesmilter.network.checks import CHECKS
from bayesmilter.service.front import journal_writer
from bayesmilter.service.front.outcome import Outcome
from bayesmilter.text import printable

MAX_QUEUE_ID_LENGTH = 40

_COUNTERS = [
    (check, Counter(*check.metric, "outcome", list(map(str, check.outcomes))))
    for check in CHECKS
    if check.metric
]
_LOGGED = [check for check in CHECKS if check.logged]


def record(outcome: Outcome, seconds: float, config: Config) -> None:
    _count(outcome, seconds)
    log.info(_log_line(outcome))
    journal_writer.note(outcome, config)


def _count(outcome: Outcome, seconds: float) -> None:
    metrics.MESSAGES.add(outcome.decision.verdict)
    metrics.ACTIONS_TAKEN.add(outcome.decision.action)
    metrics.LATENCY.observe(seconds)
    if result := outcome.result:
        metrics.PROBABILITY.observe(result.judgement.probability)
        for check, counter in _COUNTERS:
            counter.add(str(check.outcomes[result.judgement.results.get(check.name, 0)]))
        for limit in result.limits_hit:
            metrics.LIMITS.add(limit)


def _log_line(outcome: Outcome) -> str:
    decision, result = outcome.decision, outcome.result
    probability, model, details = "-", "-", ""
    if result:
        probability, model = f"{result.judgement.probability:.6f}", result.judgement.model.id
        for check in _LOGGED:
            details += f" {check.name}={check.outcomes[result.judgement.results.get(check.name, 0)]}"
        if result.limits_hit:
            details += f" limits={','.join(sorted(result.limits_hit))}"
    return (
        f"queue_id={printable(outcome.queue_id, MAX_QUEUE_ID_LENGTH) or '-'} client={outcome.client or '-'} "
        f"probability={probability} verdict={decision.verdict} action={decision.action} "
        f"reason={decision.reason} model={model} reference={outcome.reference}{details}"
    )
