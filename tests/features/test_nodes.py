from hashlib import sha256

import pytest

from bayesmilter.mail.site import Site
from bayesmilter.network.reverse_dns import NameCheck
from rigs.reading import evidence_of, html, labels_of, message_of, multipart

DELIVERED = """Return-Path: <bounce@mail.example.net>
Delivered-To: user@example.org
Received: from out.example.net (out.example.net [192.0.2.1]) by mx; Fri, 3 Jul 2026 09:30:05 +0000
From: Front Desk <desk@example.net>
Reply-To: other@example.com
To: list@example.net
Cc: a@example.com, b@example.com, c@example.com
Date: Sat, 4 Jul 2026 02:30:00 +0200
Subject: Opening hours

We open at nine.
"""


def test_every_node_has_its_evidence():
    assert labels_of(DELIVERED) >= {
        "hour of the day: 2",
        "weekday, from Monday as 0: 5",
        "Date is after arrival: yes",
        "hours between Date and arrival: about 15",
        "sender: from desk@example.net",
        "sender: Front Desk",
        "envelope sender's domain is not From's: no",
        "Reply-To's domain is not From's: yes",
        "route: client 192.0.2.1",
        "route: network 192.0.2.0/24",
        "client has a confirmed name: yes",
        "sender's network: example.net from 192.0.2.0/24",
        "client's name is in the sender's domain: yes",
        "addresses in Cc: about 3",
        "recipient: cc domain example.com",
        "blind copy: yes",
        "subject: opening hours",
        "text: at nine",
    }


def test_what_training_sets_hold_does_not_drift():
    """The identity must never change. The evidence may, with a new EXTRACTOR_VERSION and starter model."""
    assert message_of(DELIVERED).identity.hex() == "a9b0eec121088363f5fced7e6d7310b1"
    assert sha256(evidence_of(DELIVERED).features.tobytes()).hexdigest()[:16] == "cfb5f3fad1632001"


@pytest.mark.parametrize(
    ("old", "new", "label"),
    [
        ("To: list@example.net", "To: User <USER@example.org>", "blind copy: no"),
        ("<bounce@mail.example.net>", "<>", "null sender: yes"),
        ("Date: Sat, 4 Jul", "Date: Sat, 44 Jul", "invalid Date: yes"),
        ("Date:", "X-Date:", "no Date: yes"),
        ("Sat, 4 Jul", "Fri, 25 Dec", "sent on a holiday: yes"),
        ("[192.0.2.1]", "[IPv6:2001:db8:1:2::9]", "route: network 2001:0db8:0001::/48"),
        ("Front Desk", '"help@bank.com"', "display name shows another domain: yes"),
        ("Front Desk", "Example.net desk", "display name shows another domain: no"),
        ("Front Desk", "front.desk", "display name shows another domain: no"),
        ("desk@example.net", "desk@exаmple.net", "look-alike domain in From: yes"),
    ],
)
def test_a_change_shows_in_its_fact(old, new, label):
    assert label in labels_of(DELIVERED.replace(old, new))


def test_holidays_are_the_sites_own():
    assert "sent on a holiday: no" in labels_of(DELIVERED)
    assert "sent on a holiday: yes" in labels_of(DELIVERED, Site(country="US"))


def test_the_absolute_date_is_no_evidence():
    assert evidence_of(DELIVERED.replace("2026", "2020")) == evidence_of(DELIVERED)  # the same weekdays


def test_headers_from_delivery_and_filters_are_no_evidence():
    added = "X-Spam-Verdict: spam\nX-Spam-Flag: YES\nX-Gmail-Labels: Spam\nStatus: RO\nBcc: a@example.net\n"
    assert evidence_of(added + DELIVERED) == evidence_of(DELIVERED)


def test_no_answer_about_the_clients_name_is_not_a_missing_name():
    nameless = DELIVERED.replace("(out.example.net", "(unknown")
    label = "client has a confirmed name: no"
    assert label in labels_of(nameless, results={"client_name": NameCheck.NO_NAME})
    assert label not in labels_of(nameless, results={})


def test_authentication_counts_only_from_the_configured_server():
    raw = "Authentication-Results: mx.example.org; dmarc=fail header.from=example.net\n" + DELIVERED
    assert "DMARC failed: yes" in labels_of(raw, Site(authserv_id="mx.example.org"))
    assert evidence_of(raw) == evidence_of(DELIVERED)


@pytest.mark.parametrize(
    ("target", "text", "label"),
    [
        ("https://example.net/", "https://www.example.com/login", "link text shows another domain: yes"),
        ("https://click.example.com/1", "www.example.com", "link text shows another domain: no"),
        ("https://example.net/", "see report.docx", "link text shows another domain: no"),
        ("https://example.com@example.net/", "in", "link to a bare address or with a user name: yes"),
        ("http://0xc0.0.2.1/", "in", "link to a bare address or with a user name: yes"),
        ("https://ехаmple.com/", "in", "link to a look-alike domain: yes"),
        ("https://examp1es.com/", "in", "link to a look-alike domain: yes"),
        ("https://example.com.secure-login.example/", "in", "link to a look-alike domain: yes"),
        ("https://bücher.example/", "in", "link to a look-alike domain: no"),
        ("https://shop.example.com.au/", "in", "link to a look-alike domain: no"),
        ("https://xn--bcher-kva.example/", "in", "link to a punycode domain: yes"),
    ],
)
def test_links(target, text, label):
    assert label in labels_of(html(f'<a href="{target}">{text}</a>'))


@pytest.mark.parametrize(("name", "answer"), [("scan.pdf.EXE", "yes"), ("scan.pdf", "no")])
def test_attachment_types(name, answer):
    raw = multipart(f'Content-Type: application/octet-stream; name="{name}"\n\nMZ')
    assert f"attachment that can run code: {answer}" in labels_of(raw)


def test_a_preheader_is_not_much_hidden_text():
    assert "much hidden text: no" in labels_of(html("<p hidden>This week's news</p>Hello"))
    assert "much hidden text: yes" in labels_of(html(f"<p hidden>{'word ' * 100}</p>Hello"))


def test_a_subjects_first_word_is_the_subjects():
    labels = labels_of("From: a@example.net\nSubject: Re: hours\n\nHello.")
    assert ("subject: re" in labels, "sender: re" in labels) == (True, False)
