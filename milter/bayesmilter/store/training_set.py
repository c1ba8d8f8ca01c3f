"""The training set's tables. `lessons` is the history, and `samples` is what follows from it."""

from bayesmilter.config.settings import Config
from bayesmilter.store.connection import connect
from bayesmilter.store.database import Database, Schema

TRAINING = Schema(
    name="training",
    version=1,
    tables={
        # "ham" and "spam" count the samples, so that `status` takes no longer as they grow.
        # "revision" counts the changes to samples; "batch" and "lesson" hand out ids that are never reused.
        "counters": "name TEXT PRIMARY KEY, value INTEGER NOT NULL",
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


def open_training_set(config: Config, *, create: bool = True) -> Database:
    return connect(config, TRAINING, create=create)


def counter(database: Database, name: str) -> int:
    return int(database.value("SELECT value FROM counters WHERE name = ?", [name]) or 0)


def set_counter(database: Database, name: str, value: int) -> None:
    database.execute(
        "INSERT INTO counters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        [name, value],
    )


def advance(database: Database, name: str) -> int:
    """Add one to a counter, within `writing`, and return it."""
    value = counter(database, name) + 1
    set_counter(database, name, value)
    return value
