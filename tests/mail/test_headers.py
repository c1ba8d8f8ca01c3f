import pytest

from bayesmilter.mail.addresses import all_addresses, display_name, first_address
from bayesmilter.mail.dates import parse_moment
from bayesmilter.mail.domains import envelope_address
from bayesmilter.mail.received import Client, first_untrusted_hop, parse_client
from bayesmilter.mail.site import Site


@pytest.mark.parametrize(
    ("value", "address", "name"),
    [
        ("Desk <Desk@Example.NET>", "desk@example.net", "Desk"),
        ('"help@bank.example" <x@example.net>', "x@example.net", "help@bank.example"),
        ("help@bank.example <x@example.net>", "x@example.net", "help@bank.example"),
        ('"<help@bank.example>" <x@example.net>', "x@example.net", "<help@bank.example>"),
        ("x@example.net (Front desk)", "x@example.net", "Front desk"),
        ("=?utf-8?q?a@b.example?= <x@example.net>", "x@example.net", "a@b.example"),
        ("büro <büro@bücher.example>", "büro@xn--bcher-kva.example", "büro"),
        ("nobody", "", "nobody"),
    ],
)
def test_an_originator(value, address, name):
    assert (first_address(value.encode()), display_name(value.encode())) == (address, name)


def test_groups_are_flattened():
    value = b'team: a@example.net, "B, b" <b@example.net>;, (c) c@example.net, nobody:;'
    assert all_addresses(value) == ["a@example.net", "b@example.net", "c@example.net"]


@pytest.mark.parametrize(
    ("raw", "address"),
    [
        (b"<>", ""),
        (b" <A@Example.net>", "a@example.net"),
        (b"<@relay.example:a@example.net>", "a@example.net"),
    ],
)
def test_envelope_addresses(raw, address):
    assert envelope_address(raw) == address


@pytest.mark.parametrize(
    "value",
    [
        b"Mon, 2 Mar 2026 10:30:00 +0100",
        b"2 Mar 26 09:30 GMT",
        b" Mon,\n 2 Mar 2026 04:30:00 EST (x)",
        b"Mon, 02 Mar 2026 09:30:00 -0000",
    ],
)
def test_dates(value):
    assert parse_moment(value).timestamp == 1772443800


@pytest.mark.parametrize(
    "value", [b"", b"soon", b"31 Feb 2026 10:00 +0000", b"2 Mar 2026 25:00 +0000", b"\xff"]
)
def test_impossible_dates(value):
    assert parse_moment(value) is None


@pytest.mark.parametrize(
    ("value", "client"),
    [
        (b" from h (MX.example.net [192.0.2.1])\n\tby x", ("192.0.2.1", "mx.example.net", "h")),
        (b"from h (unknown [IPv6:2001:DB8:0::1]) by x", ("2001:db8::1", "", "h")),
        (b"from [127.0.0.1] (unknown [192.0.2.1]) by x", ("192.0.2.1", "", "[127.0.0.1]")),
        (b"from h (u@n.example [192.0.2.1] (may be forged)) by x", ("192.0.2.1", "", "h")),
        (b"from h ([192.0.2.1]) by x", ("192.0.2.1", "", "h")),
        (b"from h (n.example. [192.0.2.1]) by x", ("192.0.2.1", "n.example", "h")),
        (b"from h (192.0.2.1) by x", ("192.0.2.1", "", "h")),
        (b"from [192.0.2.1] (helo=[127.0.0.1]) by x", ("192.0.2.1", "", "[127.0.0.1]")),
        (
            b"from n.example ([192.0.2.1]:4567 helo=h) by x with esmtp (Exim 4.96)",
            ("192.0.2.1", "n.example", "h"),
        ),
        (
            b"from n.example ([192.0.2.1])\n\tby x with esmtps (Exim 4.96)",
            ("192.0.2.1", "n.example", "n.example"),
        ),
        (b"from [192.0.2.1] (port=45 helo=h ident=u) by x with esmtp (Exim 4.96)", ("192.0.2.1", "", "h")),
        (b'from h ([192.0.2.1]) by x (8.17) with ESMTP id 1 for <"(Exim"@x>', ("192.0.2.1", "", "h")),
        (b"from [127.0.0.1] (<unknown> [192.0.2.1]) by x (OpenSMTPD)", ("192.0.2.1", "", "[127.0.0.1]")),
        (b"from h (ptr.example [192.0.2.1]) by x (OpenSMTPD) with ESMTP", ("192.0.2.1", "", "h")),
        (b"from unknown (HELO h) (192.0.2.1) by x with SMTP", ("192.0.2.1", "", "unknown")),
    ],
)
def test_received_dialects(value, client):
    assert parse_client(value) == Client(*client)


def test_the_walk_stops_at_the_first_untrusted_hop():
    values = [
        b"from mx ([203.0.113.9]) by store with LMTP id 1",
        b"from localhost (localhost [127.0.0.1]) by mx",
        b"from backup (backup.example.org [198.51.100.2]) by mx",
        b"from h (unknown [192.0.2.1]) by backup; Mon, 2 Mar 2026 09:30:00 +0000",
        b"from forged (bank.example [192.0.2.200]) by h",
    ]
    hop = first_untrusted_hop(values, Site(trusted_relays=("198.51.100.0/24",)))
    assert (hop.client.address, hop.arrival) == ("192.0.2.1", 1772443800)
    assert first_untrusted_hop(values, Site()).client.address == "198.51.100.2"


@pytest.mark.parametrize(
    ("line", "address"),
    [
        (
            b'from h (unknown [192.0.2.1]) by mx (Postfix) with ESMTP id 1 for <" with LMTP"@example.org>',
            "192.0.2.1",
        ),
        (
            b'from [192.0.2.1] (helo=h) by mx with esmtp (Exim 4.96) (envelope-from <"with LMTP"@a>)',
            "192.0.2.1",
        ),
        (b'from h (unknown [192.0.2.1]) by mx id 1 for <"by a with LMTP"@example.org>', "192.0.2.1"),
        (b"from [127.0.0.1] (something new: 192.0.2.1) by mx with ESMTP", None),
        (b"from somebody by mx with ESMTP", None),
        (b"from h (unknown [999.0.2.1]) by mx", None),
    ],
)
def test_a_client_cannot_get_its_hop_skipped(line, address):
    client = first_untrusted_hop([line, b"from forged (bank.example [192.0.2.200]) by h"], Site()).client
    assert (client and client.address) == address


@pytest.mark.parametrize(
    "line",
    [
        b"by mx (Postfix, from userid 1000) id 1",
        b"(from user@localhost) by mx (8.17) id 1",
        b"from mx.example.org by mx with LMTP id a",
        b"from user by mx with local (Exim 4.96)",
        b"from user by mx with local-bsmtp (Exim 4.96)",
        b"from pop.example.net [198.51.100.1]\n\tby mx with POP3 (fetchmail-6.4)",
        b"from localhost (mx [local]) by mx (OpenSMTPD) with ESMTPA id 1",
    ],
)
def test_a_hand_over_within_the_site_is_passed(line):
    assert (
        first_untrusted_hop([line, b"from h (unknown [192.0.2.1]) by mx"], Site()).client.address
        == "192.0.2.1"
    )
