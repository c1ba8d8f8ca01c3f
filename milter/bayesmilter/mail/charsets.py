"""Bytes to text, in the charset that a mail client would use. What cannot be decoded is left out."""

import codecs
import re
from binascii import a2b_qp
from functools import lru_cache

import webencodings

from bayesmilter.mail.transfer import lenient_base64

MAX_DECODED_HEADER = 2000  # twice the longest line of RFC 5322

# The labels that the web has given up, or for which mail uses a larger repertoire.
_MAIL_CODECS = {
    "iso-2022-kr": "iso2022_kr",
    "csiso2022kr": "iso2022_kr",
    "hz-gb-2312": "hz",
    "iso-2022-jp": "iso2022_jp_ext",
    "csiso2022jp": "iso2022_jp_ext",
    "cp50220": "iso2022_jp_ext",
    "cp50221": "iso2022_jp_ext",
    "cp51932": "euc_jp",
    "unicode-1-1-utf-7": "utf-7",
    "gbk": "gb18030",
    "gb2312": "gb18030",
    "x-euc-tw": "",
    "iso-2022-cn": "",
    "iso-2022-cn-ext": "",
    "replacement": "",
    "x-user-defined": "",
}
_PYTHONS_LABEL = re.compile(
    r"(?:cp|ms|ibm|windows|mac|x-mac|utf|euc|iso|koi|gb|big5|shift|johab|tis|hz|latin)[\w-]*"
)
_NOT_ASCII_AT_HEART = ("utf-7", "utf-16", "utf-32", "hz", "iso2022")
_MOSTLY_HIGH_BYTES = re.compile(rb"[\x80-\xff]{4}")
_DETECTED_BYTES = 16 << 10
_HIGH_BYTE = re.compile(rb"[\x80-\xff\x1b]")
_ENCODED_WORD = re.compile(rb"=\?([^?\s]{1,60})\?([bBqQ])\?([^?]*+)\?=(?:\s++(?==\?))?")
_QUOTED_FROM = re.compile(r"\n>++From ")


def decode_text(data: bytes, label: str) -> str:
    """The label stands unless the bytes contradict it. Then, or without one, chardetng chooses."""
    codec = _codec(label)
    if data.isascii() and b"\x1b" not in data and not codec.startswith(_NOT_ASCII_AT_HEART):
        return data.decode("ascii")
    codec = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else codec or "utf-8"
    text = data.decode(codec, "replace")
    if _is_contradicted(data, codec, text):
        from chardetng_py import detect  # slow to import

        first = _HIGH_BYTE.search(data)
        start = data.rfind(b" ", 0, first.start() if first else 0) + 1
        sample = data[start : start + _DETECTED_BYTES]
        sample = sample.rpartition(b"\n")[0] or sample if len(sample) == _DETECTED_BYTES else sample
        text = data.decode(_codec(detect(sample, allow_utf8=True)) or codec, "replace")
    if codec == "utf-7":  # it can spell half of a surrogate pair
        text = text.encode(errors="ignore").decode()
    return text.replace("\ufffd", " ").removeprefix("\ufeff")


def decode_header_value(value: bytes, label: str = "") -> str:
    """A header as a reader sees it. `label` is the charset of any bytes beside its encoded words."""
    value = value.translate(None, b"\r\n").strip()[:MAX_DECODED_HEADER]
    label = "" if _codec(label).startswith(_NOT_ASCII_AT_HEART) else label
    if b"=?" not in value:
        return decode_text(value, label)
    return "".join([decode_text(data, charset or label) for data, charset in encoded_words(value)])


def encoded_words(value: bytes) -> list[tuple[bytes, str]]:
    """Runs of bytes, each with its charset or "". A character may be split between two words."""
    runs: list[tuple[bytes, str]] = []
    pieces = _ENCODED_WORD.split(value)
    for before, label, kind, text in zip(*(pieces[start::4] for start in range(4)), strict=False):
        charset = label.decode("latin-1").partition("*")[0].lower()
        data = lenient_base64(text) if kind in b"bB" else a2b_qp(text, header=True)
        if before:
            runs.append((before, ""))
        if runs and runs[-1][1] == charset and "2022" not in charset:
            data = runs.pop()[0] + data
        runs.append((data, charset))
    return [*runs, (pieces[-1], "")]


def as_written(text: str) -> str:
    """Undo what transport and mailboxes do to a body: line ends, mbox quoting and final blank lines."""
    if ">From " in text:
        text = _QUOTED_FROM.sub("\nFrom ", f"\n{text}")[1:]
    return text.replace("\r", "").rstrip(" \t\n")


@lru_cache(maxsize=256)
def _codec(label: str) -> str:
    """Python's name for a charset, or "" for one that says nothing about 8-bit bytes."""
    label = label.strip().lower()[:40]
    if label in _MAIL_CODECS or "ascii" in label:
        return _MAIL_CODECS.get(label, "")
    try:
        if known := webencodings.lookup(label):
            return _MAIL_CODECS.get(known.name) or str(known.codec_info.name)
        return codecs.lookup(label.removeprefix("x-")).name if _PYTHONS_LABEL.fullmatch(label) else ""
    except LookupError:
        return ""


def _is_contradicted(data: bytes, codec: str, text: str) -> bool:
    """By many errors; or, since a charset of single bytes makes none, by the look of another."""
    if errors := text.count("\ufffd"):
        high_bytes = len(text) - len(text.encode("ascii", "ignore"))
        if 5 * errors > high_bytes:
            return True
    if "\x1b$" in text:
        return True
    if codec == "utf-8" or codec.startswith(_NOT_ASCII_AT_HEART) or data.isascii():
        return False
    # A few bytes of a charset of pairs can be valid UTF-8 by chance.
    is_utf8 = "\ufffd" not in data.decode(errors="replace") and (len(text) == len(data) or len(data) > 20)
    return is_utf8 or (codec == "cp1252" and bool(_MOSTLY_HIGH_BYTES.search(data)))
