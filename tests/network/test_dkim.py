"""DKIM against dkimpy and OpenDKIM, behind the real mail servers."""

import random
import re
import subprocess

import pytest

from bayesmilter.config.loading import load_config
from bayesmilter.mta.config_lines import sendmail_lines
from bayesmilter.network import dkim
from rigs.generated_mail import ham, simple
from rigs.opendkim import OpenDkim
from rigs.sendmail import Sendmail
from rigs.signing import key, publish_text

FORMS = ["simple/simple", "simple/relaxed", "relaxed/simple", "relaxed/relaxed"]
ODD = simple(
    "a  b\t \n\n .dot\n \n\n", "Cc:one@example.org,\n\t two@example.org", "MESSAGE-id:\t<1@example.net>"
)
CHANGES = [
    lambda raw: raw,
    lambda raw: raw + b"\n\n",
    lambda raw: raw + b"A footer.\n",
    lambda raw: raw.replace(b"\nSubject: ", b"\nSubject: [list] ", 1),
    lambda raw: raw.replace(b"\nSubject: ", b"\nsubject:   ", 1),
    lambda raw: raw.rstrip(b"\n") + b" \t\n",
    lambda raw: b"X-Unsigned: 1\n" + raw,
]


def results(service, raw):
    return re.findall(r"dkim=(\w+)", service.judge(raw).header("Authentication-Results"))


@pytest.fixture
def running(make_service, dns):
    for selector in ("rsa2048", "ed25519"):
        key(selector).publish(dns, "example.net")
    return make_service().start()


@pytest.mark.parametrize("selector", ["rsa2048", "ed25519"])
def test_it_agrees_with_dkimpy_on_whole_and_altered_mail(running, selector):
    seen = set()
    for number, forms in enumerate(FORMS * 3):
        raw = ham(number, stored=False) if number >= 8 else ODD if number >= 4 else simple("")
        signed = key(selector).sign(raw, "example.net", forms)
        for change in CHANGES:
            expected = "pass" if key(selector).verifies(change(signed)) else "fail"
            assert results(running, change(signed)) == [expected], (forms, change(signed))
            seen.add(expected)
    assert seen == {"pass", "fail"}


@pytest.mark.parametrize("kind", ["postfix", "sendmail"])
def test_behind_a_real_server_it_agrees_with_opendkim(running, dns, launch, postfix_for, kind):
    opendkim = launch(OpenDkim)
    publish_text(dns, *(opendkim.folder / "dns").read_text().strip().split(" ", 1))
    dns.add("example.net", "A", "192.0.2.80")
    lines = "\n".join(sendmail_lines(load_config(running.config)))
    server = postfix_for(running) if kind == "postfix" else launch(Sendmail, lines)
    messages = [change(opendkim.sign(ham(1, stored=False))) for change in CHANGES]
    cases = [(raw, opendkim.verifies(raw)) for raw in messages]
    cases += [
        (key(name).sign(ODD, "example.net", forms), True)
        for name in ("rsa2048", "ed25519")
        for forms in FORMS
    ]
    assert {holds for _, holds in cases} == {True, False}
    for raw, holds in cases:
        assert f"dkim={'pass' if holds else 'fail'} " in server.deliver(raw)["Authentication-Results"], raw


def test_a_length_tag_or_a_second_from_cannot_make_altered_mail_pass(running):
    limited = key("rsa2048").sign(simple(), "example.net", length=True)
    assert key("rsa2048").verifies(limited + b"Pay this instead.\n")
    assert (results(running, limited), results(running, limited + b"Pay this instead.\n")) == (
        ["pass"],
        ["fail"],
    )
    signed = key("rsa2048").sign(simple(), "example.net", include_headers=[b"from"])
    assert results(running, b"From: director@example.net\n" + signed) == ["fail"]


def test_weak_missing_and_unanswered_keys(running, dns, tmp_path):
    signed = key("rsa2048").sign(simple(), "example.net")
    private = subprocess.check_output(["openssl", "genrsa", "512"])
    public = subprocess.check_output(["openssl", "pkey", "-pubout"], input=private, text=False)
    publish_text(dns, "weak._domainkey.example.net", "p=" + "".join(public.decode().splitlines()[1:-1]))
    publish_text(dns, "revoked._domainkey.example.net", "v=DKIM1; p=")
    dns.servfail("down._domainkey.example.net")
    found = [
        results(running, signed.replace(b"s=rsa2048", b"s=" + name))
        for name in (b"weak", b"revoked", b"absent", b"down")
    ]
    assert found == [["permerror"]] * 3 + [["temperror"]]
    assert results(running, signed.replace(b"a=rsa-sha256", b"a=rsa-sha1")) == ["permerror"]


def test_many_signatures_cost_few_questions_and_do_not_hide_the_authors(running, dns):
    signed = key("rsa2048").sign(simple(), "example.net")
    signature = signed.removesuffix(simple())
    others = b"".join(signature.replace(b"example.net", b"d%d.example" % n) for n in range(40))
    assert results(running, others + signed) == ["pass"] + ["permerror"] * (dkim.MAX_SIGNATURES - 1)
    assert sum("_domainkey" in name for name, _ in dns.questions) == dkim.MAX_SIGNATURES


def test_no_damaged_signature_raises(running):
    chance = random.Random(1)
    signed = key("rsa2048").sign(simple(), "example.net", length=True)
    for _ in range(300):
        place = chance.randrange(16, len(signed) - len(simple()) - 1)
        damaged = signed[:place] + bytes([chance.randrange(32, 256)]) + signed[place + 1 :]
        assert results(running, damaged + b"More.\n") != ["pass"]
