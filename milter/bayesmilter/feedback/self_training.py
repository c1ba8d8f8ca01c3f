"""Self-training: confident verdicts become samples of the lowest rank, which any person's label overrules."""

from bayesmilter.config.settings import Config, SelfTraining
from bayesmilter.feedback.intake import lesson_from
from bayesmilter.model.info import ModelInfo
from bayesmilter.store.corrections import require_own_model
from bayesmilter.store.counters import counter, set_counter
from bayesmilter.store.database import Database
from bayesmilter.store.journal import evidence_of, marked_for_self_training
from bayesmilter.store.teaching import teach
from bayesmilter.store.votes import SELF_TEACHER, LessonKind

MESSAGES_PER_BATCH = 2000
_READ_UP_TO = "self_trained"  # the counter that holds the id of the last journal entry learned


def is_confident(probability: float, settings: SelfTraining, info: ModelInfo) -> bool:
    """A model too young to hold or reject mail is too young to teach itself."""
    return info.may_block and not settings.ham_below < probability < settings.spam_above


def teach_confident(training: Database, journal: Database, config: Config) -> int:
    """Learn the next batch of entries that were marked when they were judged, and return their number."""
    require_own_model(training, config.state_dir)
    with training.lock("self-training", wait=False) as ours:
        entries = ours and marked_for_self_training(
            journal, counter(training, _READ_UP_TO), MESSAGES_PER_BATCH
        )
        if not entries:
            return 0
        evidence = evidence_of(journal, entries)
        lessons = [
            lesson_from(
                entry, evidence[entry.id], entry.probability > 0.5, SELF_TEACHER, LessonKind.SELF_TRAINING
            )
            for entry in entries
            if entry.id in evidence
        ]
        teach(training, config.site, lessons, "self-training")
        set_counter(training, _READ_UP_TO, entries[-1].id)
    return len(entries)
