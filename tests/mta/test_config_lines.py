"""The lines that `check` prints, applied to a real Postfix."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from bayesmilter.config.settings import Config
from bayesmilter.mta.config_lines import postfix_lines, sendmail_lines
from rigs.generated_mail import GTUBE, simple
from rigs.opendkim import OpenDkim
from rigs.waiting import free_port

FORGED = ("X-Spam-Verdict: ham", "x-spam-verdict : ham", "X-SPAM-PROBABILITY:\n 0.000001")


def attach(service, postfix):
    commands = service.command("check", "--postconf", env=postfix.environment).stdout
    postfix.command("sh", "-ec", commands)
    postfix.restart()


def spam_headers(message):
    return [name for name in message if name.lower().startswith("x-spam-")]


def test_the_stock_lines_work_when_pasted(make_service, make_postfix):
    service = make_service().start()
    printed = service.command("check", "--lines").stdout
    postfix = make_postfix(main_cf=printed.partition("# Sendmail")[0])

    assert postfix.deliver(simple(GTUBE, *FORGED)).get_all("X-Spam-Verdict") == ["spam"]
    assert postfix.command("sh", "-c", "postconf -n 2>&1 >/dev/null") == ""


def test_with_the_milter_dead_mail_flows_without_forged_headers(make_service, make_postfix):
    postfix = make_postfix()
    attach(make_service(), postfix)

    delivered = postfix.deliver(simple("Hello.", *FORGED, "X-Spam-Status: No"))

    assert spam_headers(delivered) == ["X-Spam-Status"]


@pytest.mark.parametrize("moment", ["before the connection", "in the message"])
def test_with_the_milter_hung_mail_flows_without_forged_headers(make_service, make_postfix, moment):
    service = make_service(milter={"deadline": 0.5}, dns={"timeout": 0.5}).start(start_new_session=True)
    postfix = make_postfix()
    attach(service, postfix)
    try:
        if moment == "before the connection":
            os.killpg(service.process.pid, signal.SIGSTOP)
        with postfix.smtp() as session:
            os.killpg(service.process.pid, signal.SIGSTOP)
            assert session.submit(simple("Hello.", *FORGED)).code == 250
    finally:
        os.killpg(service.process.pid, signal.SIGCONT)

    assert b"x-spam" not in postfix.delivered(1)[0].read_bytes().lower()
    assert "timed out" in postfix.log


def test_the_sites_own_milters_and_checks_stay(make_service, make_postfix, launch):
    dkim = launch(OpenDkim)
    own_checks = "regexp:{ {/^Subject: banned/ REJECT not here}, {/^X-Spam/ DUNNO}, {/name=.*exe/ REJECT} }"
    service = make_service().start()
    postfix = make_postfix(smtpd_milters=dkim.address, header_checks=own_checks)
    attach(service, postfix)

    delivered = postfix.deliver(dkim.sign(simple(GTUBE, "Date: Mon, 2 Mar 2026 10:00:00 +0000")))
    assert "dkim=pass" in delivered.get_all("Authentication-Results")[-1]
    assert delivered["X-Spam-Verdict"] == "spam"
    attached = simple("Subject: banned\n\nHello.", "Content-Type: message/rfc822")
    program = simple("MZ", 'Content-Type: application/octet-stream; name="a.exe"')
    assert [postfix.send(raw).code for raw in (simple(subject="banned"), attached, program)] == [550] * 3

    service.stop()
    assert spam_headers(postfix.deliver(simple("Hello.", *FORGED))) == []
    dkim.stop()  # failing open is for us alone
    with socket.create_connection(("127.0.0.1", postfix.port)) as stream:
        stream.recv(1000)
        stream.sendall(b"HELO mx.example.net\r\nMAIL FROM:<>\r\nQUIT\r\n")
        assert b"451 4.7.1" in stream.makefile("rb").read()


def test_an_attached_message_keeps_its_headers(make_service, make_postfix):
    postfix = make_postfix()
    attach(make_service().start(), postfix)

    delivered = postfix.deliver(simple("X-Spam-Verdict: spam\n\nHello.", "Content-Type: message/rfc822"))

    assert delivered.get_payload(0)["X-Spam-Verdict"] == "spam"


def smtp_filter(options, extra=""):
    """Postfix's own SMTP client stands in for a content filter that hands the mail straight back."""
    port = free_port()
    entry = (
        f"127.0.0.1:{port} inet n - y - - smtpd -o content_filter= -o myhostname=back.example.org {options}"
    )
    return {"content_filter": f"smtp:[127.0.0.1]:{port}", "master_cf": f"{entry}\n{extra}\n"}


def pipe_filter(folder):
    """As SpamAssassin is often attached: a program that hands the mail to `sendmail`."""
    script = folder / "filter"
    script.write_text('#!/bin/sh\nexec /usr/sbin/sendmail -G -i "$@"\n')
    script.chmod(0o755)
    return {"master_cf": f"scan unix - n n - - pipe user=nobody argv={script} -f $sender -- $recipient\n"}


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ("-o receive_override_options=no_header_body_checks,no_milters", ""),
        ("-o receive_override_options=no_milters", ""),
        ("-o smtpd_milters=", ""),
        ("-o smtpd_milters= -o cleanup_service_name=after", "after unix n - y - 0 cleanup"),
        ("", ""),
    ],
)
def test_mail_reinjected_by_smtp_keeps_our_headers(make_service, make_postfix, options, extra):
    service = make_service().start()
    postfix = make_postfix(**smtp_filter(options, extra))
    attach(service, postfix)

    delivered = postfix.deliver(simple(GTUBE, *FORGED))

    assert "back.example.org" in delivered["Received"]
    assert delivered.get_all("X-Spam-Verdict") == ["spam"]
    assert len(delivered.get_all("X-Spam-Probability")) == 1
    service.command("check", env=postfix.environment)


def test_mail_reinjected_by_sendmail_keeps_our_headers(make_service, make_postfix, workdir):
    service = make_service().start()
    postfix = make_postfix(**pipe_filter(workdir))
    postfix.command("postconf", "-P", f"127.0.0.1:{postfix.port}/inet/content_filter=scan:")
    attach(service, postfix)

    with postfix.as_default_instance():
        delivered = postfix.deliver(simple(GTUBE, *FORGED))
        assert "from userid" in delivered["Received"]
        assert delivered.get_all("X-Spam-Verdict") == ["spam"]
        service.stop()
        assert spam_headers(postfix.deliver(simple("Hello.", *FORGED))) == []


def test_applying_the_lines_again_changes_nothing(make_service, make_postfix):
    service = make_service()
    own = {
        "smtpd_milters": "unix:a, { inet:127.0.0.1:9, default_action=accept }",
        "header_checks": "static:OK",
    }
    postfix = make_postfix(**own, **smtp_filter("-o smtpd_milters="))
    attach(service, postfix)
    before = postfix.command("postconf", "-n") + postfix.command("postconf", "-M")

    attach(service, postfix)

    assert postfix.command("postconf", "-n") + postfix.command("postconf", "-M") == before
    assert f"smtpd_milters = {own['smtpd_milters']}, {{ {service.address}," in before


def test_a_unix_socket_in_the_chroot(make_service, make_postfix):
    postfix = make_postfix()
    folder = postfix.queue / "bayesmilter"
    subprocess.run(["install", "-d", "-g", "postfix", "-m", "2750", folder], check=True)
    service = make_service(milter={"listen": f"unix:{folder}/milter.sock"}).start()
    attach(service, postfix)

    assert postfix.deliver(simple(GTUBE))["X-Spam-Verdict"] == "spam"
    service.command("check", env=postfix.environment)


def test_the_manual_shows_the_real_lines():
    manual = (Path(__file__).parents[2] / "docs/mail-servers.md").read_text()

    for line in postfix_lines(Config()) + sendmail_lines(Config()):
        assert f"    {line}\n" in manual
