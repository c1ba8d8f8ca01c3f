import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from bayesmilter.config.settings import Config
from bayesmilter.store.connection import connect
from bayesmilter.store.database import Database, Migration, Schema, StoreError, StoreUnreachableError
from bayesmilter.store.sqlite import open_copy, up_to_date
from rigs.mail_server import NOBODY
from rigs.postgresql import Postgresql

FIRST = Migration({"notes": "id INTEGER PRIMARY KEY, flag INTEGER, at REAL, text TEXT, data BLOB"})
NOTES = Schema("notes", [FIRST])
EXTENDED = Schema("notes", [FIRST, Migration({"tags": "name TEXT"}, {"notes_by_time": "notes (at)"})])
CHANGES = [
    "ALTER TABLE notes ADD COLUMN size INTEGER",
    "UPDATE notes SET size = length(text), flag = flag + 1",
]
CHANGED = Schema("notes", [*EXTENDED.migrations, Migration(statements=CHANGES)])


def note(number):
    return (number, True, 1798882604.25, "100% é?", b"\0\xff")


def test_values_come_back_and_a_failed_transaction_leaves_nothing(config):
    with connect(config, NOTES) as database:
        database.insert("notes", [note(2**40)])
        with pytest.raises(StoreError), database.writing():
            database.insert("notes", [note(1), note(1)])
        assert database.rows("SELECT * FROM notes WHERE text LIKE '100%'") == [note(2**40)]
        assert database.rows_for("SELECT id FROM notes WHERE id IN (?)", [*range(1200), 2**40]) == [(2**40,)]


def test_a_reader_keeps_its_view_and_writers_and_lock_holders_take_turns(config):
    with connect(config, NOTES) as one, connect(config, NOTES, patience=0.05) as other:
        with one.reading():
            assert one.rows("SELECT id FROM notes") == []
            other.insert("notes", [note(1)])
            assert list(one.stream("SELECT id FROM notes")) == []
        with one.writing(), pytest.raises(StoreError, match="lock"), other.writing():
            pass
        with one.lock("build") as first, other.lock("build", wait=False) as second:
            assert (first, second) == (True, False)
        with other.lock("build", wait=False) as afterwards:
            assert afterwards


def test_many_may_open_a_new_database_at_once(config):
    def add(number):
        with connect(config, NOTES) as database, database.writing():
            database.insert("notes", [note(number)])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    with connect(config, NOTES) as database:
        assert database.value("SELECT count(*) FROM notes") == 8


def test_an_older_release_goes_on_beside_additions_and_stops_at_a_change(config):
    with connect(config, NOTES) as older:
        connect(config, EXTENDED).close()
        with older.writing():
            older.insert("notes", [note(1)])
        connect(config, NOTES).close()
        connect(config, CHANGED).close()
        with pytest.raises(StoreError, match="a newer bayesmilter wrote this"), older.writing():
            older.execute("DELETE FROM notes")
    with pytest.raises(StoreError, match="a newer bayesmilter wrote this"):
        connect(config, NOTES)
    with connect(config, CHANGED) as database:
        assert database.rows("SELECT id, flag, size FROM notes") == [(1, 2, 7)]


def test_hosts_that_upgrade_at_once_migrate_once(config):
    with connect(config, NOTES) as database:
        database.insert("notes", [note(1)])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: connect(config, CHANGED).close(), range(8)))
    with connect(config, CHANGED) as database:
        assert database.value("SELECT flag FROM notes") == 2


def test_a_migration_that_is_killed_at_any_statement_has_done_nothing(config):
    def migrate_until(last):
        steps, execute = count(), Database.execute
        Database.execute = lambda *all: os.kill(os.getpid(), 9) if next(steps) == last else execute(*all)
        connect(config, CHANGED)

    with connect(config, NOTES) as database:
        database.insert("notes", [note(1)])
    for step in count():
        child = multiprocessing.get_context("fork").Process(target=migrate_until, args=(step,))
        child.start()
        child.join()
        with connect(config, CHANGED, migrate=False) as database:
            version, flag = database.stored_version(), database.value("SELECT flag FROM notes")
        assert (version, flag) in ((1, 1), (3, 2))
        if version == 3:
            break
    assert step > 8


def test_an_old_backup_is_migrated_as_the_database_would_be_and_stays_as_it_is(workdir):
    with connect(Config(state_dir=workdir), NOTES) as database:
        database.insert("notes", [note(1)])
    before = (workdir / "notes.sqlite").read_bytes()
    with open_copy(workdir / "notes.sqlite", CHANGED) as source, source.reading(), up_to_date(source) as copy:
        restored = copy.rows("SELECT * FROM notes")
    assert (workdir / "notes.sqlite").read_bytes() == before
    with connect(Config(state_dir=workdir), CHANGED) as database:
        assert database.rows("SELECT * FROM notes") == restored


def test_a_write_to_a_file_that_was_moved_away_fails(workdir):
    with connect(Config(state_dir=workdir), NOTES) as database:
        with pytest.raises(StoreError, match="moved or removed"), database.writing():
            (workdir / "notes.sqlite").rename(workdir / "moved")
        with connect(Config(state_dir=workdir), NOTES) as new:
            new.insert("notes", [note(2)])
            database.close()
    with connect(Config(state_dir=workdir), NOTES) as new:
        assert new.rows("SELECT id FROM notes") == [(2,)]


def test_files_are_private_and_belong_to_the_folders_owner(workdir):
    os.chown(workdir, NOBODY, NOBODY)
    with connect(Config(state_dir=workdir), NOTES) as database, database.lock("build"):
        database.insert("notes", [note(1)])
        states = [path.stat() for path in workdir.iterdir()]
    assert [(state.st_uid, state.st_mode & 0o777) for state in states] == [(NOBODY, 0o600)] * 4


def test_reading_creates_nothing(workdir):
    with connect(Config(state_dir=workdir / "state"), NOTES, create=False) as database:
        assert database.rows("SELECT * FROM notes") == []
    assert not (workdir / "state").exists()


def test_a_stopped_server_is_told_from_other_errors(launch):
    server = launch(Postgresql)
    config = Config(store=server.url)
    with connect(config, NOTES) as database:
        server.stop()
        with pytest.raises(StoreUnreachableError), database.lock("build"), database.writing():
            pass
    with pytest.raises(StoreUnreachableError):
        connect(config, NOTES)


@pytest.mark.parametrize("password", ["secret", "secret%zz", "a@secret", "secret/a"])
def test_no_error_shows_the_password(workdir, password):
    with pytest.raises(StoreError) as error:
        connect(Config(store=f"postgresql://mail:{password}@/mail?host={workdir}"), NOTES)
    assert "secret" not in str(error.value)
