import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bayesmilter.config.settings import Config
from bayesmilter.store.connection import connect
from bayesmilter.store.database import Schema, StoreError, StoreUnreachableError
from rigs.mail_server import NOBODY
from rigs.postgresql import Postgresql

NOTES = Schema(
    "notes", 1, {"notes": "id INTEGER PRIMARY KEY, flag INTEGER, at REAL, text TEXT, data BLOB"}, {}
)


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


def test_a_newer_format_is_refused_and_left_whole(config):
    newer = Schema("notes", 2, NOTES.tables, {})
    with connect(config, newer) as database:
        database.insert("notes", [note(1)])
    with pytest.raises(StoreError, match="a newer bayesmilter wrote this"):
        connect(config, NOTES)
    with connect(config, newer) as database:
        assert database.rows("SELECT * FROM notes") == [note(1)]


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
