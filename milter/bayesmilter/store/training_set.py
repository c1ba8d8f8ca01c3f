"""The training set's tables. `lessons` is the history, and `samples` is what follows from it."""

from bayesmilter.config.settings import Config
from bayesmilter.model.info import ModelError, serving_info
from bayesmilter.store.connection import PATIENCE_SECONDS, connect
from bayesmilter.store.counters import COUNTERS, counter
from bayesmilter.store.database import Database, Migration, Schema, StoreError
from bayesmilter.store.sqlite import lock_path

_VERSION_1 = Migration(
    tables={
        # "ham" and "spam" count the samples, so that `status` takes no longer as they grow.
        # "revision" counts the changes to samples; "batch" and "lesson" hand out ids that are never reused.
        "counters": COUNTERS,
        "batches": "id INTEGER PRIMARY KEY, taught REAL NOT NULL, note TEXT NOT NULL",
        "lessons": """
            id INTEGER PRIMARY KEY, batch INTEGER NOT NULL, identity BLOB NOT NULL, teacher TEXT NOT NULL,
            kind INTEGER NOT NULL, spam INTEGER NOT NULL, taught REAL NOT NULL, dated REAL NOT NULL,
            live INTEGER NOT NULL, extractor INTEGER NOT NULL, site INTEGER NOT NULL, digest INTEGER NOT NULL
        """,
        # Each lesson keeps its own evidence, so that undoing it takes away exactly what it brought.
        "evidence": "lesson INTEGER PRIMARY KEY, data BLOB NOT NULL",
        "samples": """
            identity BLOB PRIMARY KEY, spam INTEGER NOT NULL, kind INTEGER NOT NULL,
            known_ham INTEGER NOT NULL,
            lesson INTEGER NOT NULL, dated REAL NOT NULL, revision INTEGER NOT NULL
        """,
        # One row: how the last build went and, for a fleet, the model itself.
        "publication": "id INTEGER PRIMARY KEY, record TEXT NOT NULL, model BLOB",
    },
    indexes={
        "lessons_by_identity": "lessons (identity)",
        "corrections_by_teacher": "lessons (teacher, taught) WHERE kind = 2",
        "corrections_by_revision": "samples (revision) WHERE kind = 2",
    },
)


# A mail server may change a message as it delivers it. Lessons about such a copy go to the `original`.
_VERSION_2 = Migration(
    tables={"aliases": "identity BLOB PRIMARY KEY, original BLOB NOT NULL"},
    indexes={"aliases_by_original": "aliases (original)"},
)
_VERSION_3 = Migration(
    tables={
        # Users' moves, each in a batch, and the allow and block lists, with batch 0.
        "preferences": """
            id INTEGER PRIMARY KEY, batch INTEGER NOT NULL, teacher TEXT NOT NULL, taught REAL NOT NULL,
            recipient TEXT NOT NULL, sender TEXT NOT NULL, spam INTEGER NOT NULL, digest INTEGER NOT NULL,
            has_lesson INTEGER NOT NULL, identity BLOB NOT NULL
        """,
        # What follows from them. Each host copies the rows that are newer than its file.
        "preference_states": "digest INTEGER PRIMARY KEY, state INTEGER NOT NULL, revision INTEGER NOT NULL",
    },
    indexes={
        "preferences_by_digest": "preferences (digest)",
        "preferences_by_batch": "preferences (batch)",
        "preferences_by_teacher": "preferences (teacher, taught)",
        "preferences_by_identity": "preferences (identity) WHERE has_lesson = 0",
        "preferences_by_sender": "preferences (sender)",
        "preference_states_by_revision": "preference_states (revision)",
    },
)
RESTORE = (
    "run `bayesmilter restore FILE` with a backup, "
    "or start again with `bayesmilter train --force` and your mail"
)
TRAINING = Schema("training", (_VERSION_1, _VERSION_2, _VERSION_3), repair=f"move it away, then {RESTORE}")


class TrainingSetMissingError(StoreError):
    """The model was built from a training set that is no longer there."""


def open_training_set(
    config: Config,
    *,
    create: bool = True,
    migrate: bool = True,
    anew: bool = False,
    patience: float = PATIENCE_SECONDS,
) -> Database:
    """Only with `anew` may an empty training set take the place of one that is lost."""
    database = connect(config, TRAINING, create=False, migrate=migrate, patience=patience)
    if counter(database, "revision"):
        return database
    database.close()
    if not anew and _has_been_trained(config):
        moved = (
            "if this host used SQLite before, run `bayesmilter migrate`; otherwise"
            if config.store
            else "put it back, or"
        )
        raise TrainingSetMissingError(
            f"the training set {database.location} is missing or empty, so nothing is learned here; "
            f"{moved} {RESTORE}"
        )
    return connect(config, TRAINING, create=create, migrate=migrate, patience=patience)


def _has_been_trained(config: Config) -> bool:
    """A host that only serves copied models has never taken the lock for a build."""
    if not config.store and not lock_path(config.state_dir, "build").exists():
        return False
    try:
        info = serving_info(config.state_dir)
    except ModelError:
        return not config.store
    return not info.is_starter
