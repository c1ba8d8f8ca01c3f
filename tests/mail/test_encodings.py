import base64
import quopri

import pytest

from bayesmilter.mail.message import Envelope, Message
from rigs.reading import evidence_of, labels_of, message_of

TEXTS = {
    "iso-8859-1": "Grüße aus dem café",
    "windows-1252": "“Œuvre” costs €5",
    "gb2312": "明天开会讨论发票",
    "gbk": "朱镕基的會議",
    "gb18030": "会议 𠀀 €",
    "big5": "明天開會討論發票",
    "shift_jis": "明日の会議について",
    "iso-2022-jp": "明日の会議について",
    "koi8-r": "Завтра будет собрание",
}
TRANSFERS = {"8bit": bytes, "base64": base64.encodebytes, "quoted-printable": quopri.encodestring}


def mail(text, charset, transfer):
    subject = f"=?{charset}?B?{base64.b64encode(text.encode(charset)).decode()}?="
    head = f'Subject: {subject}\nContent-Type: text/plain; charset="{charset.upper()}"\n'
    head += f"Content-Transfer-Encoding: {transfer}\n\n"
    return head.encode() + TRANSFERS[transfer](f"{text}\nand {text}\n".encode(charset) * 9)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("transfer", TRANSFERS)
@pytest.mark.parametrize("charset", TEXTS)
def test_the_same_mail_gives_the_same_evidence_in_any_encoding(charset, transfer, line_end):
    text = TEXTS[charset]
    raw = mail(text, charset, transfer).replace(b"\n", line_end)
    assert message_of(raw).header("subject") == text
    assert text in message_of(raw).content.text
    assert evidence_of(raw) == evidence_of(mail(text, "utf-8", "8bit"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Grüße".encode(), "Grüße"),
        (b"=?utf-8?q?Gr=C3?=\n =?utf-8?q?=BC=C3=9Fe?= x", "Grüße x"),
        ("ü =?iso-8859-1?Q?=FC?=".encode(), "ü ü"),
        (b"=?utf-8*de?b?w7w?=", "ü"),
        (b"=?no-such-charset?q?plain?=", "plain"),
        (b"=?utf-8?b?a?= left", " left"),
        (b"caf\xe9 open", "café open"),
    ],
)
def test_headers_are_decoded(written, meant):
    assert message_of(b"Subject: " + written + b"\n\n").header("subject") == meant


def test_each_chinese_character_is_a_word():
    assert {"text: 发", "text: 票", "text: 发票"} <= labels_of("\n开发票abc")


def test_disguised_letters_read_as_plain_ones():
    disguised, plain = labels_of("\n𝐅𝐑𝐄𝐄 vi\u200bag\u00adra ＮＯＷ"), labels_of("\nfree viagra now")
    assert disguised ^ plain == {"disguised words: yes", "disguised words: no"}


@pytest.mark.parametrize("lines", [4000, 7000, 9000, 200_000])
def test_a_large_message_keeps_its_identity_across_line_ends(lines):
    raw = b"Subject: a\n\n" + b"ab\n" * lines + b"end\n"
    assert message_of(raw.replace(b"\n", b"\r\n")).identity == message_of(raw + b"\n").identity
    assert message_of(raw.replace(b"end", b"other")).identity != message_of(raw).identity


def test_a_message_has_one_identity_live_and_in_any_mailbox():
    headers = [("from", b"a@example.net"), ("subject", b"one\n two")]
    live = Message(headers, b"From here\r\nend\r\n", Envelope("", (), None, None))
    stored = (
        b"From a@example.net Mon Mar  2 00:00:00 2026\nReturn-Path: <>\nX-Spam-Verdict: ham\nStatus: RO\n"
        b"From: a@example.net\nSubject: one\n two\n\n>From here\nend\n\n"
    )
    assert message_of(stored).identity == live.identity
    assert message_of(b"\xef\xbb\xbf" + stored.replace(b"\n", b"\r\n")).identity == live.identity
    assert message_of(stored.replace(b"end", b"other")).identity != live.identity
