"""Faults behind a real Postfix. None may lose, repeat or stall a message. Each must show, and then clear."""

import fcntl
import os
import resource
import signal
import subprocess
import sys
import threading
import time

import pytest

from bayesmilter.model.info import model_path
from bayesmilter.service.front.journal_writer import WRITE_SECONDS
from rigs.generated_mail import GTUBE, simple
from rigs.traffic import Traffic
from rigs.waiting import connect, wait_until

SLACK_SECONDS = 2  # for Postfix, on a busy machine
SHORT_LOG_QUEUE = """
import sys
from bayesmilter.cli.main import main
from bayesmilter.monitoring import log

log.MAX_QUEUED_LINES = 20
sys.exit(main())
"""


@pytest.fixture
def service(make_trained_service):
    return make_trained_service(milter={"deadline": 1}, dns={"timeout": 0.3})


def assert_recovered(postfix):
    assert postfix.deliver(simple(GTUBE))["X-Spam-Verdict"] == "spam"


@pytest.mark.parametrize(
    ("fault", "outcome"), [("silence", "timeout"), ("servfail", "failure"), ("delay", None)]
)
def test_dns_fails(service, postfix, dns, fault, outcome):
    service.start()
    with Traffic(postfix, senders=6) as traffic:
        getattr(dns, fault)(*([0.6] if fault == "delay" else []))
        traffic.let_pass(30)
        if outcome:
            service.wait_for_log(f"DNS is failing ({outcome})")
            assert service.metric("bayesmilter_dns_questions_total", outcome=outcome) >= 20
        assert service.metric("bayesmilter_sender_domains_total", outcome="no_answer") >= 20
        service.wait_for_log("sender_domain=no_answer")
        dns.recover()
        before = service.metric("bayesmilter_sender_domains_total", outcome="no_such_domain")
        wait_until(
            lambda: service.metric("bayesmilter_sender_domains_total", outcome="no_such_domain") > before
        )
    assert not traffic.verdicts().keys() & {None, "error"}
    assert traffic.slowest < 0.3 + SLACK_SECONDS


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("kind", ["worker", "front process"])
def test_a_process_is_killed_or_hangs(service, postfix, kind, blow):
    service.start()
    with Traffic(postfix) as traffic:
        counted = service.metric("bayesmilter_messages_total")
        process = service.children().workers[0] if kind == "worker" else service.children().front
        process.send_signal(blow)
        assert f"{kind} {process.pid} " in service.wait_for_log("starting another")
        assert service.metric("bayesmilter_messages_total") >= counted
        traffic.let_pass()
    verdicts = traffic.verdicts()
    assert verdicts[None] + verdicts["error"] <= (0 if kind == "worker" else 3)  # those that it had open
    assert traffic.slowest < 1 + 2 + SLACK_SECONDS
    assert service.metric("bayesmilter_restarts_total") == 1
    wait_until(lambda: service.metric("bayesmilter_workers") == 1)
    assert_recovered(postfix)


def test_the_maintenance_process_is_killed(service):
    service.start().judge(simple(GTUBE))
    process = service.children().maintenance
    process.kill()
    service.wait_for_log(f"maintenance process {process.pid} ended with signal 9")
    assert service.metric("bayesmilter_messages_total", verdict="spam") == 1


DAMAGE = {
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "empty": lambda path: os.truncate(path, 0),
    "corrupt": lambda path: path.write_bytes(path.read_bytes()[:-99] + b"?" * 99),
    "newer": lambda path: path.write_bytes(path.read_bytes().replace(b" model ", b" model 9", 1)),
    "missing": lambda path: path.unlink(),
}


def test_the_model_is_damaged(service, postfix):
    path, model = model_path(service.state_dir), service.status()["model"]
    whole = path.read_bytes()
    service.start()
    with Traffic(postfix) as traffic:
        for damage in DAMAGE.values():
            damage(path)
            wait_until(lambda: service.metric("bayesmilter_reload_failing", file="model") == 1)
            traffic.let_pass(5)
            path.write_bytes(whole)
            wait_until(lambda: service.metric("bayesmilter_reload_failing") == 0)
    assert not traffic.verdicts().keys() & {None, "error"}
    assert service.metric("bayesmilter_model_reloads_total", result="failed") >= len(DAMAGE)
    assert service.log.count("cannot load the model") >= len(DAMAGE)

    DAMAGE["truncated"](path)
    service.children().workers[0].kill()
    assert f"model={model}" in service.wait_for_log(postfix.send(simple()).queue_id)
    assert "model=starter" not in service.log


def test_a_start_with_a_damaged_model_serves_the_starter(service, postfix):
    DAMAGE["corrupt"](model_path(service.state_dir))
    service.start()
    assert "model=starter" in service.wait_for_log(postfix.send(simple()).queue_id)
    assert service.metric("bayesmilter_reload_failing", file="model") == 1


@pytest.fixture
def small_disk(service):
    """Moves the state folder to a file system of its own."""
    disk, saved = service.state_dir, service.state_dir.rename(service.folder / "saved")
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m,mode=700", "none", disk], check=True)
    subprocess.run(["cp", "-a", f"{saved}/.", disk], check=True)
    yield disk
    service.stop()
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_of_the_state_and_the_log_is_full(service, postfix, small_disk):
    with (small_disk / "log").open("ab") as log:
        service.start(stderr=log)
    with Traffic(postfix) as traffic:
        subprocess.run(["dd", "if=/dev/zero", f"of={small_disk}/filler", "bs=1M"], capture_output=True)
        wait_until(lambda: service.metric("bayesmilter_log_lines_dropped_total") > 0)
        wait_until(lambda: service.metric("bayesmilter_errors_total", kind="journal") > 0)
        time.sleep(4 * WRITE_SECONDS)  # that error may be the search table's, before the writer's turn
        traffic.let_pass()
        (small_disk / "filler").unlink()
        for text in ("log lines were dropped", "can write the journal again"):
            wait_until(lambda text=text: text in (small_disk / "log").read_text(), text)
    assert not traffic.verdicts().keys() & {None, "error"}


def test_the_state_folder_is_read_only(service, postfix, small_disk):
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    service.start()
    with Traffic(postfix) as traffic:
        service.wait_for_log("cannot write the journal")
        assert service.metric("bayesmilter_errors_total", kind="journal") > 0
        traffic.let_pass()
        subprocess.run(["mount", "-o", "remount,rw", small_disk], check=True)
        service.wait_for_log("can write the journal again")
    assert not traffic.verdicts().keys() & {None, "error"}
    assert service.metric("bayesmilter_model_starter") == 0


def test_the_logs_reader_stalls(service, postfix):
    service.program = (
        sys.executable,
        "-c",
        SHORT_LOG_QUEUE,
    )
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    service.start(stderr=writing, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    os.close(writing)
    lines = []
    with open(reading) as pipe:
        reader = threading.Thread(target=lambda: [lines.append(line) for line in pipe])
        with Traffic(postfix) as traffic:
            wait_until(lambda: service.metric("bayesmilter_log_lines_dropped_total") > 0)
            service.reload()
            wait_until(lambda: service.metric("bayesmilter_config_reloads_total", result="ok") == 1)
            reader.start()
            wait_until(lambda: any("log lines were dropped" in line for line in lines))
        service.stop()
        reader.join()
    assert not traffic.verdicts().keys() & {None, "error"}
    assert traffic.slowest < SLACK_SECONDS


def test_descriptors_run_out(service, postfix):
    service.start().judge(simple())
    worker = service.children().front
    with Traffic(postfix) as traffic:
        worker.rlimit(resource.RLIMIT_NOFILE, (40, 40))
        hogs = [connect(service.address) for _ in range(40)]
        service.wait_for_log("out of file descriptors")
        assert service.metric("bayesmilter_errors_total", kind="descriptors") >= 1
        assert worker.cpu_percent(0.5) < 50
        for hog in hogs:
            hog.close()
        service.wait_for_log("file descriptors are free again")
        traffic.let_pass()
    assert "error" not in traffic.verdicts()
    assert_recovered(postfix)
    assert service.metric("bayesmilter_restarts_total") == 0
