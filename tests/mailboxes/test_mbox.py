import io
import random

import pytest

from bayesmilter.mailboxes import mbox
from bayesmilter.mailboxes.roles import Role

FROM = b"From news@example.net Mon Mar  2 00:00:00 2026\n"
FIRST = b"Subject: one\n\nFrom here on, it is text.\nFrom 10:00 to 12:00 in 2026\n"
SECOND = b"Subject: two\n\nText.\n"


def split(data):
    stream = io.BytesIO(data)
    head = stream.read(mbox.SEPARATOR_BYTES)
    assert mbox.is_mbox(head)
    cuts = list(mbox.split_mbox(head, stream))
    assert all(data[cut.offset : cut.offset + len(cut.data)] == cut.data for cut in cuts)
    return cuts


def texts(data):
    return [cut.data.replace(b"\r", b"").rstrip() for cut in split(data)]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("gap", [b"", b"\n"])
@pytest.mark.parametrize(
    "separator",
    [
        FROM,
        b"From - Mon Mar 02 00:00:00 2026\n",
        b"From \n",
        b"From 1825551234567890123@xxx Mon Mar 02 00:00:00 +0000 2026\n",
        b"From MAILER-DAEMON  Mon Mar  2 00:00 CET 2026\n",
        b'From "a b"@example.net Mon Mar  2 00:00:00 2026\n',
        b"From news@example.net\n",
        b"From news@example.net Mon, 2 Mar 2026 00:00:00 +0100\n",
    ],
)
def test_every_writers_separator_parts_messages_and_prose_does_not(separator, gap, line_end):
    data = (separator + FIRST + gap + separator + SECOND + gap).replace(b"\n", line_end)
    assert texts(data) == [FIRST.rstrip(), SECOND.rstrip()]


def test_a_byte_order_mark_and_blank_lines_may_come_first():
    assert texts(b"\xef\xbb\xbf\r\n\n" + FROM + SECOND) == [SECOND.rstrip()]


def test_mmdf():
    mark = b"\x01\x01\x01\x01\n"
    assert texts(mark + FIRST + mark + mark + SECOND + mark) == [FIRST.rstrip(), SECOND.rstrip()]


def test_content_length_protects_an_unquoted_mbox_in_a_body():
    body = b"Look:\n\n" + FROM + SECOND
    outer = b"Subject: outer\nContent-Length: %d\n\n" % len(body) + body
    assert texts(FROM + outer + b"\n" + FROM + outer) == [outer.rstrip()] * 2


@pytest.mark.parametrize("length", [b"2", b"40", b"999999", b"9" * 30, b"-1", b"many"])
def test_a_wrong_content_length_is_ignored(length):
    first = b"Content-Length: " + length + b"\n" + SECOND
    assert texts(FROM + first + b"\n" + FROM + FIRST) == [first.rstrip(), FIRST.rstrip()]


def test_dovecots_pseudo_message_and_thunderbirds_moved_mail_are_not_there():
    messages = [
        b"X-IMAP: 1 2\n" + FIRST,
        b"X-Mozilla-Status: 0009\n" + FIRST,
        b"X-Mozilla-Status: 0001\n" + SECOND,
    ]
    assert texts(b"".join(FROM + message + b"\n" for message in messages)) == [messages[2].rstrip()]


@pytest.mark.parametrize(
    ("header", "role"),
    [
        (b"X-Gmail-Labels: Inbox,Important,Category Updates", Role.KEPT),
        (b"X-Gmail-Labels: Unread,Spam", Role.JUNK),
        (b"X-Gmail-Labels: Archived,Category Promotions,\n Trash", Role.TRASH),
        (b"X-Gmail-Labels: =?UTF-8?Q?Ge=C3=B6ffnet,Papierkorb?=", Role.TRASH),
        (b"X-Gmail-Labels: Sent", Role.SENT),
        (b"X-Gmail-Labels: Not spam,spamassassin-users", Role.KEPT),
        (b"X-Status: AD", Role.TRASH),
        (b"X-Keywords: $Forwarded Junk", Role.DOUBTFUL),
        (b"X-Keywords: NonJunk", Role.KEPT),
    ],
)
def test_a_mail_clients_marks_give_the_role(header, role):
    assert [cut.role for cut in split(FROM + header + b"\n" + SECOND)] == [role]


def test_a_mark_in_the_body_counts_for_nothing():
    assert split(FROM + SECOND + b"X-Gmail-Labels: Spam\n")[0].role is Role.KEPT


def test_reads_may_end_anywhere_and_huge_messages_are_cut(monkeypatch):
    chance = random.Random(1)
    monkeypatch.setattr(mbox, "MAX_HEADER_BYTES", 2100)
    monkeypatch.setattr(mbox, "MAX_MESSAGE_BYTES", 5000)
    lines = [b"text\n", b"\n", b"From me to you\n", b">" + FROM, b"x" * 700 + b"\n"]
    for _ in range(100):
        monkeypatch.setattr(mbox, "READ_BYTES", chance.choice([1, 7, 100, 4096]))
        messages = [SECOND + b"".join(chance.choices(lines, k=chance.randrange(120))) for _ in range(4)]
        cuts = split(b"".join(FROM + message for message in messages))
        assert [cut.data for cut in cuts] == [message[:5000] for message in messages]
