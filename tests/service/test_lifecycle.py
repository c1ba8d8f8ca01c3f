"""Starting, reloading and stopping."""

import os
import shutil
import socket
import stat
import time
from pathlib import Path

import psutil
import pytest

from bayesmilter.model.info import model_path
from rigs.generated_mail import GTUBE, ham, simple, spam, write_mbox
from rigs.traffic import Traffic
from rigs.waiting import is_listening, wait_until


def test_reloads_under_load_lose_nothing_and_keep_connections(make_trained_service, postfix_for):
    service = make_trained_service(milter={"workers": 2}).start()
    postfix = postfix_for(service)
    with service.connect() as connection, Traffic(postfix) as traffic:
        connection.begin()
        for number in range(1, 4):
            service.configure(thresholds={"reject": 1 - 0.0001 / number})
            service.reload()
            service.wait_for_log("reloaded the config", number)
            traffic.let_pass()
        assert connection.finish(simple(GTUBE)).verdict == "reject"
    assert not traffic.verdicts().keys() & {None, "error"}
    assert service.metric("bayesmilter_config_reloads_total", result="ok") == 3
    assert service.metric("bayesmilter_restarts_total") == 0


def test_a_bad_config_leaves_the_old_one_in_force(service):
    service.configure(thresholds={"reject": 0.1})
    service.reload()
    assert "thresholds.reject" in service.wait_for_log("the config was not reloaded")
    assert service.metric("bayesmilter_reload_failing", file="config") == 1
    assert service.judge(simple(GTUBE)).verdict == "reject"
    service.configure(thresholds={"reject": 0.999}, milter={"workers": 3})
    service.reload()
    assert service.wait_for_log("needs a restart").endswith("milter")
    assert service.metric("bayesmilter_reload_failing") == 0


def test_a_model_copied_from_another_host_serves_within_two_seconds(make_service, trained_state):
    service = make_service().start()
    raw = spam(5000, stored=False)
    with service.connect() as connection:
        assert connection.send(raw).header("X-Spam-Verdict") != "spam"
        service.state_dir.mkdir(exist_ok=True)
        shutil.copy(model_path(trained_state), service.state_dir)
        wait_until(lambda: connection.send(raw).header("X-Spam-Verdict") == "spam", timeout=2)


def test_a_newly_trained_model_serves_within_two_seconds(service):
    with service.connect() as connection:
        service.command("train", "--ham", write_mbox(service.folder / "more", [ham(2000)]))
        model = f"model={service.status()['model']}"
        wait_until(lambda: connection.send(simple()) and model in service.log, timeout=2)
    wait_until(lambda: service.metric("bayesmilter_model_samples", **{"class": "ham"}) == 1101)


def test_a_stop_lets_open_messages_finish_and_frees_the_port_at_once(service, postfix):
    with postfix.smtp() as session, service.connect():  # the second is idle, and must not hold up the stop
        session.mail("<news@example.net>")
        for process in psutil.Process(service.process.pid).children():  # as a service manager may do
            process.terminate()
        service.process.terminate()
        wait_until(lambda: not is_listening(service.address), timeout=1)
        time.sleep(1.5)
        session.rcpt("<user@example.org>")
        assert session.data(simple(GTUBE))[0] == 550
        assert service.process.wait(2) == 0
    assert "action=reject" in service.log


def test_a_stop_and_a_start_under_load_lose_nothing(make_trained_service, postfix_for):
    service = make_trained_service(milter={"workers": 2}).start()
    with Traffic(postfix_for(service)) as traffic:
        traffic.let_pass()
        assert service.stop() == 0
        traffic.let_pass()
        service.start()
        traffic.let_pass(20)
    verdicts = traffic.verdicts()
    assert verdicts[None] and "error" not in verdicts
    assert service.metric("bayesmilter_messages_total") > 0
    service.stop()
    assert service.log.count("queue_id=") == verdicts.total() - verdicts[None]


def test_a_stop_waits_only_so_long(make_service):
    service = make_service(milter={"stop_timeout": 0.3}).start()
    with service.connect() as connection:
        connection.begin()
        assert service.stop() == 0
    assert "stopping with 1 message open" in service.log


def test_children_end_with_a_killed_supervisor_and_its_socket_is_reused(make_service, workdir):
    path = workdir / "milter.sock"
    settings = {"listen": f"unix:{path}", "socket_group": "postfix", "socket_mode": "0660"}
    service = make_service(milter=settings).start()
    service.judge(simple())
    assert (stat.S_IMODE(path.stat().st_mode), path.group()) == (0o660, "postfix")
    children = psutil.Process(service.process.pid).children()
    service.process.kill()
    assert not psutil.wait_procs(children, timeout=5)[1]
    assert service.start().judge(simple()).header("X-Spam-Verdict")
    service.stop()
    assert not [entry for entry in workdir.iterdir() if entry.is_socket()]


@pytest.mark.parametrize("kind", ["inet", "unix"])
def test_a_second_service_leaves_the_first_one_its_socket(make_service, workdir, kind):
    first = make_service(milter={"listen": f"unix:{workdir}/s"} if kind == "unix" else {}).start()
    refusal = make_service(milter={"listen": first.address}).command("run", check=False)
    assert refusal.returncode == 1
    assert "Address already in use; stop the program that has it" in refusal.stderr
    assert first.judge(simple()).header("X-Spam-Verdict")


def test_systemd_hears_of_each_state(make_service, workdir):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(workdir / "notify"))
        systemd.settimeout(10)
        news = (text for text in iter(lambda: systemd.recv(100).decode(), "") if text != "WATCHDOG=1")
        service = make_service().start(env=os.environ | {"NOTIFY_SOCKET": str(workdir / "notify")})
        assert next(news) == "READY=1"
        service.reload()
        assert next(news).startswith("RELOADING=1\nMONOTONIC_USEC=")
        assert next(news) == "READY=1"
        service.process.terminate()
        assert next(news) == "STOPPING=1"


def test_nothing_listens_but_the_two_configured_sockets(service):
    service.judge(simple())
    supervisor = psutil.Process(service.process.pid)
    sockets = [
        found for process in (supervisor, *supervisor.children()) for found in process.net_connections()
    ]
    listening = {f"{found.laddr.ip}:{found.laddr.port}" for found in sockets if found.status == "LISTEN"}
    assert listening == {service.address.removeprefix("inet:"), service.metrics_address}


def test_after_a_reload_the_workers_share_one_copy_of_the_model(service):
    def copies():
        maps = [
            Path(f"/proc/{each.pid}/maps").read_text()
            for each in psutil.Process(service.process.pid).children()
        ]
        return [line.split()[4] for each in maps for line in each.splitlines() if "bayesmilter model" in line]

    before = wait_until(lambda: len(found := copies()) >= 2 and found)
    service.command("train", "--spam", "-", stdin=spam(1).decode())
    after = wait_until(lambda: set(found := copies()).isdisjoint(before) and found)
    assert (len(after), len(set(after))) == (len(before), 1)
