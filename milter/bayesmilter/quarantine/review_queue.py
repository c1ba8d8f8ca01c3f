"""The review queue of unsure and held mail: what to label first, and what a new model makes of it."""

import struct
from collections import defaultdict
from heapq import nlargest

from msgspec.structs import replace

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.features.evidence import Evidence
from bayesmilter.mail.domains import organisation_of
from bayesmilter.model.model import Model
from bayesmilter.policy import PolicyInput
from bayesmilter.scoring import score_evidence
from bayesmilter.store.corrections import corrected_labels
from bayesmilter.store.database import Database, chunks
from bayesmilter.store.journal import evidence_of
from bayesmilter.store.review_queue import (
    STILL_HELD,
    QueuedMessage,
    queued_with_ids,
    set_hold,
    set_verdicts,
    undecided,
)

CANDIDATES = 5000  # of a longer queue, only the held and then the most uncertain are ranked


def rescore(
    journal: Database, training: Database, config: Config, model: Model, queue: list[QueuedMessage]
) -> list[QueuedMessage]:
    """Record the model's verdicts, and return the messages that are to be released for them."""
    evidence = evidence_of(journal, (queued.entry for queued in queue))
    judged = [_rescored(queued, evidence.get(queued.entry.id, b""), model, config) for queued in queue]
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


def _rescored(queued: QueuedMessage, blob: bytes, model: Model, config: Config) -> QueuedMessage:
    try:
        evidence = Evidence.from_bytes(blob)
    except (ValueError, struct.error, UserError):  # damaged, or from a newer release: its verdict stands
        return queued
    facts = PolicyInput(queued.entry.gtube, tuple(queued.entry.recipients.splitlines()))
    judgement = score_evidence(evidence, facts, model, config)
    return replace(queued, probability=judgement.probability, verdict=judgement.decision.verdict)


def head_of_queue(
    journal: Database, training: Database, limit: int, newest: int | None = None
) -> tuple[list[QueuedMessage], int]:
    """What to review first, and the queue's length. Labelled mail stays in it only while it is held."""
    candidates: list[tuple[bool, float, int, bool]] = []
    length = 0
    with journal.reading():
        for rows in chunks(undecided(journal, newest), CANDIDATES):
            labels = corrected_labels(training, {identity for _, identity, _, _ in rows})
            waiting = [
                (hold in STILL_HELD, -abs(probability - 0.5), number, identity in labels)
                for number, identity, probability, hold in rows
                if hold in STILL_HELD or identity not in labels
            ]
            length += len(waiting)
            candidates = nlargest(max(limit, CANDIDATES), candidates + waiting)
        unlabelled, labelled = (
            queued_with_ids(
                journal, [number for _, _, number, has_label in candidates if has_label == wanted]
            )
            for wanted in (False, True)
        )
    return (most_useful_first(unlabelled) + labelled)[:limit], length


def most_useful_first(queue: list[QueuedMessage]) -> list[QueuedMessage]:
    """Held mail leads, since somebody may be waiting for it. Then the model's uncertainty decides.

    One label tells much about other mail from the same domain. So a domain's most uncertain message counts
    for all of its uncertainty, and the rest for less and less.
    """
    alike: defaultdict[tuple[bool, str], list[QueuedMessage]] = defaultdict(list)
    for queued in sorted(queue, key=_uncertainty, reverse=True):
        entry = queued.entry
        alike[queued.hold in STILL_HELD, organisation_of(entry.author) or entry.reference].append(queued)
    ranked = [
        ((is_held, _uncertainty(queued) / (1 + place) if place else sum(map(_uncertainty, group))), queued)
        for (is_held, _), group in alike.items()
        for place, queued in enumerate(group)
    ]
    return [queued for _, queued in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _uncertainty(queued: QueuedMessage) -> float:
    return queued.probability * (1 - queued.probability)
