"""Whatever reading one message does, it hurts only itself."""

import email
import json
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from rigs.faulty_reader import FAULTS, PROGRAM
from rigs.feedback import run_hook
from rigs.generated_mail import GTUBE, ham, simple, spam, write_mbox
from rigs.traffic import Traffic
from rigs.waiting import wait_until

SLACK_SECONDS = 1  # for Postfix, on a busy machine


@pytest.fixture
def service(make_trained_service):
    return make_trained_service(program=PROGRAM, milter={"workers": 2})


def failing(raw, fault):
    return re.sub(rb"(?m)^Subject: .*", b"Subject: about " + fault.encode(), raw, count=1)


def probability(service, raw):
    return float(service.judge(raw).header("X-Spam-Probability"))


@pytest.mark.parametrize("fault", FAULTS)
def test_the_message_its_session_and_all_others_get_verdicts(service, postfix_for, fault):
    service.expects_internal_errors = fault == "raise"
    postfix = postfix_for(service.start())
    with Traffic(postfix) as traffic, postfix.smtp() as session:
        began = time.monotonic()
        first = session.submit(failing(spam(5000, stored=False), fault))
        assert time.monotonic() - began < 3 + SLACK_SECONDS
        later = [session.submit(ham(number, stored=False)) for number in range(5000, 5005)]
        traffic.let_pass()
    assert not traffic.verdicts().keys() & {None, "error"}
    line = service.wait_for_log(f"queue_id={first.queue_id}")
    assert "verdict=spam" in line
    assert line.partition(" limits=")[2] == (FAULTS[fault] or "")
    assert all("verdict=ham" in service.wait_for_log(f"queue_id={reply.queue_id}") for reply in later)
    assert all(
        email.message_from_bytes(path.read_bytes())["X-Spam-Probability"] for path in postfix.delivered()
    )
    assert "secret" not in service.log
    wait_until(lambda: service.metric("bayesmilter_workers") == 2)


def test_a_flood_of_them_at_once_delays_nobody_past_the_promise(service):
    def timed(connection, raw):
        began = time.monotonic()
        return connection.finish(raw).header("X-Spam-Verdict"), time.monotonic() - began

    service.start()
    messages = [simple(GTUBE, subject="spin")] * 12 + [ham(5000, stored=False)] * 12
    connections = [service.connect() for _ in messages]
    for connection in connections:
        connection.begin()
    with ThreadPoolExecutor(len(messages)) as pool:
        verdicts, seconds = zip(*pool.map(timed, connections, messages), strict=True)
    assert Counter(verdicts) == {"spam": 12, "ham": 12}
    assert max(seconds) < 3 + SLACK_SECONDS


def test_a_limit_is_evidence_and_a_busy_machine_is_not(service):
    service.configure(thresholds={"unsure": 0.01, "spam": 0.5, "reject": 0.5}, dns={"enabled": False})
    service.start()
    note = simple("The minutes are attached.")
    whole, late, costly = (probability(service, failing(note, fault)) for fault in ("none", "sleep", "spin"))
    assert late < 2 * whole + 1e-6 < costly / 50
    assert service.judge(failing(spam(5000, stored=False), "spin")).verdict == "reject"
    assert service.judge(failing(spam(5000, stored=False), "sleep")).verdict == "accept"
    assert service.wait_for_log("not-read-in-full")


@pytest.mark.parametrize(("dry_run", "verdict"), [(False, "tempfail"), (True, "accept")])
def test_if_the_plain_reading_fails_too_on_error_applies_but_not_in_a_dry_run(service, dry_run, verdict):
    service.expects_internal_errors = True
    service.configure(policy={"on_error": "tempfail", "dry_run": dry_run})
    assert service.start().judge(simple(subject="always")).verdict == verdict
    assert "verdict=error" in service.wait_for_log("reason=scoring-failed")
    assert f"default_action={verdict}" in service.command("check", "--lines").stdout


@pytest.mark.parametrize("others", [3, 400], ids=["alone", "on all cores"])
def test_commands_name_the_message_and_go_on(service, workdir, others):
    service.expects_internal_errors = True
    faults = ["spin", "allocate", "crash", "raise", "always"]
    messages = [spam(number) for number in range(5000, 5000 + others)]
    messages[1:1] = [failing(spam(6000 + number), fault) for number, fault in enumerate(faults)]
    box = write_mbox(workdir / "box", messages)
    hams = write_mbox(workdir / "ham", map(ham, range(5)))
    runs = {
        words[0]: service.command(*words, box, check=False)
        for words in (["score", "--json"], ["train", "--spam"], ["evaluate", "--ham", hams, "--spam"])
    }
    for run in runs.values():
        assert re.findall(r"box:(\d): reading it", run.stderr) == list("23456")
        assert (run.returncode, "secret" in run.stderr) == (1, False)
    scores = list(map(json.loads, runs["score"].stdout.splitlines()))
    assert [each["verdict"] for each in scores[1:5]] == ["spam"] * 4
    assert len(scores) == others + 4
    assert f"{others + 4} learned, 0 duplicate, 0 relabelled, 1 failed" in runs["train"].stdout
    assert f"{others + 4} spam" in runs["evaluate"].stdout


def test_feedback_names_the_message_and_goes_on(service, spool, settled):
    service.expects_internal_errors = True
    for number, fault in enumerate(["spin", "allocate", "crash", "always", "none"]):
        run_hook(spool, "spam", failing(spam(6000 + number), fault))
    settled(service.start(), spam=304)
    assert service.log.count("learned from its headers and plain text") == 3
    assert service.log.count("set aside") == 1
    assert [path.suffix for path in spool.glob("*/*")] == [".failed"]
    assert service.metric("bayesmilter_restarts_total") == 0


def test_many_unusable_spool_files_cost_nothing_once_they_are_seen(make_trained_service, spool, settled):
    for number in range(5000):
        (spool / f"{number}.lesson").write_bytes(b"bayesmilter-lesson 9\n" if number % 2 else b"junk")
        (spool / f"{number}.other").touch()
    run_hook(spool, "spam", spam(5000))
    service = make_trained_service().start()
    settled(service, spam=301)
    assert [path.name for path in spool.iterdir()] == ["unusable"]
    lines = service.log.count("\n")
    assert psutil.Process(service.children().maintenance.pid).cpu_percent(2) < 20
    assert service.log.count("\n") == lines < 60
    assert "7500 files" in service.command("check", check=False).stdout
