"""Blocklists count only while they answer as RFC 5782 says."""

import pytest

from rigs.generated_mail import simple
from rigs.waiting import wait_until

ZONE = "secret123.zen.dq.spamhaus.net"
LISTS = [{"name": "spamhaus-zen", "key": "secret123"}]


def probability(service, address, raw=None):
    with service.connect(address) as connection:
        return float(connection.send(raw or simple()).header("X-Spam-Probability"))


def test_a_listed_client_or_link_is_evidence(make_service, dns):
    for name in (f"2.0.0.127.{ZONE}", f"9.113.0.203.{ZONE}", "test.bl.example", "bad.example.bl.example"):
        dns.add(name, "A", "127.0.0.2")
    dns.add(f"10.113.0.203.{ZONE}", "A", "127.0.0.99")
    own = {"name": "own", "kind": "domain", "zone": "bl.example", "codes": ["127.0.0.2"]}
    service = make_service(blocklists=[*LISTS, own]).start()
    clean, listed, odd = (probability(service, f"203.0.113.{number}") for number in (8, 9, 10))
    assert listed > 2 * max(clean, odd) or listed > 0.9 > max(clean, odd)
    probability(service, "203.0.113.8", simple("See https://www.bad.example/now"))
    for kind in ("ip", "domain"):
        wait_until(
            lambda kind=kind: service.metric(f"bayesmilter_{kind}_blocklist_total", outcome="listed") == 1
        )
    assert "spamhaus-zen passes its test" in service.command("check", check=False).stdout


@pytest.mark.parametrize(
    "answers",
    [{}, {"2.0.0.127": "127.255.255.254"}, {"2.0.0.127": "127.0.0.2", "1.0.0.127": "127.0.0.2"}],
    ids=["dead", "refusing", "listing the world"],
)
def test_a_failing_list_counts_for_nothing_and_is_reported_without_its_key(make_service, dns, answers):
    for name, code in (answers | {"9.113.0.203": "127.0.0.2"}).items():
        dns.add(f"{name}.{ZONE}", "A", code)
    service = make_service(blocklists=LISTS).start()
    probability(service, "203.0.113.9")
    wait_until(lambda: service.metric("bayesmilter_ip_blocklist_total", outcome="not_listed") == 1)
    wait_until(lambda: service.metric("bayesmilter_blocklists_failing") == 1)
    report = service.command("check", check=False).stdout
    assert "spamhaus-zen counts for nothing" in report
    assert "secret123" not in report + service.log
