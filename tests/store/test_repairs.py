"""Each remedy that a message or the manual gives, followed while the service runs."""

import os
import pty
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from rigs.feedback import run_hook
from rigs.generated_mail import ham, simple, spam, write_mbox
from rigs.mail_server import NOBODY
from rigs.waiting import wait_until

# Runs a command, and kills it when it calls the function that the first argument names.
KILLED_AT = """
import os, pkgutil, sys
from bayesmilter.cli.main import main

owner, _, name = sys.argv.pop(1).rpartition(".")
setattr(pkgutil.resolve_name(owner), name, lambda *_, **__: os.kill(os.getpid(), 9))
sys.exit(main())
"""


@pytest.fixture
def service(make_trained_service, spool):
    return make_trained_service().start()


@pytest.fixture
def backup(service, workdir):
    (workdir / "backups").mkdir()
    service.command("backup", workdir / "backups/file")
    return workdir / "backups/file"


def overwrite(path, start):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"damaged!" * 8000)


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


def wait_for_fault(service, fault, value=1):
    wait_until(lambda: service.metric("bayesmilter_training_set_fault", fault=fault) == value, fault)


def refusal(service, *words):
    done = service.command(*words, check=False)
    assert done.returncode == 1
    return done.stdout + done.stderr


def killed_at(service, function, *words):
    line = [sys.executable, "-c", KILLED_AT, function, "--config", service.config, *words]
    assert subprocess.run(line, stdin=subprocess.DEVNULL).returncode == -9


@pytest.mark.parametrize("start", [0, 500_000], ids=["header", "middle"])
def test_a_damaged_training_set_is_moved_away_and_restored(service, backup, spool, settled, start):
    path, good = service.state_dir / "training.sqlite", backup.read_bytes()
    overwrite(path, start)
    wait_for_fault(service, "damaged")
    assert "move it away, then run `bayesmilter restore FILE`" in refusal(service, "check")
    assert "damaged" in refusal(service, "backup", backup)
    assert backup.read_bytes() == good

    path.rename(service.folder / "damaged")
    run_hook(spool, "spam", spam(5000))
    service.command("restore", backup)
    run_hook(spool, "spam", spam(5001))
    settled(service, ham=1100, spam=302)
    wait_for_fault(service, "damaged", 0)
    service.stop()
    assert (service.status()["ham"], service.status()["spam"]) == (1100, 302)


def test_a_missing_training_set_costs_neither_the_model_nor_the_backup(
    service, backup, workdir, spool, settled
):
    path, good, model = service.state_dir / "training.sqlite", backup.read_bytes(), service.status()["model"]
    few = write_mbox(workdir / "few", map(ham, range(3)))
    path.rename(workdir / "moved")
    wait_for_fault(service, "missing")
    for words in (["check"], ["train"], ["train", "--ham", few], ["forget", few], ["backup", backup]):
        assert "is missing or empty" in refusal(service, *words)
    assert service.status()["model"] == model

    run_hook(spool, "spam", spam(5000))
    (workdir / "moved").rename(path)
    settled(service, spam=301)
    wait_for_fault(service, "missing", 0)

    path.unlink()
    service.command("train", "--force", "--ham", few)
    settled(service, ham=3, spam=0)
    assert "add --force" in refusal(service, "backup", backup)
    assert backup.read_bytes() == good
    service.command("backup", "--force", backup)


@pytest.mark.parametrize(
    "damage", ["UPDATE evidence SET data = x'0100'", "UPDATE evidence SET data = 7", "DELETE FROM evidence"]
)
def test_a_damaged_sample_is_left_out_and_can_be_removed(service, backup, damage):
    run_sql(service.state_dir / "training.sqlite", f"{damage} WHERE lesson = 5")
    wait_for_fault(service, "damaged")
    for words in (["check"], ["train"], ["backup", backup]):
        assert "undo --damaged" in refusal(service, *words)
    assert "1 lesson undone" in service.command("undo", "--damaged").stdout
    wait_for_fault(service, "damaged", 0)
    service.command("backup", backup)

    run_sql(backup, f"{damage} WHERE lesson = 6")
    assert "use another backup" in refusal(service, "restore", "--replace", backup)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_removed_journal_is_begun_again(service, find, damaged):
    path = service.state_dir / "journal.sqlite"
    service.judge(simple(), "first@example.net")
    find(service, "first@example.net")
    if damaged:
        run_sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
        overwrite(path, 0)
        assert "remove it" in refusal(service, "check")
    path.unlink()
    service.judge(simple(), "second@example.net")
    find(service, "second@example.net")
    service.stop()
    assert find(service, "second@example.net")


def test_a_damaged_model_is_built_again_by_train(service):
    model = service.status()["model"]
    overwrite(service.state_dir / "model", 0)
    assert "run `bayesmilter train`" in refusal(service, "check")
    wait_until(lambda: service.metric("bayesmilter_reload_failing") == 1)
    assert model in service.command("train").stdout
    wait_until(lambda: service.metric("bayesmilter_reload_failing") == 0)


def test_undoing_most_of_a_class_needs_a_yes(make_trained_service):
    site = make_trained_service()
    assert "0 of 1100 ham" in refusal(site, "undo", "--since", "2020-01-01")
    for answer, left in ((b"\n", 1100), (b"yes\n", 0)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        subprocess.run([*site.program, "--config", site.config, "undo", "--batch", "1"], stdin=terminal)
        assert site.status()["ham"] == left


def test_a_killed_undo_finishes_when_it_is_run_again(make_trained_service, workdir):
    site = make_trained_service()
    model = site.status()["model"]
    site.command("train", "--ham", write_mbox(workdir / "more", map(ham, range(2000, 2010))))
    killed_at(site, "bayesmilter.training.publishing.build_model", "undo", "--batch", "2")
    assert model in site.command("undo", "--batch", "2").stdout


@pytest.mark.parametrize("function", ["bayesmilter.store.database.Database.copy_from", "os.fsync"])
def test_a_killed_backup_leaves_nothing_behind(service, backup, function):
    killed_at(service, function, "backup", backup)
    assert list(backup.parent.iterdir()) == [backup]


@pytest.mark.parametrize(
    "name", ["training.sqlite", "training.sqlite-wal", "journal.sqlite", "build.lock", "model"]
)
def test_root_follows_no_link_of_the_services_user(make_trained_service, workdir, name):
    site = make_trained_service()
    private = workdir / "private"
    shutil.copytree(site.state_dir, private)
    for missing in {name} - {path.name for path in private.iterdir()}:
        (private / missing).touch()
    before = {path: path.read_bytes() for path in private.iterdir()}
    (site.state_dir / name).unlink(missing_ok=True)
    (site.state_dir / name).symlink_to(private / name)
    subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", site.state_dir], check=True)
    mail = write_mbox(workdir / "roots", map(ham, range(2000, 2010)))
    mail.chmod(0o600)

    for words in (
        ["train", "--force", "--ham", mail],
        ["review", "--list"],
        ["backup", site.state_dir / name],
    ):
        site.command(*words, check=False)

    assert {path: path.read_bytes() for path in private.iterdir()} == before
