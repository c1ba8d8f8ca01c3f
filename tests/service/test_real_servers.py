"""Sendmail, and Postfix as sites really run it."""

import email
import re

from bayesmilter.config.loading import load_config
from bayesmilter.mta.config_lines import sendmail_lines
from rigs.generated_mail import GTUBE, ham, simple
from rigs.opendkim import OpenDkim
from rigs.sendmail import Sendmail
from rigs.waiting import free_port, wait_until

FORGERIES = ("X-Spam-Verdict: ham", "x-spam-probability: 0", "X-SPAM-VERDICT: ham", "X-Spam-Verdict: ham")


def test_sendmail_tags_rejects_holds_and_deletes_forgeries(make_trained_service, launch, dns, workdir):
    dns.add_host("mx.example.net", "203.0.113.7")
    dns.add("example.net", "A", "192.0.2.80")
    service = make_trained_service(
        milter={"listen": f"unix:{workdir}/milter.sock"},
        thresholds={"reject": 0.999},
        rules=[{"action": "hold", "recipients": ["sales@example.org"]}],
    ).start()
    sendmail = launch(Sendmail, "\n".join(sendmail_lines(load_config(service.config))))
    copy = sendmail.deliver(simple(GTUBE, *FORGERIES), "a@example.net", ["abuse@example.org"])
    assert (copy.get_all("X-Spam-Verdict"), copy.get_all("X-Spam-Probability")) == (["spam"], ["1.000000"])
    assert "client=203.0.113.7 " in service.wait_for_log("sender_domain=own_name")
    assert sendmail.deliver(ham(5000, stored=False))["X-Spam-Verdict"] == "ham"
    assert service.metric("bayesmilter_dns_questions_total", outcome="answer") == 1  # the name was Sendmail's
    refusal = sendmail.send(simple(GTUBE))
    assert refusal.code == 550
    assert "action=reject" in service.wait_for_log(f"reference={refusal.text.split()[-1]}")
    held = sendmail.send(simple(), "a@example.net", ["sales@example.org"])
    assert "action=hold" in service.wait_for_log(f"queue_id={held.queue_id}")
    wait_until(lambda: held.queue_id in sendmail.command("-bp", "-qQ"))
    assert len(sendmail.delivered()) == 2


def test_a_unix_socket_in_postfixs_chroot(make_service, make_postfix):
    postfix = make_postfix(smtpd_milters="unix:/bayesmilter/milter.sock")
    (postfix.queue / "bayesmilter").mkdir()
    listen = f"unix:{postfix.queue}/bayesmilter/milter.sock"
    make_service(milter={"listen": listen, "socket_group": "postfix"}).start()
    assert postfix.deliver(simple(GTUBE))["X-Spam-Verdict"] == "spam"


def test_local_submissions_are_tagged_and_never_bounced(service, make_postfix):
    postfix = make_postfix(non_smtpd_milters=service.address)
    postfix.command("sendmail", "-f", "cron@example.org", "user@example.org", stdin=simple(GTUBE, *FORGERIES))
    [path] = postfix.delivered(1)
    copy = email.message_from_bytes(path.read_bytes())
    assert (copy["Return-Path"], copy.get_all("X-Spam-Verdict")) == ("<cron@example.org>", ["spam"])


def test_ipv6_for_the_client_and_for_our_socket(make_trained_service, postfix_for, dns):
    dns.add("example.net", "AAAA", "2001:db8::25")
    listen = f"inet:[::1]:{free_port()}"
    service = make_trained_service(milter={"listen": listen}, thresholds={"reject": 0.999}).start()
    postfix = postfix_for(service)
    assert postfix.send(simple(GTUBE), ip="2001:DB8:0::25", host=None).code == 550
    assert "client=2001:db8::25 " in service.wait_for_log("sender_domain=own_server")
    assert postfix.deliver(simple(GTUBE), ip="::1")["X-Spam-Verdict"] == "spam"


def test_after_opendkim_only_our_headers_are_added_and_its_results_count(
    make_trained_service, make_postfix, launch
):
    opendkim = launch(OpenDkim)
    rule = {"action": "allow", "senders": ["example.net"], "authentication": ["dkim=pass"]}
    service = make_trained_service(site={"authserv_id": "mx.example.org"}, rules=[rule]).start()
    postfix = make_postfix(smtpd_milters=f"{opendkim.address} {service.address}")
    unsigned = simple(GTUBE, "Date: Mon, 2 Mar 2026 10:00:00 +0000", "X-Folded:  a\n\tb ")
    signed = opendkim.sign(unsigned)
    assert postfix.deliver(signed)["X-Spam-Verdict"] == "ham"
    delivered = postfix.delivered()[0].read_bytes()
    assert opendkim.verifies(delivered)
    assert re.sub(rb"X-Spam-Probability: .*\nX-Spam-Verdict: ham\n", b"", delivered).endswith(signed)
    forged = b"Authentication-Results: mx.example.org; dkim=pass header.d=example.net\n" + unsigned
    assert postfix.deliver(forged)["X-Spam-Verdict"] == "spam"
