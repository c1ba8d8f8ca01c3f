"""Copies the training set to and from one SQLite file, whichever database holds it, while it is in use."""

import shutil
from pathlib import Path

from bayesmilter.config.settings import Config
from bayesmilter.files import replacing
from bayesmilter.store.counters import advance, counter, set_counter
from bayesmilter.store.database import Database, StoreError
from bayesmilter.store.integrity import verify
from bayesmilter.store.preferences import begin_epoch
from bayesmilter.store.publication import Publication, read_publication, write_publication
from bayesmilter.store.samples import count_samples
from bayesmilter.store.sqlite import open_copy, scratch_copy, up_to_date
from bayesmilter.store.training_set import TRAINING
from bayesmilter.text import counted


def back_up(database: Database, target: Path, *, force: bool = False) -> None:
    """Write one state of the training set. An older backup at `target` is replaced only by a verified one."""
    if target.exists() and target.stat().st_size:
        with open_copy(target, TRAINING) as older:  # never replace a file that is no backup
            if not force and counter(older, "lesson") > counter(database, "lesson"):
                raise StoreError(
                    f"{target} has lessons that {database.location} never had, so it may be all that is "
                    "left of an earlier training set; name another file, or add --force to replace it"
                )
    with scratch_copy(target.parent, TRAINING) as (copy, content):
        with database.reading(), copy.writing():
            verify(database)
            copy.copy_from(database)
            copy.execute("UPDATE publication SET model = NULL")
        verify(copy, is_backup=True)
        with replacing(target) as file:
            shutil.copyfileobj(content, file)


def restore(database: Database, source: Database, *, replace: bool) -> None:
    """Replace the training set with that of `source`, all or nothing. The model then needs a build."""
    with database.lock("build"), source.reading(), up_to_date(source) as current, database.writing():
        if not replace and (samples := sum(count_samples(database))):
            raise StoreError(
                f"{database.location} holds {counted(samples, 'sample')}; to discard them, add --replace"
            )
        in_service = read_publication(database).model
        model = database.value("SELECT model FROM publication")
        marks = database.rows("SELECT name, value FROM counters WHERE name NOT IN ('ham', 'spam')")
        database.copy_from(current)
        for name, value in marks:  # no id is handed out twice, and no work is done twice
            set_counter(database, name, max(value, counter(database, name)))
        begin_epoch(database)
        revision = advance(database, "revision")
        excused = read_publication(database).excused
        write_publication(database, Publication(in_service, corrected=revision, excused=excused))
        database.execute("UPDATE publication SET model = ?", [model])


def open_backup(path: Path, *, is_state: bool = False) -> Database:
    """Refuses a damaged one, before it can replace anything."""
    source = open_copy(path, TRAINING, is_state=is_state)
    with source.reading():
        verify(source, is_backup=not is_state)
    return source


def copy_journal(journal: Database, source: Database) -> bool:
    """Unless `journal` has entries already. Says whether it did."""
    with source.reading(), up_to_date(source) as current, journal.writing():
        is_empty = not journal.rows("SELECT 1 FROM journal LIMIT 1")
        if is_empty:
            journal.copy_from(current)
    return is_empty


def is_in_state(path: Path, config: Config) -> bool:
    """Whether the service's user could have put a link in the way."""
    folder = config.state_dir.resolve()
    return any(parent.resolve() == folder for parent in path.absolute().parents)
