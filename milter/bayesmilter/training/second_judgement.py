"""Judges the boundary queue again with a new model. Held mail that has become ham is ordered released."""

from msgspec.structs import replace

from bayesmilter.config import Config
from bayesmilter.features.evidence import Evidence
from bayesmilter.model.model import Model
from bayesmilter.policy import verdict_for
from bayesmilter.store.boundary import Queued, set_hold, set_verdicts
from bayesmilter.store.corrections import corrected_labels
from bayesmilter.store.database import Database
from bayesmilter.store.journal import evidence_of


def judge_again(
    journal: Database, training: Database, config: Config, model: Model, queue: list[Queued]
) -> list[Queued]:
    """Record the model's verdicts, and return the messages that are to be released for them."""
    evidence = evidence_of(journal, (queued.entry for queued in queue))
    judged = [
        _judged(queued, Evidence.from_bytes(evidence[queued.entry.id]), model, config)
        for queued in queue
        if queued.entry.id in evidence
    ]
    cleared = [q for q in judged if q.hold == "held" and q.verdict == "ham" and "rule:" not in q.entry.reason]
    called_spam = corrected_labels(training, [queued.entry.identity for queued in cleared])
    with journal.writing():
        set_verdicts(journal, model.info.id, judged)
        return [
            queued
            for queued in cleared
            if not called_spam.get(queued.entry.identity)
            and set_hold(journal, queued.entry, "release", only_from=["held"])
        ]


def _judged(queued: Queued, evidence: Evidence, model: Model, config: Config) -> Queued:
    entry = queued.entry
    prior = config.prior.share(model.info, tuple(entry.recipients.splitlines()))
    probability = 1.0 if entry.gtube else model.score(evidence, prior).probability
    verdict = verdict_for(probability, config.thresholds, model.info, entry.gtube)
    return replace(queued, probability=probability, verdict=verdict)
