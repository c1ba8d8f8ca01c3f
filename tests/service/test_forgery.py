"""A company whose training mail has no authentication results meets genuine and forged mail."""

import base64
import shutil

import pytest

from rigs import generated_mail
from rigs.generated_mail import simple
from rigs.service import Service
from rigs.signing import key, publish_text

SUPPLIER, DIRECTOR = "Accounts <accounts@paperworks.example>", "Managing Director <md@example.org>"
INVOICE = (
    "The invoice for the quarter is attached, as discussed in the meeting on Tuesday. Thanks and regards."
)
LIST_ID = "List-Id: <trade.lists.example>"
SUPPLIER_IP, LIST_IP, FOREIGN_IP, NEW_IP = "100.64.1.1", "100.70.1.1", "100.80.1.1", "100.90.1.1"


def mail(author=SUPPLIER, *headers, text=INVOICE):
    return simple(text, *headers, subject="Invoice for the quarter", author=author)


def stored(raw, sender, address):
    hop = f"Received: from h (unknown [{address}]) by mx.example.org; 2 Mar 2026 10:00 +0000"
    return f"Return-Path: <{sender}>\nDelivered-To: user@example.org\n{hop}\n".encode() + raw


@pytest.fixture(scope="module")
def company_state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    ham = [generated_mail.ham(number) for number in range(300)]
    for text in (f"{INVOICE} Number {number}." for number in range(10)):
        ham += [
            stored(mail(text=text), "accounts@paperworks.example", SUPPLIER_IP),
            stored(mail(DIRECTOR, text=text), "md@example.org", "10.0.0.5"),
            stored(mail("member@club.example", LIST_ID, text=text), "bounces@lists.example", LIST_IP),
        ]
    service = Service(folder, "127.0.0.1:53")
    spam = generated_mail.write_mbox(folder / "spam", map(generated_mail.spam, range(200)))
    service.command("train", "--ham", generated_mail.write_mbox(folder / "ham", ham), "--spam", spam)
    return service.state_dir


@pytest.fixture
def company(make_service, company_state, dns):
    for domain, address in [("paperworks", SUPPLIER_IP), ("lists", LIST_IP), ("newlist", NEW_IP)]:
        publish_text(dns, f"{domain}.example", f"v=spf1 ip4:{address} -all")
    publish_text(dns, "_dmarc.paperworks.example", "v=DMARC1; p=reject")
    service = make_service()
    shutil.copytree(company_state, service.state_dir)
    return service.start()


@pytest.fixture
def verdict(company, postfix_for):
    postfix = postfix_for(company)

    def verdict(raw, sender="accounts@paperworks.example", ip=FOREIGN_IP):
        return postfix.deliver(raw, sender, ip=ip, host=None)["X-Spam-Verdict"]

    verdict.last_file = lambda: postfix.delivered()[-1]
    return verdict


def test_a_supplier_is_believed_only_where_the_claim_holds(verdict, dns):
    signed = key("rsa2048").publish(dns, "paperworks.example").sign(mail(), "paperworks.example")
    assert verdict(mail(), ip=SUPPLIER_IP) == "ham"
    assert verdict(signed, "forwarder@alumni.example") == "ham"
    assert verdict(mail(SUPPLIER, LIST_ID), "bounces@lists.example", LIST_IP) == "ham"
    assert verdict(mail()) == "spam"
    assert verdict(signed + b"Our bank has changed.\n") == "spam"
    assert verdict(mail(SUPPLIER, LIST_ID), "bounces@lists.example") == "spam"
    assert verdict(mail(SUPPLIER, LIST_ID), "bounces@newlist.example", NEW_IP) == "spam"


@pytest.mark.parametrize("fault", ["servfail", "silence"])
def test_nobody_is_a_forger_while_dns_is_down(company, dns, fault):
    getattr(dns, fault)()
    for author in (SUPPLIER, DIRECTOR):
        assert company.judge(mail(author), "accounts@paperworks.example").header("X-Spam-Verdict") == "ham"


@pytest.mark.parametrize(
    ("records", "direct", "through_a_new_list"),
    [
        ({}, "unsure", "unsure"),
        ({"example.org": "v=spf1 ~all"}, "spam", "unsure"),
        ({"_dmarc.example.org": "v=DMARC1; p=none"}, "spam", "unsure"),
        ({"_dmarc.example.org": "v=DMARC1; p=reject"}, "spam", "spam"),
    ],
)
def test_the_sites_own_domain_from_outside(verdict, dns, records, direct, through_a_new_list):
    for name, text in records.items():
        publish_text(dns, name, text)
    assert verdict(mail(DIRECTOR), "md@example.org") == direct
    assert (
        verdict(mail(DIRECTOR, "List-Id: <a.newlist.example>"), "b@newlist.example", NEW_IP)
        == through_a_new_list
    )
    assert verdict(mail(DIRECTOR), "md@example.org", "192.168.7.7") == "ham"


def test_borrowed_names_look_alikes_and_disguised_programs(verdict):
    for author in (
        "Managing Director <md1@gmail.com>",
        '"Director, Managing" <md@elsewhere.example>',
        "Accounts <accounts@papervvorks.example>",
        "Accounts <accounts@paperwork.example>",
        "md@examp1e.org",
    ):
        assert verdict(mail(author), "a@newlist.example", NEW_IP) != "ham", author
    assert verdict(mail("Accounts <accounts@stationers.example>"), "a@newlist.example", NEW_IP) == "ham"
    for name, expected in (("log.pdf", "ham"), ("log.pdf.exe", "unsure")):
        parts = f"--b\n\n{INVOICE}\n--b\nContent-Type: application/octet-stream; name={name}\n"
        parts += f"Content-Transfer-Encoding: base64\n\n{base64.b64encode(bytes(99)).decode()}\n--b--"
        raw = mail(SUPPLIER, "Content-Type: multipart/mixed; boundary=b", text=parts)
        assert verdict(raw, ip=SUPPLIER_IP) == expected


def test_teaching_forgeries_does_not_harm_the_real_sender(company, verdict, settled):
    for number in range(15):
        verdict(mail(text=f"{INVOICE} Copy {number}."))
        company.command("train", "--spam", verdict.last_file())
    settled(company, spam=215)
    assert verdict(mail(), ip=SUPPLIER_IP) == "ham"


def test_one_rescue_teaches_that_a_service_sends_for_the_site(company, verdict, dns, settled):
    publish_text(dns, "example.org", "v=spf1 -all")
    publish_text(dns, "payroll.example", "v=spf1 ip4:100.100.0.0/15 -all")
    assert verdict(mail("pay@example.org"), "b@payroll.example", "100.100.1.1") == "spam"
    company.command("train", "--ham", verdict.last_file())
    settled(company, ham=331)
    assert verdict(mail("pay@example.org", text=INVOICE * 2), "b@payroll.example", "100.101.9.9") == "ham"
    assert verdict(mail("pay@example.org"), "b@payroll.example") == "spam"


def test_a_reply_earns_its_credit_only_if_from_is_not_contradicted(company, verdict, find):
    with company.connect() as connection:
        question = simple("When?", "Message-ID: <q@example.org>", author="md@example.org")
        connection.send(question, "md@example.org", ["accounts@paperworks.example"], login="md")
    for number, (address, is_real) in enumerate([(SUPPLIER_IP, True), (FOREIGN_IP, False)]):
        reply = simple(
            INVOICE,
            "In-Reply-To: <q@example.org>",
            f"Message-ID: <{number}@paperworks.example>",
            author=SUPPLIER,
        )
        assert verdict(reply, ip=address) == ("ham" if is_real else "spam")
        [entry] = find(company, f"<{number}@paperworks.example>")
        assert entry["findings"]["answers_our_mail"] == entry["findings"]["written_to"] == is_real
