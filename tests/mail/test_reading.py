"""Messages that are easy to read otherwise than a mail client does, through `score --explain`."""

import base64
import json
import subprocess
from pathlib import Path

import pytest

from bayesmilter.features.deception import is_look_alike
from bayesmilter.mail import documents
from bayesmilter.mail.disguises import undisguised
from bayesmilter.mail.domains import canonical_domain
from bayesmilter.mail.links import links_to
from rigs.browser import words_in
from rigs.documents import pdf, qr_code
from rigs.reading import html, labels_of, message_of, multipart, words_of
from rigs.service import Service

CASES = Path(__file__).parents[1] / "fixtures/reading"
EXPECTED = json.loads((CASES / "expected.json").read_text())


@pytest.fixture(scope="module")
def readings(tmp_path_factory):
    site = Service(tmp_path_factory.mktemp("site"), "127.0.0.1:53")
    lines = site.command("score", "--json", "--explain", *CASES.glob("*.eml")).stdout.splitlines()
    return {Path(each["source"]).stem: each["explanation"]["read"] for each in map(json.loads, lines)}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case(readings, name):
    for field, wanted in EXPECTED[name].items():
        read = readings[name][field]
        if field == "attachments":
            assert [Path(each).suffix for each in wanted] == [Path(each).suffix for each in read[-1:]]
        elif field in ("links", "hidden"):
            assert (
                set(wanted) <= set(read)
                if field == "links"
                else words_in(wanted).keys() <= words_in(read).keys()
            )
        else:
            assert words_in(wanted).keys() == words_in(read).keys()


def attached(data, kind="application/octet-stream", text="See the file."):
    part = f"Content-Type: {kind}\nContent-Transfer-Encoding: base64\n\n{base64.encodebytes(data).decode()}"
    return message_of(multipart(f"\n{text}", part))


def hosts(message):
    return [link.host for link in message.content.links]


def test_a_pdfs_words_and_links():
    message = attached(pdf("BT/F 12 Tf 9 700 Td(Your parcel waits)Tj ET"), "image/png")
    assert "Your parcel waits" in message.content.hidden_text
    assert hosts(message) == ["pay.example.com"]


def test_a_costly_or_damaged_pdf_costs_only_its_own_words():
    costly = attached(pdf("0 0 m 600 800 l 0 800 600 0 9 9 c B\n" * 60_000))
    assert (costly.content.text, costly.limits_hit) == ("See the file.", {"documents"})
    damaged = attached(b"%PDF-1.4 nothing")
    assert (damaged.content.text, damaged.limits_hit) == ("See the file.", set())


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "PDF"])
def test_a_qr_code_is_read_where_there_is_little_text(kind):
    assert hosts(attached(qr_code(kind))) == ["pay.example.com"]
    assert hosts(attached(qr_code(kind), text="word " * documents.LITTLE_TEXT)) == []


def test_a_qr_code_within_a_page():
    page = f'<img src="data:image/png;base64,{base64.b64encode(qr_code("PNG")).decode()}">'
    assert hosts(message_of(html(page))) == ["pay.example.com"]


@pytest.mark.parametrize("stream", [[], ["-stream"]], ids=["DER", "BER"])
def test_mail_that_openssl_has_signed_opaquely(tmp_path, stream):
    request = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=a", "-keyout", "key", "-out", "cert"]
    subprocess.run(request, cwd=tmp_path, check=True, capture_output=True)
    signing = ["openssl", "cms", "-sign", "-nodetach", "-signer", "cert", "-inkey", "key", *stream]
    signed = subprocess.check_output(signing, cwd=tmp_path, input=html("<p>word</p>\n" * 2000).encode())
    assert words_of(signed) == ["word"] * 2000


@pytest.mark.parametrize(
    ("codec", "label"),
    [("cp932", "cp932"), ("cp932", "utf-8"), ("cp932", ""), ("euc_jp", "iso-8859-1"), ("utf-8", "shift_jis"),
     ("utf-8", "iso-8859-1"), ("utf-16", "utf-8"), ("iso2022_jp", "us-ascii"), ("cp932", "unicode_escape")],
)  # fmt: skip
def test_text_is_read_whatever_its_label(codec, label):
    text = "来週の会議の資料を送ります。確認をお願いします。"
    raw = f"Content-Type: text/plain; charset={label}\n\n".encode() + text.encode(codec)
    assert message_of(raw).content.text == text


@pytest.mark.parametrize(
    "text",
    ["Поздравляем с праздником", "Καλημέρα σας", "déjà vu, Straße", "Купил iPhoneчик и 5 μm", "ok Привет"],
)
def test_honest_words_stay_as_they_are(text):
    assert undisguised(text) == (text, 0)


def test_a_disguise_is_undone_either_way_and_is_evidence():
    assert undisguised("Yоur Pаypаl") == ("Your Paypal", 2)
    assert undisguised("Пoздpавляeм вас") == ("Поздравляем вас", 1)
    labels = labels_of("From: Pаypаl <a@example.net>\nSubject: Yоur prize\n\n")
    assert {"disguised display name: yes", "disguised words: yes", "subject: your prize"} <= labels


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("HTTPS:\\\\Pay.Example.com\\x", ["pay.example.com"]),
        ("https://bank.example@%70ay.example.com/", ["pay.example.com"]),
        ("http://0xC0000201/", ["192.0.2.1"]),
        ("https://straße.example/", ["xn--strae-oqa.example"]),
        ("https://a.example/r?u=https%253A%252F%252Fb.example", ["a.example", "b.example"]),
        ("https://a.example/ck?u=a1aHR0cHM6Ly9iLmV4YW1wbGUv", ["a.example", "b.example"]),
        ("page.html", []),
        ("javascript:go()", []),
    ],
)
def test_where_a_link_leads(target, expected):
    assert [link.host for link in links_to(target)] == expected


def test_look_alike_domains():
    assert all(
        map(is_look_alike, ["paypa1.com", "amaz0n.com", "rnicrosoft.com", "my-g00gle.net", "app1e.com"])
    )
    assert not any(
        map(is_look_alike, ["top10reviews.com", "formula1.com", "web101.com", "paypal.com", "b2b.com"])
    )
    assert canonical_domain("Faß.de") == "xn--fa-hia.de"
