"""The main job, behind a real Postfix."""

import email
import re
import time

from rigs.generated_mail import GTUBE, ham, simple, spam
from rigs.prometheus import Prometheus
from rigs.waiting import wait_until

FORGERIES = ("X-Spam-Verdict: ham", "x-spam-verdict : ham", "X-SPAM-PROBABILITY: 0.0", "X-Spam-Verdict: ham")
RELAYED = (
    "Received: from mx.example.net (mx.example.net [198.51.100.9]) by mx2.example.org; 2 Mar 2026 10:00 +0000"
)


def test_mail_is_tagged_and_logged(make_trained_service, postfix_for):
    service = make_trained_service().start()
    postfix = postfix_for(service)
    good = postfix.deliver(ham(5000, stored=False), ip="192.0.2.9")
    reply = postfix.send(spam(5000, stored=False), ip="198.51.100.9", host=None)
    bad = email.message_from_bytes(postfix.delivered(2)[1].read_bytes())
    assert (good["X-Spam-Verdict"], bad["X-Spam-Verdict"]) == ("ham", "spam")
    assert re.fullmatch(r"[01]\.\d{6}", bad["X-Spam-Probability"])
    assert float(good["X-Spam-Probability"]) < 0.3 < 0.9 <= float(bad["X-Spam-Probability"])
    assert "X-Spam-Flag" not in bad
    assert (
        f"queue_id={reply.queue_id} client=198.51.100.9 probability={bad['X-Spam-Probability']} verdict=spam "
        f"action=accept reason=score model={service.status()['model']} "
    ) in service.wait_for_log(reply.queue_id)


def test_the_starter_model_calls_only_gtube_spam_and_rejects_nothing(make_service, postfix_for):
    service = make_service(thresholds={"unsure": 0, "spam": 0, "reject": 0}).start()
    postfix = postfix_for(service)
    assert postfix.deliver(spam(1, stored=False))["X-Spam-Verdict"] == "unsure"
    assert postfix.deliver(simple(GTUBE))["X-Spam-Verdict"] == "spam"
    assert service.metric("bayesmilter_model_starter") == 1
    assert "using model starter" in service.log


def test_a_rejection_carries_a_reference_to_the_log_line(make_trained_service, postfix_for):
    policy = {"reject_reply": "554 5.7.0 We are 99% sure. Quote {reference} to us"}
    service = make_trained_service(thresholds={"reject": 0.999}, policy=policy).start()
    postfix = postfix_for(service)
    reply = postfix.send(simple(GTUBE))
    reference = re.fullmatch(r"5\.7\.0 We are 99% sure\. Quote (\w{12}) to us", reply.text)[1]
    assert reply.code == 554
    assert "verdict=spam action=reject" in service.wait_for_log(f"reference={reference}")
    assert postfix.delivered() == postfix.queued() == []

    service.configure(policy={"dry_run": True})
    service.reload()
    wait_until(lambda: postfix.send(simple(GTUBE)).code == 250)
    assert "verdict=spam" in service.wait_for_log("action=would-reject")


def test_postmaster_abuse_and_loopback_are_never_rejected(postfix):
    for recipients in (["PostMaster@example.org"], ["abuse@example.org"]):
        assert postfix.deliver(simple(GTUBE), "a@example.net", recipients)["X-Spam-Verdict"] == "spam"
    assert postfix.deliver(simple(GTUBE), ip="127.0.0.1", host="localhost")["X-Spam-Verdict"] == "spam"
    assert postfix.send(simple(GTUBE)).code == 550


def test_behind_a_backup_mx_the_client_before_it_is_judged(make_trained_service, postfix_for, dns):
    dns.add("example.net", "A", "198.51.100.9")
    site = {"trusted_relays": ["192.0.2.25"]}
    service = make_trained_service(thresholds={"reject": 0.999}, site=site).start()
    postfix = postfix_for(service)
    assert postfix.deliver(simple(GTUBE, RELAYED), ip="192.0.2.25")["X-Spam-Verdict"] == "spam"
    line = service.wait_for_log("reason=gtube,trusted-relay")
    assert "client=198.51.100.9 " in line and "sender_domain=own_server" in line
    assert postfix.send(simple(GTUBE, RELAYED), ip="192.0.2.26").code == 550
    assert "client=192.0.2.26 " in service.wait_for_log("action=reject")


def test_forged_headers_go_on_every_path_without_header_checks(service, make_postfix):
    postfix = make_postfix(smtpd_milters=service.address)
    others = ("X-Spam-Flag: YES", "X-Spam-Status: No")
    judged = postfix.deliver(simple(GTUBE, *FORGERIES, *others), "a@example.net", ["abuse@example.org"])
    assert judged.get_all("X-Spam-Verdict") == ["spam"]
    assert judged.get_all("X-Spam-Probability") == ["1.000000"]
    assert (judged["X-Spam-Flag"], judged["X-Spam-Status"]) == ("YES", "No")
    skipped = postfix.deliver(simple(GTUBE, *FORGERIES), login="ann")
    assert skipped.get_all("X-Spam-Verdict") == ["skipped"]
    assert "X-Spam-Probability" not in skipped
    assert service.metric("bayesmilter_forged_headers_total") == 8


def test_the_spam_flag_is_ours_once_it_is_switched_on(make_trained_service, postfix_for):
    postfix = postfix_for(make_trained_service(policy={"spam_flag": True}).start())
    assert postfix.deliver(simple(GTUBE, "X-Spam-Flag: NO")).get_all("X-Spam-Flag") == ["YES"]
    assert "X-Spam-Flag" not in postfix.deliver(b"X-Spam-Flag: YES\n" + ham(5000, stored=False))


def test_many_messages_on_one_connection_share_nothing_and_never_stall(service, postfix):
    seconds = []
    with postfix.smtp("192.0.2.9") as session:
        for number in range(15):
            session.mail("<abandoned@example.net>")
            session.rcpt("<postmaster@example.org>")
            session.rset()
            assert session.submit(simple(GTUBE, *FORGERIES)).code == 550
            began = time.monotonic()
            assert session.submit(ham(5000 + number, stored=False)).code == 250
            seconds.append(time.monotonic() - began)
    copies = [email.message_from_bytes(path.read_bytes()) for path in postfix.delivered(15)]
    assert [copy.get_all("X-Spam-Verdict") for copy in copies] == [["ham"]] * 15
    assert min(seconds) < 0.04  # a delayed TCP acknowledgement slows every one


def test_rules_and_holding(make_trained_service, postfix_for):
    rules = [
        {"action": "allow", "senders": ["example.net"], "networks": ["192.0.2.0/24", "::1"]},
        {"action": "hold", "name": "odd", "recipients": ["sales@example.org"]},
        {"action": "reject", "senders": [".bad.example"]},
    ]
    service = make_trained_service(rules=rules, policy={"hold": ["spam"]}).start()
    postfix = postfix_for(service)
    for ip in ("192.0.2.1", "::1"):
        assert postfix.deliver(simple(GTUBE), ip=ip)["X-Spam-Verdict"] == "ham"
    assert postfix.send(simple(author="a@mail.bad.example")).code == 550
    by_model = postfix.send(simple(GTUBE))
    by_rule = postfix.send(ham(5000, stored=False), "a@example.net", ["sales@example.org"])
    wait_until(lambda: len(postfix.queued()) == 2)
    held = {entry["queue_id"]: entry["queue_name"] for entry in postfix.queued()}
    assert held == {by_model.queue_id: "hold", by_rule.queue_id: "hold"}
    assert "action=hold reason=rule:odd" in service.wait_for_log(by_rule.queue_id)
    postfix.command("postsuper", "-H", by_model.queue_id)
    postfix.command("postqueue", "-i", by_model.queue_id)
    assert b"\nX-Spam-Verdict: spam\n" in postfix.delivered(3)[2].read_bytes()


def test_a_real_prometheus_sees_every_worker(make_trained_service, postfix_for, launch):
    service = make_trained_service(milter={"workers": 2}).start()
    prometheus = launch(Prometheus, service.metrics_address)
    postfix = postfix_for(service)
    for _ in range(12):
        postfix.send(simple(GTUBE))
    postfix.send(simple(), login="ann")
    assert prometheus.wait_for("sum(bayesmilter_latency_seconds_count) == 13")
    verdicts = {labels["verdict"]: value for labels, value in prometheus.query("bayesmilter_messages_total")}
    assert verdicts == {"ham": 0, "unsure": 0, "spam": 12, "skipped": 1, "error": 0}
    assert prometheus.query("histogram_quantile(0.5, bayesmilter_probability_bucket) >= 0.9999")
    assert prometheus.query(
        'bayesmilter_model_samples{class="ham"} == 1100 and on() bayesmilter_workers == 2'
    )
    assert prometheus.query(f'bayesmilter_model_info{{model="{service.status()["model"]}"}}')
    assert prometheus.query("bayesmilter_model_age_seconds > 0")
