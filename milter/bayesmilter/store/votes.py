"""Which label and evidence stand for a message: a pure function of the lessons taught about it.

Each teacher's latest label is their vote. Corrections outrank bulk labels, and those outrank self-training.
Within the highest rank the majority wins, and a tie is ham, because lost mail costs more than missed spam.
"""

from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

ADMINISTRATOR = "(admin)"  # the teacher behind a command; no mail user has such a name
SELF_TEACHER = "(self)"


class LessonKind(IntEnum):
    """In rising rank. The numbers are stored."""

    SELF_TRAINING = 0
    BULK = 1
    CORRECTION = 2


class LessonRow(Struct, gc=False):
    """A row of the table `lessons`."""

    id: int
    batch: int
    identity: bytes
    teacher: str
    kind: int
    spam: bool
    taught: float
    dated: float  # the message's own time, for retention
    live: bool  # the evidence is from delivery, so it knows DNS and the envelope
    extractor: int  # its version
    site: int  # a digest of the [site] settings that the message was read with
    digest: int  # of the evidence


class EffectiveLabel(Struct, frozen=True, gc=False):
    """A row of the table `samples`, without its key and revision."""

    spam: bool
    kind: int
    known_ham: bool  # ham, or taught as ham by a person and relabelled since
    lesson: int  # whose evidence is used
    dated: float


def effective_label(history: Sequence[LessonRow]) -> EffectiveLabel:
    if len(history) == 1:
        only = history[0]
        return EffectiveLabel(only.spam, only.kind, not only.spam, only.id, only.dated)
    votes = votes_of(history).values()
    rank = max(kind for kind, _ in votes)
    spam = _majority([spam for kind, spam in votes if kind == rank])
    once_ham = any(not record.spam and record.kind != LessonKind.SELF_TRAINING for record in history)
    source = min(history, key=evidence_order)
    return EffectiveLabel(spam, rank, once_ham or not spam, source.id, source.dated)


def votes_of(history: Sequence[LessonRow]) -> dict[str, tuple[int, bool]]:
    """Each teacher's rank and label. Repeating a label never lowers its rank."""
    votes: dict[str, tuple[int, bool]] = {}
    for record in sorted(history, key=lambda record: (record.taught, record.id)):
        kind, spam = votes.get(record.teacher, (record.kind, record.spam))
        votes[record.teacher] = (max(kind, record.kind) if spam == record.spam else record.kind, record.spam)
    return votes


def evidence_order(record: LessonRow) -> tuple[bool, int, int]:
    """Best first. Copies of a message differ in how they came; the digest picks one whatever their order."""
    return not record.live, -record.extractor, record.digest


def adds_something(record: LessonRow, history: Sequence[LessonRow]) -> bool:
    """Whether `record` changes its teacher's vote, or brings better evidence than they have given."""
    own = [earlier for earlier in history if earlier.teacher == record.teacher]
    if not own or votes_of([*own, record]) != votes_of(own):
        return True
    return evidence_order(record) < min(map(evidence_order, own))


def _majority(labels: list[bool]) -> bool:
    return 2 * sum(labels) > len(labels)
