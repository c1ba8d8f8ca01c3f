"""Mail in bulk for the speed benchmarks: seeded, quick to make, and with no two messages alike.

`short` mail is mostly plain text of about 5 KB. `recent` mail is HTML as bulk senders write it, with a
median of 19 KB, a mean of 57 KB, and one message in a hundred over 700 KB.
Words follow Zipf's law, so the vocabulary keeps growing, and each topic favours words of its own.
"""

import base64
import binascii
import random
from email.utils import formatdate
from functools import cache

import numpy as np

from rigs.generated_mail import COMMON, FIRST_ARRIVAL, SYLLABLES

VOCABULARY = 400_000
SHARED_WORDS = 2000  # the commonest, which no topic changes
TOPICS = 60
SENDERS = 20_000
SPAM_EVERY = 3
BYTES_PER_WORD = 6
# Sizes in KB, at these quantiles.
QUANTILES = (0, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99, 1)
RECENT_SIZES = (4.5, 10, 19, 42, 90, 220, 720, 3000)
SHORT_SIZES = (1.6, 2.7, 3.8, 5.8, 10, 17, 30, 70)
LARGEST_HTML = 150_000  # the rest of a larger message is an attachment
GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread any run of messages evenly over the quantiles
FONTS = ("Arial, sans-serif", "'Helvetica Neue', Helvetica, Arial, sans-serif", "Georgia, serif")
FILES = (("application/pdf", "pdf"), ("image/jpeg", "jpg"), ("image/png", "png"), ("application/zip", "zip"))


def label_of(number):
    return "ham" if number % SPAM_EVERY else "spam"


def short(number):
    writer = Writer("short", number)
    head = writer.head(modern=False)
    room = max(_size(number, SHORT_SIZES) - len(head), 300)
    is_html = writer.chance.random() < (0.5 if writer.spam else 0.1)
    return head + (_quoted("html", writer.html(room)) if is_html else _plain(writer.text(room)))


def recent(number):
    writer = Writer("recent", number)
    head = writer.head(modern=True)
    room = _size(number, RECENT_SIZES) - len(head)
    markup = room if room < LARGEST_HTML else writer.chance.randrange(LARGEST_HTML // 2)
    alternatives = [_quoted("plain", writer.text(markup // 8))] if writer.chance.random() < 0.75 else []
    alternatives.append(_quoted("html", writer.html(markup - sum(map(len, alternatives)))))
    body = writer.multipart("alternative", alternatives) if len(alternatives) > 1 else alternatives[0]
    if room >= LARGEST_HTML:
        body = writer.multipart("mixed", [body, writer.attachment(room - len(body))])
    return head + body


def large(kind, size):
    """One message of `size` bytes, of "text" or of "attachments"."""
    writer = Writer("large", 1)
    if kind == "text":
        return writer.head(modern=True) + _plain(writer.text(size))
    parts = [_plain(writer.text(2000)), *(writer.attachment(size // 5) for _ in range(5))]
    return writer.head(modern=True) + writer.multipart("mixed", parts)


class Writer:
    """The pieces of one message."""

    def __init__(self, kind, number):
        self.chance = chance = random.Random(f"{kind} {number}")
        self.number = number
        self.spam = label_of(number) == "spam"
        # A few senders write most ham. The classes share some topics.
        sender = chance.randrange(SENDERS) if self.spam else int(SENDERS ** chance.random())
        self.house_style = random.Random(f"{self.spam} {sender}")
        self.topic = self.house_style.randrange(TOPICS) + self.spam * TOPICS * 9 // 10
        self.domain = f"{''.join(self.house_style.choices(SYLLABLES, k=4))}.example"

    def words(self, count):
        vocabulary, zipf = _language()
        ranks = zipf[np.frombuffer(self.chance.randbytes(4 * count), "<u4") % len(zipf)]
        topical = SHARED_WORDS + (ranks - SHARED_WORDS + self.topic * 997) % (VOCABULARY - SHARED_WORDS)
        return vocabulary[np.where(ranks < SHARED_WORDS, ranks, topical)].tolist()

    def phrase(self, shortest, longest):
        return " ".join(self.words(self.chance.randint(shortest, longest))).capitalize()

    def token(self, length):
        return base64.urlsafe_b64encode(self.chance.randbytes(length * 3 // 4)).decode().rstrip("=")

    def link(self):
        return (
            f"https://click.{self.domain}/ls/{self.token(8)}?upn={self.token(self.chance.randint(20, 200))}"
        )

    def text(self, size):
        words = self.words(size // BYTES_PER_WORD + 1)
        endings = self.chance.choices(
            ("\n", ",\n", ".\n", ".\n\n", "?\n> "), (9, 2, 3, 3, 1), k=len(words) // 12 + 1
        )
        lines = (" ".join(words[12 * n : 12 * n + 12]) + ending for n, ending in enumerate(endings))
        return f"{''.join(lines)[:size]}\n\nhttps://www.{self.domain}/{self.token(10)}\n"

    def html(self, size):
        style = self.house_style
        font = f"font-family:{style.choice(FONTS)};font-size:{style.randint(13, 17)}px;line-height:1.5"
        ink, paint = (f"#{style.getrandbits(24):06x}" for _ in range(2))
        rules = "".join(
            f".c{n} td {{ padding:{style.randrange(30)}px !important; width:100% !important; }}\n"
            for n in range(min(size // 600, 80))
        )
        preview = self.phrase(5, 12) + "&zwnj;&nbsp;" * min(size // 400, 60)
        page = [
            '<!DOCTYPE html>\n<html lang="en"><head><meta name="viewport" content="width=device-width">\n'
            f'<style type="text/css">@media only screen and (max-width:600px) {{\n{rules}}}</style></head>\n'
            f'<body style="margin:0;padding:0;background-color:#f4f4f4">\n<div style="display:none;'
            f'max-height:0;overflow:hidden">{preview}</div>\n'
        ]
        size = size * 0.91 - len(page[0])  # quoted-printable adds the rest
        while size > 0:
            page.append(self._block(font, ink, paint))
            size -= len(page[-1])
        return "".join(page) + f'<img src="{self.link()}" width="1" height="1" alt=""></body></html>\n'

    def _block(self, font, ink, paint):
        match self.chance.choice(("text", "text", "picture", "button", "gap")):
            case "text":
                inner = f'<h2 style="{font};margin:0">{self.phrase(2, 6)} — it’s here</h2>\n'
                inner += (
                    f'<p style="{font};color:{ink}">{self.phrase(10, 60)}. <b>{self.phrase(1, 4)}</b></p>'
                )
            case "picture":
                inner = (
                    f'<a href="{self.link()}"><img src="https://cdn.{self.domain}/{self.token(24)}.png" '
                    f'alt="{self.phrase(1, 4)}" width="560" style="display:block;border:0;height:auto"></a>'
                )
            case "button":
                inner = (
                    f'<!--[if mso]><v:roundrect arcsize="8%" fillcolor="{paint}"><![endif]-->\n'
                    f'<a href="{self.link()}" target="_blank" style="{font};background:{paint};color:#ffffff;'
                    f'padding:12px 24px;text-decoration:none"><span>{self.phrase(1, 3)} &rarr;</span></a>'
                )
            case "gap":
                inner = '<div style="height:20px;line-height:20px;font-size:1px">&nbsp;</div>'
        return (
            f'<table role="presentation" class="c{self.chance.randrange(40)}" width="100%" cellpadding="0" '
            'cellspacing="0" border="0" style="border-collapse:collapse">\n  <tbody><tr>\n    <td '
            f'align="left" valign="top" style="padding:{self.chance.randrange(30)}px 20px">\n      {inner}\n'
            "    </td>\n  </tr></tbody>\n</table>\n"
        )

    def head(self, *, modern):
        """As it is stored, up to the content's own headers."""
        chance, domain = self.chance, self.domain
        date = formatdate(FIRST_ARRIVAL.timestamp() + 40 * self.number)
        address = "100.{}.{}.{}".format(*(self.house_style.randint(64, 127) for _ in range(3)))
        name = "unknown" if self.spam and chance.random() < 0.4 else f"mx.{domain}"
        user = f"user{chance.randrange(2000)}@example.org"
        author, *subject = self.words(chance.randint(4, 10))
        subject = " ".join(subject).capitalize()
        if chance.random() < 0.25 or not subject.isascii():
            subject = f"=?utf-8?B?{base64.b64encode(f'{subject} ✨'.encode()).decode()}?="
        lines = [
            f"Return-Path: <bounce-{chance.getrandbits(32):x}@{domain}>",
            f"Delivered-To: {user}",
            f"Received: from mx.{domain} ({name} [{address}])\n\tby mx.example.org (Postfix) with ESMTPS id "
            f"{chance.getrandbits(40):X}\n\tfor <{user}>; {date}",
            *(
                f"Received: from app{chance.randrange(40)}.{domain} ([10.0.{hop}.{chance.randrange(255)}])\n"
                f"\tby mx.{domain} with ESMTP id {self.token(16)};\n\t{date}"
                for hop in range(chance.randint(1, 4))
            ),
            f"From: {author.encode('ascii', 'ignore').decode().title()} <news@{domain}>",
            f"To: {user}",
            f"Subject: {subject}",
            f"Date: {date}",
            f"Message-ID: <{self.number}.{self.token(24)}@{domain}>",
            "MIME-Version: 1.0",
        ]
        if chance.random() < 0.15:
            lines.append("Cc: " + ",\n\t".join(f"user{n}@example.org" for n in chance.sample(range(2000), 3)))
        if modern:
            lines[3:3] = [self._signature(signer) for signer in (domain, "sender.example")]
            lines += [
                f"Reply-To: <help@{domain}>",
                f"List-Unsubscribe: <{self.link()}>,\n\t<mailto:leave-{self.token(16)}@{domain}>",
                "List-Unsubscribe-Post: List-Unsubscribe=One-Click",
                f"Feedback-ID: {chance.getrandbits(24)}:{self.token(12)}:campaign",
                f"X-Mailer: Campaigns {self.house_style.randrange(30)}.1",
                "X-Tracking: " + "\n\t".join(self.token(72) for _ in range(chance.randint(1, 8))),
            ]
        return "\n".join([*lines, ""]).encode()

    def _signature(self, signer):
        return (
            f"DKIM-Signature: v=1; a=rsa-sha256; c=relaxed/relaxed; d={signer}; s=s1;\n"
            f"\th=from:to:subject:date:message-id:list-unsubscribe; bh={self.token(44)};\n\tb="
        ) + "\n\t ".join(self.token(68) for _ in range(5))

    def attachment(self, size):
        kind, suffix = self.chance.choice(FILES)
        head = f'Content-Type: {kind}\nContent-Disposition: attachment; filename="{self.token(8)}.{suffix}"\n'
        content = base64.encodebytes(self.chance.randbytes(size * 57 // 77))
        return f"{head}Content-Transfer-Encoding: base64\n\n".encode() + content

    def multipart(self, subtype, parts):
        boundary = f"=_{self.token(24)}".encode()
        head = b'Content-Type: multipart/%b; boundary="%b"\n\n' % (subtype.encode(), boundary)
        return head + b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts) + b"--%b--\n" % boundary


def _plain(text):
    return f"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n{text}".encode()


def _quoted(subtype, text):
    head = f"Content-Type: text/{subtype}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    return head.encode() + binascii.b2a_qp(text.encode())


def _size(number, sizes):
    return int(1000 * np.exp(np.interp(number * GOLDEN_RATIO % 1, QUANTILES, np.log(sizes))))


@cache
def _language():
    """The words by rank, and a table in which each rank stands as often as it is to be drawn."""
    chance = random.Random(0)
    endings = ("", "s", "n", "r", "ed", "ing", "t", "ly") * 20 + ("é", "’s", "24")
    invented = (
        "".join(chance.choices(SYLLABLES, k=chance.randint(2, 3 if rank < SHARED_WORDS else 4)))
        + chance.choice(endings)
        for rank in range(len(COMMON), VOCABULARY)
    )
    zipf = np.geomspace(2, VOCABULARY + 1, 1 << 22).astype(np.int32) - 2
    return np.array([*COMMON, *invented], object), zipf
