import base64

import pytest

from rigs.reading import html, message_of, multipart, words_of

PLAIN = "Content-Type: text/plain\n\n"
BINARY = "Content-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\nJVBERi0x"
BASE64 = "Content-Transfer-Encoding: base64\n\n"


def test_only_the_alternative_that_is_shown_is_read():
    for parts in ((PLAIN + "harmless", html("pitch")), (html("pitch"), PLAIN + "harmless")):
        assert words_of(multipart(*parts, kind="alternative")) == ["pitch"]


def test_the_words_beside_a_picture_are_read_as_hidden():
    content = message_of(multipart(PLAIN + "words", html("<img src=x>"), kind="alternative")).content
    assert (content.text, content.hidden_text.split()) == ("", ["words"])


def test_an_empty_alternative_gives_way():
    assert words_of(multipart(PLAIN + "words", html(" "), kind="alternative")) == ["words"]


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("", []),
        ("Subject: only headers", []),
        ("no headers at all\n", ["no", "headers", "at", "all"]),
        ("Subject: a\nno header here\n\nbody", ["no", "header", "here", "body"]),
        (multipart(PLAIN + "see", "Content-Type: message/rfc822\n\nSubject: x\n\ninner"), ["see", "inner"]),
        (multipart(PLAIN + "hi", "Content-Type: application/pgp-signature\n\nabc", kind="signed"), ["hi"]),
        (multipart(PLAIN + "see", "Content-Disposition: attachment\n\npadding"), ["see"]),
        (multipart("Content-Type: application/pgp-encrypted\n\nVersion: 1", BINARY, kind="encrypted"), []),
        ("Content-Type: text/calendar\n\nSUMMARY:Lunch", ["Lunch"]),
        (
            multipart("\nfailed", "Content-Type: message/delivery-status\n\nStatus: 5.1.1", kind="report"),
            ["failed", "Status:", "5.1.1"],
        ),
        (multipart(BINARY, PLAIN + "after"), ["after"]),
        ("Content-Type: TEXT/HTML\n\n<b>loud</b>", ["loud"]),
        ("Content-Type: nonsense\n\nwords", ["words"]),
        ("Content-Type:\n\nwords", ["words"]),
        ("Content-Transfer-Encoding: unheard-of\n\nwords", ["words"]),
    ],
)  # fmt: skip
def test_ordinary_forms(raw, words):
    assert words_of(raw) == words


@pytest.mark.parametrize(
    "raw",
    [
        BASE64 + "dGhlIHBpdGNoIQ",
        BASE64 + "dGhl*IHBp!dGNo",
        BASE64 + "dGhlIA==\ncGl0Y2g",
        multipart(BASE64 + "!!!a", PLAIN + "the pitch"),
        multipart(" the pitch", PLAIN),
        multipart("Content-Type: message/rfc822\n" + BASE64 + "a", PLAIN + "the pitch"),
        "Content-Type: multipart/mixed; boundary=absent\n\nthe pitch",
        "Content-Type: multipart/mixed\n\n<p>the pitch</p>",
    ],
)
def test_malformed_mail_is_still_read_and_is_marked(raw):
    content = message_of(raw).content
    assert "the pitch" in content.text
    assert content.malformed


def test_a_last_part_without_its_closing_line_is_read():
    encoded = base64.b64encode(b"the pitch").decode()
    assert words_of(f"Content-Type: multipart/mixed; boundary=b\n\n--b\n{BASE64}{encoded}") == [
        "the",
        "pitch",
    ]


def test_attachment_names_are_decoded():
    part = (
        "Content-Type: application/zip\nContent-Disposition: attachment; filename*=utf-8''f%C3%BCr.zip\n\nx"
    )
    assert message_of(multipart(part)).content.attachments == ["für.zip"]
