"""The review queue of unsure and held mail: what to label first, and what a new model makes of it."""

from collections import defaultdict

from msgspec.structs import replace

from bayesmilter.config.settings import Config
from bayesmilter.features.evidence import Evidence
from bayesmilter.mail.domains import organisation_of
from bayesmilter.model.model import Model
from bayesmilter.model.prior import share_for
from bayesmilter.policy import verdict_for
from bayesmilter.store.corrections import corrected_labels
from bayesmilter.store.database import Database
from bayesmilter.store.journal import evidence_of
from bayesmilter.store.review_queue import STILL_HELD, QueuedMessage, set_hold, set_verdicts


def rescore(
    journal: Database, training: Database, config: Config, model: Model, queue: list[QueuedMessage]
) -> list[QueuedMessage]:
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


def _judged(queued: QueuedMessage, evidence: Evidence, model: Model, config: Config) -> QueuedMessage:
    entry = queued.entry
    prior = share_for(config.prior, model.info, tuple(entry.recipients.splitlines()))
    probability = 1.0 if entry.gtube else model.score(evidence, prior).probability
    verdict = verdict_for(probability, config.thresholds, model.info, entry.gtube)
    return replace(queued, probability=probability, verdict=verdict)


def most_useful_first(queue: list[QueuedMessage]) -> list[QueuedMessage]:
    """Held mail leads, since somebody may be waiting for it. Then the model's doubt decides.

    One label tells much about other mail from the same domain. So a domain's most doubtful message counts
    for all of its doubt, and the rest for less and less.
    """
    alike: defaultdict[tuple[bool, str], list[QueuedMessage]] = defaultdict(list)
    for queued in sorted(queue, key=_doubt, reverse=True):
        entry = queued.entry
        alike[queued.hold in STILL_HELD, organisation_of(entry.author) or entry.reference].append(queued)
    ranked = [
        ((is_held, _doubt(queued) / (1 + place) if place else sum(map(_doubt, group))), queued)
        for (is_held, _), group in alike.items()
        for place, queued in enumerate(group)
    ]
    return [queued for _, queued in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _doubt(queued: QueuedMessage) -> float:
    return queued.probability * (1 - queued.probability)
