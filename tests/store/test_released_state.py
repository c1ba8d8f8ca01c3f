"""What each release has stored opens whole. `fixtures/record_release.py` makes the archives."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from bayesmilter.config.loading import load_config
from bayesmilter.store.training_set import TRAINING, open_training_set
from rigs.generated_mail import ham, simple, spam
from rigs.postgresql import Postgresql
from rigs.waiting import wait_until

ARCHIVES = sorted((Path(__file__).parents[1] / "fixtures").glob("*.tar.xz"))
assert ARCHIVES


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def released(request, workdir):
    with tarfile.open(request.param) as archive:
        archive.extractall(workdir / "released")
    folder = workdir / "released"
    return SimpleNamespace(folder=folder, **json.loads((folder / "expected.json").read_text()))


@pytest.fixture
def upgraded(make_service, released):
    forever = {"journal": {"days": 3650}, "replies": {"days": 3650}}
    return make_service(
        state_dir=released.folder / "state", feedback={"spool": released.folder / "spool"}, **forever
    )


def listed(service, *words):
    return list(map(json.loads, service.command(*words, "--json").stdout.splitlines()))


def holds(new, old):
    """A later release may show more."""
    if isinstance(old, list) and old and isinstance(old[0], dict):
        return len(new) == len(old) and all(map(holds, new, old))
    return all(holds(new[key], value) for key, value in old.items()) if isinstance(old, dict) else new == old


def contents(service):
    with open_training_set(load_config(service.config)) as database:
        tables = set(TRAINING.tables) - {"counters", "publication"}
        return {table: sorted(database.rows(f"SELECT * FROM {table}")) for table in tables}


@pytest.mark.parametrize("moved", [False, True], ids=["sqlite", "postgresql"])
def test_the_lessons_and_the_journal_read_as_before(upgraded, released, launch, moved):
    if moved:
        upgraded.configure(store=launch(Postgresql).url)
        upgraded.command("migrate")
    assert holds(listed(upgraded, "lessons"), released.lessons)
    assert holds(listed(upgraded, "find", "news@example.net"), released.find)
    assert [entry["hold"] for entry in listed(upgraded, "review")].count("held") == 1
    assert "1 duplicate" in upgraded.command("train", "--ham", "-", stdin=ham(7).decode()).stdout


def test_check_migrates_nothing(upgraded):
    assert "FAILED" not in upgraded.command("check", check=False).stdout
    with closing(sqlite3.connect(upgraded.state_dir / "training.sqlite")) as database:
        assert len(database.execute("SELECT * FROM formats").fetchall()) == 1


def test_the_old_model_serves_until_the_new_one_is_built(upgraded, released, settled, find):
    with open_training_set(load_config(upgraded.config)) as training, training.lock("build"):
        (released.folder / "spool").rename(released.folder / "later")
        upgraded.start()
        assert upgraded.judge(spam(901, stored=False)).header("X-Spam-Verdict") == "spam"
        assert upgraded.judge(ham(901, stored=False)).header("X-Spam-Verdict") == "ham"
        assert upgraded.wait_for_log(f"model={released.model}")
        assert upgraded.status()["build_pending"]
    settled(upgraded, ham=120, spam=61)
    (released.folder / "later").rename(released.folder / "spool")
    settled(upgraded, ham=121, spam=61)
    answer = simple("Thanks.", "In-Reply-To: <out@example.org>", author="user@example.org")
    with upgraded.connect("10.0.0.5") as connection:
        connection.send(answer, "answer@example.net")
    assert wait_until(lambda: find(upgraded, "answer@example.net"))[0]["findings"]["answers_our_mail"]
    assert "model=starter" not in upgraded.log


@pytest.mark.parametrize("shared", [False, True], ids=["sqlite", "postgresql"])
def test_a_restored_backup_is_the_same_as_the_upgraded_state(
    upgraded, released, make_service, launch, shared
):
    fresh = make_service(**{"store": launch(Postgresql).url} if shared else {})
    backup = shutil.copy(released.folder / "backup", fresh.folder)
    fresh.command("restore", backup)
    upgraded.command("train")
    assert Path(backup).read_bytes() == (released.folder / "backup").read_bytes()
    assert contents(fresh) == contents(upgraded)
    assert fresh.status()["model"] == upgraded.status()["model"]
