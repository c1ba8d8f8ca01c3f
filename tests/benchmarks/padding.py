"""The ways in which spammers pad their mail. Each maps a body and some harmless text to MIME parts."""

import email
import re
import string
from html import escape
from typing import NamedTuple

WORDS = 600
BOUNDARY = "alternative-boundary"


class Part(NamedTuple):
    subtype: str
    text: str  # Latin-1 stands for the bytes, whatever their charset

    def as_html(self):
        return (
            self if self.subtype == "html" else Part("html", f"<html><body>{escape(self.text)}</body></html>")
        )


def unpadded(body, _harmless, _chance):
    return [body]


def nonsense(body, _harmless, chance):
    words = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 10))) for _ in range(WORDS))
    return ham_after(body, " ".join(words), chance)


def hidden_ham(body, harmless, _chance):
    return [_prefixed(body.as_html(), f'<div style="display:none">{harmless}</div>')]


def harmless_alternative(body, harmless, _chance):
    return [Part("plain", harmless), body.as_html()]


def ham_before(body, harmless, _chance):
    return [_prefixed(body, f"{harmless}\n\n")]


def ham_after(body, harmless, _chance):
    return [Part(body.subtype, f"{body.text}\n\n{harmless}\n")]


def harmless_words(ham):
    """The words of the plain text of these messages, end to end."""
    bodies = (_body(email.message_from_bytes(each.raw))[0] for each in ham)
    texts = (body.text for body in bodies if body.subtype == "plain")
    return [word for text in texts for word in re.sub("[^ -~]|[<>&]", " ", text).split()]


def padded(raw, padding, words, chance):
    """The message's own headers, and the part that a reader would see, with the padding."""
    body, charset = _body(email.message_from_bytes(raw))
    start = chance.randrange(len(words) - WORDS)
    parts = [
        f"Content-Type: text/{part.subtype}; charset={charset}\n\n{part.text}\n"
        for part in padding(body, " ".join(words[start : start + WORDS]), chance)
    ]
    content = parts[0]
    if len(parts) > 1:
        content = f"Content-Type: multipart/alternative; boundary={BOUNDARY}\n\n"
        content += "".join(f"--{BOUNDARY}\n{part}" for part in parts) + f"--{BOUNDARY}--\n"
    head = re.split(rb"(?<=\n)\r?\n", raw, maxsplit=1)[0]
    return re.sub(rb"(?im)^content-.*\n(?:[ \t].*\n)*", b"", head) + content.encode("latin-1")


def _body(message):
    texts = [part for part in message.walk() if part.get_content_maintype() == "text"]
    if not texts:
        return Part("plain", ""), "utf-8"
    shown = max(texts, key=lambda part: part.get_content_subtype() == "html")
    subtype = "html" if shown.get_content_subtype() == "html" else "plain"
    return Part(subtype, shown.get_payload(decode=True).decode("latin-1")), shown.get_content_charset("utf-8")


def _prefixed(body, text):
    opening = re.search("<body[^>]*>", body.text, re.IGNORECASE) if body.subtype == "html" else None
    place = opening.end() if opening else 0
    return Part(body.subtype, body.text[:place] + text + body.text[place:])
