"""Several instances on one real PostgreSQL."""

import contextlib
import itertools
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from rigs.generated_mail import ham, spam, write_mbox
from rigs.lessons import newsletter
from rigs.postgresql import Postgresql
from rigs.waiting import wait_until

LIVE_WITHIN_SECONDS = 15


@pytest.fixture
def server(launch):
    return launch(Postgresql)


@pytest.fixture
def url(server):
    """For an ordinary user who owns the database, as the manual sets it up."""
    statements = ["-c", "CREATE USER mail", "-c", "CREATE DATABASE mail OWNER mail"]
    subprocess.run(["psql", "-q", server.url, *statements], check=True)
    return server.url.replace("postgres@/postgres", "mail@/mail")


@pytest.fixture
def folders(tmp_path):
    hams = write_mbox(tmp_path / "ham", map(ham, range(200)))
    return "--ham", hams, "--spam", write_mbox(tmp_path / "spam", map(spam, range(100)))


def serving(host):
    return next(s.labels["model"] for s in host.samples() if s.name == "bayesmilter_model_info" and s.value)


def leave_lesson(spool, user, raw):
    """As Dovecot's hook does."""
    draft = spool / f"{user}.draft"
    draft.write_bytes(f"bayesmilter-lesson 1 spam {user}\n".encode() + raw)
    draft.chmod(0o640)
    draft.rename(draft.with_suffix(".lesson"))


@contextlib.contextmanager
def load_on(hosts):
    """Yields the count of each verdict so far. A message that gets no answer fails the test."""
    verdicts, stop = Counter(), threading.Event()

    def send():
        for number, host in enumerate(itertools.cycle(hosts)):
            if stop.wait(0.01):
                return
            verdicts[host.judge(ham(5000 + number, stored=False)).header("X-Spam-Verdict")] += 1

    with ThreadPoolExecutor(1) as pool:
        sender = pool.submit(send)
        try:
            yield verdicts
        finally:
            stop.set()
        sender.result()


def test_three_hosts_share_one_model_and_outlast_the_database(make_service, server, url, folders, workdir):
    spools = [workdir / f"spool{number}" for number in range(3)]
    for spool in spools:
        spool.mkdir()
    hosts = [make_service(store=url, feedback={"spool": spool}).start() for spool in spools]
    first, second, mail_store = hosts

    def all_serve_one_model_of(spam_count):
        def settled():
            status = first.status()
            is_built = status["spam"] == spam_count and not status["build_pending"]
            return is_built and {serving(host) for host in hosts} == {status["model"]} and status["model"]

        return wait_until(settled, f"one model of {spam_count} spam on all hosts", LIVE_WITHIN_SECONDS)

    def probability(host):
        return float(host.judge(newsletter(2)).header("X-Spam-Probability"))

    first.command("train", *folders)
    trained = all_serve_one_model_of(100)
    untaught = probability(second)
    with load_on([first, second]) as verdicts:
        leave_lesson(spools[2], "ann", newsletter(1))
        corrected = all_serve_one_model_of(101)
        assert probability(second) > untaught

        server.stop()
        wait_until(lambda: all(host.metric("bayesmilter_store_up") == 0 for host in hosts), "the outage")
        leave_lesson(spools[2], "bob", newsletter(3))
        mail_store.stop()
        assert mail_store.start().judge(spam(900, stored=False)).header("X-Spam-Verdict") == "spam"
        assert serving(mail_store) == mail_store.status()["model"] == corrected
        assert "using this host's copy" in second.command("score", "-", stdin="Subject: a").stderr
        so_far = verdicts.total()
        wait_until(lambda: verdicts.total() > so_far + 50, "mail during the outage")

        server.start()
        all_serve_one_model_of(102)
    assert set(verdicts) <= {"ham", "unsure"}
    for user in ("ann", "bob"):
        second.command("undo", "--user", user)
    assert all_serve_one_model_of(100) == trained


def test_a_site_moves_to_postgresql_and_back_with_its_model_and_journal(make_service, url, folders, tmp_path):
    site = make_service()
    site.command("train", *folders)
    site.command("train", "--spam", "-", stdin=newsletter(1).decode())
    site.start().judge(spam(900, stored=False), "needle@example.net")
    site.stop()
    model, lessons = site.status()["model"], site.command("lessons").stdout

    site.configure(store=url)
    site.command("migrate")
    assert not site.status()["build_pending"]
    other = make_service(store=url)
    assert other.status()["model"] == site.status()["model"] == model
    assert other.command("lessons").stdout == lessons
    assert "needle@example.net" in other.command("find", "--details", "needle@example.net").stdout
    assert "add --replace" in site.command("migrate", check=False).stderr

    other.command("backup", tmp_path / "backup")
    alone = make_service()
    alone.command("restore", tmp_path / "backup")
    assert alone.status()["model"] == model
