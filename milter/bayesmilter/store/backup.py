"""Copies the training set to and from one SQLite file, whichever database holds it, while it is in use."""

import os
from pathlib import Path

from bayesmilter.store.database import Database, StoreError
from bayesmilter.store.publication import Publication, read_publication, write_publication
from bayesmilter.store.samples import count_samples
from bayesmilter.store.sqlite import create_copy, open_copy
from bayesmilter.store.training_set import TRAINING, advance, counter, set_counter


def back_up(database: Database, target: Path) -> None:
    """Write one state of the training set. An older backup at `target` is replaced only by a whole one."""
    if target.exists() and target.stat().st_size:
        open_copy(target, TRAINING).close()  # never replace a file that is no backup
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    os.close(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    try:
        with create_copy(partial, TRAINING) as copy, database.reading(), copy.writing():
            copy.copy_from(database)
            copy.execute("UPDATE publication SET model = NULL")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def restore(database: Database, source: Database, *, replace: bool) -> None:
    """Replace the training set with that of `source`, all or nothing. The model then needs a build."""
    with database.lock("build"), source.reading(), database.writing():
        if not replace and (samples := sum(count_samples(database))):
            raise StoreError(f"{database.location} holds {samples} samples; to discard them, add --replace")
        in_service = read_publication(database).model
        model = database.value("SELECT model FROM publication")
        marks = database.rows("SELECT name, value FROM counters WHERE name NOT IN ('ham', 'spam')")
        database.copy_from(source)
        for name, value in marks:  # no id is handed out twice, and no work is done twice
            set_counter(database, name, max(value, counter(database, name)))
        revision = advance(database, "revision")
        excused = read_publication(database).excused
        write_publication(database, Publication(in_service, corrected=revision, excused=excused))
        database.execute("UPDATE publication SET model = ?", [model])
