"""SPF and DMARC through the service, and the header that records them."""

import json
import re

import pytest

from rigs.generated_mail import GTUBE, simple
from rigs.signing import key, publish_text

HOP = "Received: from h (unknown [203.0.113.7]) by mx.example.org; 2 Mar 2026 10:00 +0000"


@pytest.fixture
def running(make_service):
    return make_service().start()


def result(service, method, author="a@example.net", sender="a@example.net"):
    header = service.judge(simple(author=author), sender).header("Authentication-Results")
    return (
        re.search(rf"{method}=(\w+)( policy.dmarc=\w+)?", header).expand(r"\1\2").replace("policy.dmarc=", "")
    )


def test_spf_results(running, dns):
    records = {
        "ip4:203.0.113.0/24 -all": "pass",
        "a:host.example -all": "pass",
        "mx:host.example -all": "pass",
        "include:inner.example -all": "pass",
        "redirect=inner.example": "pass",
        "exists:%{ir}.%{l}.host.example -all": "pass",
        "ip4:192.0.2.1 -all": "fail",
        "~all": "softfail",
        "ip6:2001:db8::/32": "neutral",
        "ip4:203.0.113.7 nonsense": "permerror",
        "include:loop.example": "permerror",
        "a:x1.example a:x2.example a:x3.example +all": "permerror",
        "include:down.example -all": "temperror",
    }
    for name in ("host.example", "7.113.0.203.a.host.example"):
        dns.add(name, "A", "203.0.113.7")
    dns.add("host.example", "MX", "10 host.example.")
    publish_text(dns, "inner.example", "v=spf1 ip4:203.0.113.7")
    publish_text(dns, "loop.example", "v=spf1 include:loop.example")
    dns.servfail("down.example")
    for number, (record, expected) in enumerate(records.items()):
        publish_text(dns, f"d{number}.example", f"v=spf1 {record}")
        assert result(running, "spf", sender=f"a@d{number}.example") == expected, record
    assert result(running, "spf") == "none"


def test_dmarcs_tree_walk_and_alignment(running, dns):
    for name in ("mail.example.net", "mail.strict.example", "other.example"):
        publish_text(dns, name, "v=spf1 +all")
    dns.add("real.example.net", "A", "192.0.2.1")
    publish_text(dns, "_dmarc.example.net", "v=DMARC1; p=reject; sp=none; np=quarantine")
    publish_text(dns, "_dmarc.strict.example", "v=DMARC1; p=reject; aspf=s")
    publish_text(dns, "_dmarc.testing.example", "v=DMARC1; p=reject; t=y")
    dns.servfail("_dmarc.down.example")
    for author, sender, expected in [
        ("example.net", "mail.example.net", "pass reject"),
        ("example.net", "other.example", "fail reject"),
        ("real.example.net", "other.example", "fail none"),
        ("absent.example.net", "other.example", "fail quarantine"),
        ("strict.example", "mail.strict.example", "fail reject"),
        ("testing.example", "other.example", "fail quarantine"),
        ("other.example", "other.example", "none"),
        ("down.example", "other.example", "temperror"),
        ("a.b.c.d.e.f.g.h.i.j.k.example.net", "mail.example.net", "pass quarantine"),
    ]:
        assert result(running, "dmarc", f"a@{author}", f"a@{sender}") == expected, author
    assert not any(name.startswith("_dmarc.b.") for name, _ in dns.questions)


def test_results_serve_rules_and_show_everywhere(make_service, postfix_for, dns, find):
    rule = {"action": "allow", "senders": ["example.net"], "authentication": ["dmarc=pass"]}
    service = make_service(rules=[rule]).start()
    postfix = postfix_for(service)
    publish_text(dns, "_dmarc.example.net", "v=DMARC1; p=none")
    forged = [f"Authentication-Results: {name}; dmarc=pass header.from=example.net" for name in
              ("bayesmilter", '"BayesMilter" (x)', "other.example")]  # fmt: skip
    copy = postfix.deliver(simple(GTUBE, *forged))
    ours, others = copy.get_all("Authentication-Results")
    assert (copy["X-Spam-Verdict"], "dmarc=fail" in ours, others[:5]) == ("spam", True, "other")
    signed = (
        key("rsa2048")
        .publish(dns, "example.net")
        .sign(simple(GTUBE, "Message-ID: <signed@example.net>"), "example.net")
    )
    assert postfix.deliver(signed)["X-Spam-Verdict"] == "ham"
    assert service.wait_for_log("spf=none dkim=pass dmarc=pass")
    assert service.metric("bayesmilter_dmarc_results_total", outcome="pass") == 1
    assert '"dmarc": "pass"' in json.dumps(find(service, "<signed@example.net>"))
    assert "dmarc=pass" in service.command("score", "--explain", postfix.delivered()[-1]).stdout


def test_stored_mail_is_believed_only_above_the_sites_own_hop(make_service):
    header = "Authentication-Results: bayesmilter; dmarc=pass header.from=example.net"
    service = make_service()
    above, below = (
        service.command("score", "--explain", "-", stdin="\n".join([*lines, simple().decode()])).stdout
        for lines in ((header, HOP), (HOP, header))
    )
    assert ("dmarc=pass" in above, "dmarc=pass" in below) == (True, False)


def test_without_dns_nothing_is_asked_or_claimed(make_service, dns):
    service = make_service(dns={"enabled": False}).start()
    outcome = service.judge(key("rsa2048").sign(simple(), "example.net"))
    assert (outcome.header("Authentication-Results"), dns.questions) == (None, [])
