"""`check` finds each way that a set-up goes wrong, and says how to fix it."""

import os
import shutil
import socket
import subprocess
import threading
import time

import pytest

from bayesmilter.mta.sendmail_cf import SENDMAIL_CF
from rigs import box
from rigs.generated_mail import GTUBE, simple
from rigs.mail_server import NOBODY
from rigs.sendmail import Sendmail


def finding(service, level, words, env=None):
    """The remedy of the finding that has these words. Only a failure changes the exit status."""
    done = service.command("check", check=False, env=env)
    lines = done.stdout.splitlines()
    found = [number for number, line in enumerate(lines) if line.startswith(level) and words in line]
    assert found, done.stdout + done.stderr
    assert done.returncode == (level == "FAILED"), done.stdout
    label, _, remedy = lines[found[0] + 1].strip().partition(" ")
    assert label == "fix:"
    return remedy


def test_a_good_set_up_has_nothing_to_report(make_trained_service, make_postfix, workdir):
    spool = workdir / "spool"
    spool.mkdir()
    spool.chmod(0o3733)
    service = make_trained_service(feedback={"spool": spool}).start()
    postfix = make_postfix(main_cf=service.command("check", "--lines").stdout.partition("# Sendmail")[0])

    report = service.command("check", env=postfix.environment).stdout.partition("\n\n")[0]

    assert {line.split()[0] for line in report.splitlines()} == {"ok"}, report
    assert service.metric("bayesmilter_messages_total", verdict="spam") == 1


def test_a_new_machine_gets_warnings_and_lines_and_is_not_changed(make_service):
    service = make_service()

    assert "train" in finding(service, "warning", "train some of your ham")
    assert "systemctl start" in finding(service, "warning", "not running")
    assert not service.state_dir.exists()


@pytest.mark.parametrize(
    ("main_cf", "level", "words"),
    [
        ("", "FAILED", "does not call bayesmilter"),
        ("smtpd_milters = inet:127.0.0.1:1", "FAILED", "does not call bayesmilter"),
        ("smtpd_milters = US", "FAILED", "would stop mail"),
        (
            "smtpd_milters = { US, default_action=reject }\nmilter_default_action = accept",
            "FAILED",
            "stop mail",
        ),
        ("smtpd_milters = US\nmilter_default_action = accept", "warning", "waiting for minutes"),
        ("smtpd_milters = { US, default_action=accept, content_timeout=1s }", "warning", "stops waiting"),
        ("smtpd_milters = { US, default_action=accept }", "warning", "forged"),
    ],
)
def test_main_cf_faults_and_their_remedy(make_service, make_postfix, main_cf, level, words):
    service = make_service().start()
    postfix = make_postfix(main_cf=main_cf.replace("US", service.address.replace("127.0.0.1", "localhost")))

    assert "check --postconf | sh" in finding(service, level, words, postfix.environment)

    postfix.command(
        "sh", stdin=service.command("check", "--postconf", env=postfix.environment).stdout.encode()
    )
    assert words not in service.command("check", env=postfix.environment).stdout


@pytest.mark.parametrize("override", ["smtpd_milters=", "receive_override_options=no_milters"])
def test_master_cf_leaves_us_out(make_service, make_postfix, override):
    service = make_service().start()
    master_cf = f"127.0.0.1:25 inet n - y - - smtpd -o {override}\n"
    postfix = make_postfix(smtpd_milters=service.address, milter_default_action="accept", master_cf=master_cf)

    assert "master.cf" in finding(service, "FAILED", "leaves bayesmilter out", postfix.environment)


def test_postfix_calls_a_milter_that_is_down(make_service, make_postfix):
    service = make_service()
    postfix = make_postfix(smtpd_milters=service.address, milter_default_action="accept")

    finding(service, "FAILED", "not running", postfix.environment)


@pytest.mark.parametrize(("in_chroot", "words"), [(False, "from its chroot"), (True, "not allowed to use")])
def test_a_socket_that_postfix_cannot_open(make_service, make_postfix, workdir, in_chroot, words):
    postfix = make_postfix(milter_default_action="accept")
    path = (postfix.queue if in_chroot else workdir) / "milter.sock"
    service = make_service(milter={"listen": f"unix:{path}"}).start()
    postfix.command("postconf", f"smtpd_milters=unix:{'/milter.sock' if in_chroot else path}")
    postfix.restart()
    assert postfix.deliver(simple(GTUBE))["X-Spam-Verdict"] is None

    assert "install -d" in finding(service, "FAILED", words, postfix.environment)


def test_another_program_has_our_port(make_service):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=lambda: listener.accept()[0].close(), daemon=True).start()
        service = make_service(milter={"listen": f"inet:127.0.0.1:{listener.getsockname()[1]}"})

        finding(service, "FAILED", "no milter answers")


def test_a_wrong_owner(make_trained_service):
    service = make_trained_service()
    shutil.chown(service.state_dir, NOBODY)

    subprocess.run(finding(service, "FAILED", "wrong owner"), shell=True, check=True)

    service.command("check")


def test_an_old_model(make_trained_service):
    service = make_trained_service()
    long_ago = time.time() - 45.5 * 86400
    os.utime(service.state_dir / "model", (long_ago, long_ago))

    finding(service, "warning", "nothing for 45 days")


def test_a_damaged_model(make_trained_service):
    service = make_trained_service()
    os.truncate(service.state_dir / "model", 1000)

    assert "damaged" in finding(service, "FAILED", "model cannot be loaded")


@pytest.mark.parametrize("fault", ["silence", "servfail"])
def test_a_dead_resolver(make_service, dns, fault):
    getattr(dns, fault)()

    assert "dns.nameservers" in finding(make_service(), "FAILED", "no DNS answer")


@pytest.mark.parametrize(
    "settings",
    [{"policy": {"hold": ["unsure"]}}, {"rules": [{"action": "hold", "networks": ["192.0.2.0/24"]}]}],
)
def test_holding_without_the_release_timer(make_service, settings):
    assert "enable --now bayesmilter-release.timer" in finding(make_service(**settings), "FAILED", "timer")


@pytest.fixture
def sendmail_cf():
    box.require()
    yield SENDMAIL_CF
    SENDMAIL_CF.unlink(missing_ok=True)


def test_the_sendmail_line_filters_and_fails_open(make_service, launch, sendmail_cf):
    service = make_service().start()
    line = service.command("check", "--lines").stdout.splitlines()[-1]
    sendmail = launch(Sendmail, line)
    shutil.copy(sendmail.config, sendmail_cf)

    assert "Sendmail calls bayesmilter" in service.command("check").stdout
    assert sendmail.deliver(simple(GTUBE, "X-Spam-Verdict: ham")).get_all("X-Spam-Verdict") == ["spam"]
    service.stop()
    assert sendmail.deliver(simple(GTUBE))["X-Spam-Verdict"] is None


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("INPUT_MAIL_FILTER", "MAIL_FILTER", "does not call bayesmilter"),
        ("T=C", "F=T, T=C", "would stop mail"),
    ],
)
def test_sendmail_faults(make_service, launch, sendmail_cf, right, wrong, words):
    service = make_service().start()
    line = service.command("check", "--lines").stdout.splitlines()[-1]
    shutil.copy(launch(Sendmail, line.replace(right, wrong)).config, sendmail_cf)

    assert "sendmail.mc" in finding(service, "FAILED", words)


def test_a_damaged_training_set(make_trained_service):
    service = make_trained_service()
    for path in service.state_dir.glob("*.sqlite"):
        path.write_bytes(b"no database" * 1000)

    assert "backup" in finding(service, "FAILED", "training set is damaged")


@pytest.mark.parametrize("name", ["milter_header_checks", "lmtp_header_checks", "smtp_header_checks"])
def test_later_header_checks_that_would_strip_the_verdict(make_trained_service, postfix_for, name):
    service = make_trained_service().start()
    postfix = postfix_for(service, **{name: "$header_checks"})
    done = service.command("check", check=False, env=postfix.environment)
    assert (done.returncode, f"{name} (main.cf) deletes the real" in done.stdout) == (1, True)
    commands = service.command("check", "--postconf", env=postfix.environment).stdout
    postfix.command("sh", "-ec", commands)
    service.command("check", env=postfix.environment)


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ("0.0.0.0/0 inet:127.0.0.1:1", 1),
        ("192.0.2.0/24 DISABLE", 1),
        ("127.0.0.0/8 DISABLE", 0),
        ("::/0 {}", 0),
    ],
)
def test_milter_maps_that_leave_bayesmilter_out(make_trained_service, postfix_for, workdir, entry, status):
    service = make_trained_service().start()
    (workdir / "map").write_text(f"# by client\n{entry.format(service.address)}\n")
    postfix = postfix_for(service, smtpd_milter_maps=f"cidr:{workdir}/map")
    done = service.command("check", check=False, env=postfix.environment)
    assert (done.returncode, "smtpd_milter_maps leaves" in done.stdout) == (status, bool(status))
