"""From the hook to the training set: who taught, and what counts."""

import os
import subprocess
import time
from collections import deque

import pytest

from bayesmilter.checks.feedback import check_feedback
from bayesmilter.config.settings import Config, Feedback
from bayesmilter.feedback.delivery import JournalLookups
from bayesmilter.feedback.intake import NAMELESS_ACCOUNTS, take_lessons
from bayesmilter.feedback.spool import is_ours, put_back, waiting
from bayesmilter.store.history import LessonFilter, list_lessons
from bayesmilter.store.samples import count_samples
from bayesmilter.store.training_set import open_training_set
from rigs.feedback import USER, run_hook
from rigs.generated_mail import GTUBE, simple, spam
from rigs.mail_server import NOBODY

START = time.time()


@pytest.fixture
def training(workdir):
    with open_training_set(Config(state_dir=workdir)) as database:
        yield database


@pytest.fixture
def take(workdir, spool, training):
    def take(**settings):
        config = Config(state_dir=workdir, feedback=Feedback(**settings))
        return take_lessons(
            training, config, deque(waiting(spool)), JournalLookups(lambda _: None, lambda *_: False)
        )

    return take


def teachers(training):
    return {summary.teacher for summary in list_lessons(training, LessonFilter())}


def test_only_a_mail_account_may_name_the_user(spool, take, training):
    run_hook(spool, "spam", spam(1), "boss@example.org", uid=NOBODY)
    run_hook(spool, "spam", spam(2), "boss@example.org", uid=123456)
    assert "feedback.mail_accounts" in str(take().problems)
    assert teachers(training) == {"nobody", NAMELESS_ACCOUNTS}

    run_hook(spool, "spam", spam(3), "ann@example.org", uid=NOBODY)
    run_hook(spool, "spam", spam(4), "bob@example.org", uid=123456)
    run_hook(spool, "spam", spam(5), "(admin)", uid=NOBODY)
    take(mail_accounts=("nobody", "123456"))
    assert teachers(training) > {"ann@example.org", "bob@example.org"}
    assert not teachers(training) & {"boss@example.org", "(admin)"}


def test_only_the_service_can_list_read_or_remove_a_lesson(spool):
    service = 54321
    os.chown(spool, service, service)
    run_hook(spool, "spam", spam(1), uid=123456)
    [(_, path)] = waiting(spool)
    for command in (["ls", spool], ["cat", path], ["rm", "-f", path]):
        for uid in (NOBODY, service):
            done = subprocess.run(command, user=uid, group=uid, extra_groups=[], capture_output=True)
            assert (done.returncode == 0) == (uid == service)


def test_files_that_the_hook_did_not_write_teach_nothing(spool, take, training):
    lesson = b"bayesmilter-lesson 1 spam boss@example.org\n" + spam(1)
    for name in ("original", "open.lesson"):
        (spool / name).write_bytes(lesson)
    (spool / "open.lesson").chmod(0o666)
    (spool / "soft.lesson").symlink_to(spool / "original")
    os.link(spool / "original", spool / "hard.lesson")
    os.mkfifo(spool / "pipe.lesson")
    (spool / "folder.lesson").mkdir()
    (spool / "empty.lesson").touch()
    (spool / "bare.lesson").write_bytes(spam(2))
    assert take().outcomes == {("-", "invalid"): 6}
    assert count_samples(training) == (0, 0)
    assert not waiting(spool)
    assert (spool / "original").read_bytes() == lesson


def test_a_newer_hooks_lesson_is_left_whole(spool, take):
    (spool / "a.lesson").write_bytes(b"bayesmilter-lesson 2\n")
    assert "newer bayesmilter" in str(take().problems)
    assert not waiting(spool)
    put_back(spool)
    assert (spool / "a.lesson").read_bytes() == b"bayesmilter-lesson 2\n"


def test_one_user_cannot_flood_but_can_take_it_all_back(spool, take, training):
    for number in range(5):
        run_hook(spool, "spam", spam(number))
    run_hook(spool, "spam", spam(9), "other@example.org")
    assert take(daily_limit=3).outcomes[USER, "over_limit"] == 2
    assert count_samples(training) == (0, 4)

    for number in range(5):
        run_hook(spool, "ham", spam(number))
    take(daily_limit=3)
    assert count_samples(training) == (3, 1)

    run_hook(spool, "spam", spam(0))
    assert take(daily_limit=3).outcomes == {(USER, "over_limit"): 1}


def test_excluded_users_teach_nothing(spool, take, training):
    for user in (
        "Ann@example.org",
        "bob@guests.example.org",
        "bob@example.org",
        "a@b.example",
        "a@x.c.example",
    ):
        run_hook(spool, "spam", spam(1), user)
    take(excluded_users=("ann@Example.org", "@guests.example.org", "b.example", ".c.example"))
    assert teachers(training) == {"bob@example.org"}


def test_the_majority_stands(spool, take, training):
    for user, label in (("ann", "spam"), ("bob", "spam"), ("eve", "ham"), ("eve", "ham"), ("eve", "ham")):
        run_hook(spool, label, spam(1), user)
    take()
    assert count_samples(training) == (0, 1)


def test_an_append_to_the_inbox_only_takes_back_the_users_own_word(spool, take, training):
    run_hook(spool, "spam", spam(1))
    run_hook(spool, "back", spam(1))
    run_hook(spool, "back", spam(2))
    take()
    assert count_samples(training) == (1, 0)


def test_gtube_and_empty_messages_are_not_learned(spool, take):
    run_hook(spool, "spam", simple(GTUBE))
    run_hook(spool, "spam", b"")
    assert take().outcomes == {(USER, "ignored"): 2}


def test_only_abandoned_drafts_are_cleared(spool, monkeypatch):
    (spool / "a.draft").touch()
    run_hook(spool, "spam", spam(1))
    waiting(spool, tidy=True)
    assert len(list(spool.iterdir())) == 2
    monkeypatch.setattr(time, "time", lambda: START + 2 * 86400)
    waiting(spool, tidy=True)
    assert [path.suffix for path in spool.iterdir()] == [".lesson"]


def test_another_users_spool_is_left_alone_and_check_says_so(spool, workdir):
    config = Config(state_dir=workdir)
    assert [finding.level for finding in check_feedback(config)] == ["ok"]
    os.chown(spool, NOBODY, NOBODY)
    assert not is_ours(spool)
    [finding] = check_feedback(config)
    subprocess.run(finding.remedy.split(), check=True)
    assert [finding.level for finding in check_feedback(config)] == ["ok"]
