import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from rigs import box
from rigs.generated_mail import ham, write_mbox
from rigs.waiting import wait_until

# Runs a command, and kills it as it is about to make its Nth change to a file or the database.
KILLED_AT_STEP = """
import itertools, os, sys
from bayesmilter.cli.main import main
from bayesmilter.store import teaching
from bayesmilter.store.database import Database

steps, last = itertools.count(), int(sys.argv.pop(1))
def fatal(function, counts=lambda *_: True):
    def step(*arguments):
        if counts(*arguments) and next(steps) == last:
            os.kill(os.getpid(), 9)
        return function(*arguments)
    return step

teaching.LESSONS_PER_TRANSACTION = 200
Database.execute = fatal(Database.execute, lambda _, sql, *rest: sql == "COMMIT")
os.fsync, os.replace = fatal(os.fsync), fatal(os.replace)
sys.exit(main())
"""


@pytest.fixture(scope="module")
def more(tmp_path_factory):
    return write_mbox(tmp_path_factory.mktemp("more") / "box", map(ham, range(1000, 1300)))


def assert_whole(site):
    with closing(sqlite3.connect(site.state_dir / "training.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = ("samples", "lessons", "evidence")
        assert len({database.execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables}) == 1
    return site.status()["model"]


def test_a_kill_at_any_step_leaves_all_whole_and_the_next_run_finishes(trained, make_service, more):
    old = trained.status()["model"]
    finished = set()
    for step in range(100):
        site = make_service(program=(sys.executable, "-c", KILLED_AT_STEP, str(step)))
        shutil.copytree(trained.state_dir, site.state_dir)
        status = site.command("train", "--ham", more, check=False).returncode
        site.program = trained.program
        meanwhile = assert_whole(site)
        site.command("train", "--ham", more)
        finished.add(site.status()["model"])
        assert meanwhile in {old, *finished}
        assert not list(site.state_dir.glob(".model.*"))
        if status == 0:
            break
        assert status == -9
    assert step >= 5
    assert len(finished - {old}) == 1


def test_the_workers_end_with_a_killed_command(site, more):
    line = [*site.program, "--config", site.config, "train", "--ham", "-"]
    with subprocess.Popen(line, stdin=subprocess.PIPE) as run:
        run.stdin.write(more.read_bytes() * 10)
        workers = wait_until(psutil.Process(run.pid).children, "the workers")
        run.kill()
    assert psutil.wait_procs(workers, timeout=10)[1] == []


@pytest.mark.parametrize("free_kib", [0, 200, 4000], ids=["opening", "samples", "model"])
def test_a_full_disk_leaves_all_whole(trained, make_service, more, free_kib):
    box.require()
    site = make_service()
    site.state_dir.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", site.state_dir], check=True)
    try:
        shutil.copytree(trained.state_dir, site.state_dir, dirs_exist_ok=True)
        filler = site.state_dir / "filler"
        filler.write_bytes(bytes(shutil.disk_usage(site.state_dir).free - free_kib * 1024))
        done = site.command("train", "--ham", more, check=False)
        assert done.returncode == 1
        assert "space" in done.stderr
        assert "Traceback" not in done.stderr
        filler.unlink()
        assert assert_whole(site) == trained.status()["model"]
        site.command("train", "--ham", more)
        assert (site.status()["ham"], site.status()["build_pending"]) == (600, False)
    finally:
        subprocess.run(["umount", site.state_dir], check=True)


def test_backup_and_restore_work_while_it_runs(trained, more, tmp_path):
    trained.start()
    first, backup = trained.status()["model"], tmp_path / "backup"
    for _ in range(2):
        trained.command("backup", backup)
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("backup", 0o600)]
    trained.command("train", "--ham", more)
    trained.wait_for_log(trained.status()["model"])
    assert "add --replace" in trained.command("restore", backup, check=False).stderr
    trained.command("restore", "--replace", backup)
    assert trained.status()["model"] == first
    trained.wait_for_log(first, count=2)
    assert "(batch 3)" in trained.command("train", "--ham", more).stdout


def test_a_bad_backup_changes_nothing_and_no_other_file_is_overwritten(trained, tmp_path):
    backup = tmp_path / "backup"
    trained.command("backup", backup)
    for content in (backup.read_bytes()[:-50000], b"notes" * 100, b""):
        backup.write_bytes(content)
        assert str(backup) in trained.command("restore", "--replace", backup, check=False).stderr
        assert trained.status()["ham"] == 300
    backup.write_text("my notes" * 100)
    assert trained.command("backup", backup, check=False).returncode == 1
    assert backup.read_text() == "my notes" * 100


def test_the_size_limit_applies_at_each_build(site, mail):
    site.configure(training={"max_samples": 250})
    assert "150 of the oldest samples were dropped" in site.command("train", *mail.both).stderr
    assert (site.status()["ham"], site.status()["spam"]) == (150, 100)
