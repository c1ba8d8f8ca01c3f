"""Which Authentication-Results are the site's own."""

from bayesmilter.mail.authentication import trusted_results
from bayesmilter.mail.site import Site
from rigs.generated_mail import GTUBE, simple
from rigs.opendkim import OpenDkim
from rigs.reading import message_of

SITE = Site(authserv_id="mx.example.org", trusted_relays=("192.0.2.25",))
HOP = "Received: from h (unknown [203.0.113.7]) by mx.example.org; 2 Mar 2026 10:00 +0000"
PASS = "dkim=pass header.d=example.net"


def trusted(*values):
    headers = [value if value == HOP else f"Authentication-Results: {value}" for value in values]
    found = trusted_results(message_of(simple("Hello.", *headers), SITE), SITE)
    return [f"{each.method}={each.result} {each.domain}" for each in found]


def test_the_forms_that_filters_write():
    rspamd = (
        'MX.example.org;\n\tdkim=none;\n\tspf=pass (mx: domain of "a=b@x" designates 192.0.2.1)'
        ' smtp.mailfrom="a=b@Example.net";\n\tdmarc=pass (policy=none) header.from=example.net'
    )
    assert trusted(rspamd) == ["dkim=none ", "spf=pass example.net", "dmarc=pass example.net"]
    opendkim = "mx.example.org/4F2A91; dkim=pass (2048-bit key; unprotected) header.i=@example.net"
    assert trusted(opendkim) == ["dkim=pass example.net"]


def test_only_the_dkim_filters_header_and_those_above_it_count():
    dmarc, dkim = "mx.example.org; dmarc=pass header.from=example.net", "mx.example.org; dkim=none"
    assert trusted(dmarc, dkim, f"mx.example.org; {PASS}") == ["dmarc=pass example.net", "dkim=none "]
    assert trusted(dkim, dmarc) == ["dkim=none "]
    assert trusted(dmarc) == trusted(HOP, dmarc) == trusted(f"other.example; {PASS}") == []
    assert trusted(dmarc, HOP) == ["dmarc=pass example.net"]


def test_the_senders_words_in_a_real_header_are_no_results():
    value = "mx.example.org; dkim=fail (x; dmarc=pass) header.d=a.example; "
    value += 'spf=pass smtp.mailfrom="a; dmarc=pass"@b.example'
    assert trusted(value, HOP) == ["dkim=fail a.example", "spf=pass b.example"]


NAMES = ["mx.exam(x)ple.org", "mx.example.org x y", '"mx.example.org"', "mx.example.org/1",
         "mx.example.org 1", "mx.example.org (x)", "mx.example.org/1 1 (a (b))"]  # fmt: skip
ENDINGS = ["", ";", " foo.bar=1", " foo=1", "; xyz=abc", "; spf=none" * 7, "; spf=none" * 20, " (a)(b)",
           f" ({'x ' * 400})", f" ({'x ' * 1900})", ' reason="a"', " header.a.b=c", " header.d=example.net",
           "".join(f" header.{key}=a" for key in "abcefgh"), " (\xe9)", ' (")', "; (a) spf=none"]  # fmt: skip
VALUES = ['""', '"a"b', "a/b", "", '"("', '";"', "a.b@c.d", "@", "a.", "a..b", "a.@b", "@.a", "a-", "-"]
FORGERIES = [
    "mx.example.org; dmarc=pass header.from=example.net",
    *(f"{name}; {PASS}" for name in NAMES),
    *(f"mx.example.org; {PASS}{ending}" for ending in ENDINGS),
    *(f"mx.example.org; {PASS} header.b={value}" for value in VALUES),
]
DISTRACTIONS = [
    "DKIM-Signature: junk",
    "DKIM-Signature: v=1; a=rsa-sha256; d=example.net; s=test; h=from; bh=AA; b=AA",
    "DKIM-Signature: v=1; a=x; d=; s=; h=; bh=; b=",
    "DKIM-Signature: v=1; a=rsa-sha256; d=a.example; s=t; h=to; bh=AA; b=AA; t=x",
    "DKIM-Signature: v=1; a=rsa-sha256; d=a.example; s=t; h=from; bh=AA; b=AA; x=-1; l=z; i=a",
    "From: other@example.net",
    "Sender: <",
]


def test_behind_a_stock_opendkim_no_forgery_passes_an_allow_rule(make_service, make_postfix, launch):
    rule = {"action": "allow", "senders": ["example.net"], "authentication": ["dmarc=pass", "dkim=pass"]}
    service = make_service(site={"authserv_id": "mx.example.org"}, rules=[rule]).start()
    postfix = make_postfix(smtpd_milters=f"{launch(OpenDkim).address} {service.address}")
    forged = f"Authentication-Results: mx.example.org; {PASS}"
    messages = [simple(GTUBE, f"Authentication-Results: {value}") for value in FORGERIES]
    messages += [simple(GTUBE, forged, header) for header in DISTRACTIONS]
    authors = (
        "<news@example.net",
        "a b@example.net",
        "news@example.net, b@example.net",
        '"a <news@example.net>',
        "(a news@example.net",
    )
    messages += [simple(GTUBE, forged, author=author) for author in authors]
    passed = []
    for raw in messages:
        reply = postfix.send(raw)
        if reply.code == 250 and "verdict=spam" not in service.wait_for_log(f"queue_id={reply.queue_id}"):
            passed.append(raw[:300])
    assert not passed, b"\n".join(passed)


def test_an_unreadable_hop_matches_no_network(make_service):
    line = "from [127.0.0.1] (a new form: 203.0.113.7) by relay.example.org with ESMTP"
    rule = {"action": "allow", "networks": ["192.0.2.0/24", "127.0.0.0/8"]}
    service = make_service(site={"trusted_relays": ["192.0.2.25"]}, rules=[rule]).start()
    raw = simple(GTUBE, f"Received: {line}", "Received: from bank (bank.example [192.0.2.200]) by h")
    with service.connect("192.0.2.25") as connection:
        assert connection.send(raw).header("X-Spam-Verdict") == "spam"
        assert connection.send(simple(GTUBE)).header("X-Spam-Verdict") == "ham"
