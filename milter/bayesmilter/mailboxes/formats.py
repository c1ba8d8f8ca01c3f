"""Opens a file of mail, decompressed, and names the formats that we do not read."""

import io
import os
import re
from collections.abc import Callable
from typing import BinaryIO, cast

from bayesmilter.errors import UserError
from bayesmilter.mail.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES

MAX_MESSAGE_BYTES = MAX_HEADER_BYTES + MAX_BODY_BYTES + 1024  # nothing past this is ever judged
SIGNATURE_BYTES = 512

_DOVECOT_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
_TAR_SIGNATURE_AT = 257
_FROM_DOVECOT = "use `train --doveadm`, or export it with `doveadm backup -u USER maildir:FOLDER`"
_NAME_MAIL = "name a message or a mailbox"
_MAIL_HEADER = re.compile(
    rb"(?:^|\n)(?:from|to|subject|date|received|return-path|delivered-to|message-id|content-type)[ \t]*:",
    re.IGNORECASE,
)
_HEADER_FIRST = re.compile(rb"(?:\xef\xbb\xbf)?\s*(>?From |[A-Za-z][\w.-]*[ \t]*:)")
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})")
_EMLX_MEANINGS = {1 << 1: "\\Deleted", 1 << 6: "\\Draft", 1 << 24: "$Junk"}
_UNPACK = "unpack it first"
_FOREIGN = {
    b"!BDN": ("an Outlook PST or OST file", "export it as mbox with `readpst -r FILE`"),
    b"\xd0\xcf\x11\xe0": ("an Outlook .msg file", "convert it to .eml with `msgconvert FILE`"),
    b"\xcf\xad\x12\xfe": ("an Outlook Express .dbx file", "export it as .eml files with `undbx FILE`"),
    b"2 M1e C": ("a Dovecot mdbox or sdbox file", _FROM_DOVECOT),
    b"CRYPTED\x03\x07": ("encrypted by Dovecot", _FROM_DOVECOT),
    b"BABYL OPTIONS:": ("an Rmail Babyl file", "convert it to mbox with `M-x unrmail`"),
    b"PK\x03\x04": ("a zip archive", _UNPACK),
    b"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    b"Rar!\x1a\x07": ("a RAR archive", _UNPACK),
    b"\xff\xfe": ("UTF-16 text", "export the message again as .eml"),
    b"%PDF-": ("a PDF", _NAME_MAIL),
    b"SQLite format 3\0": ("a database", _NAME_MAIL),
    b"\x7fELF": ("a program", _NAME_MAIL),
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"), ("a picture", _NAME_MAIL)),
}


class MailboxError(UserError):
    """A mailbox or message that cannot be read."""


def decompressed(file: io.BufferedReader) -> BinaryIO:
    """`file` itself, or a stream of its content if it is compressed."""
    head = file.peek(SIGNATURE_BYTES)
    for signature, opener in _OPENERS.items():
        if head.startswith(signature):
            return cast(BinaryIO, opener(file))
    return file


def read_bytes(stream: BinaryIO, size: int) -> bytes:
    """Read up to `size` bytes. Each decompressor has errors of its own, which all mean the same to us."""
    try:
        return stream.read(size)
    except Exception as error:
        raise MailboxError(f"damaged or cut short ({error})") from error


def read_message_file(path: str) -> bytes:
    """The one message in a file."""
    # Plain descriptors cost half of what a buffered file does, and this runs for every message.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        data = os.read(descriptor, min(os.fstat(descriptor).st_size, MAX_MESSAGE_BYTES))
    finally:
        os.close(descriptor)
    if data.startswith(_COMPRESSED):
        with open(path, "rb") as file:
            data = read_bytes(decompressed(file), MAX_MESSAGE_BYTES)
    refuse_foreign_file(data)
    return _without_emlx_frame(data) if path.endswith(".emlx") else data


def as_delivered(data: bytes) -> bytes:
    """Undo what an editor or an old Mac does to a saved message: blank lines on top, and bare CRs."""
    if has_bare_line_ends(data[:SIGNATURE_BYTES]):
        data = data.replace(b"\r", b"\n")
    if (
        data[:1].isspace()
        and _MAIL_HEADER.search(data.lstrip()[:SIGNATURE_BYTES])
        and _HEADER_FIRST.match(data)
    ):
        return data.lstrip()
    return data


def has_bare_line_ends(head: bytes) -> bool:
    return b"\n" not in head and b"\r" in head[:-1]


def looks_like_mail(head: bytes) -> bool:
    """It begins with headers, and unless those go on past `head`, one of them is a message's."""
    first = _HEADER_FIRST.match(head)
    if not first:
        return False
    headers, blank_line, _ = head[first.start(1) :].replace(b"\r\n", b"\n").partition(b"\n\n")
    return bool(_MAIL_HEADER.search(headers)) or (not blank_line and len(head) >= SIGNATURE_BYTES)


def emlx_flags(path: str) -> str:
    """As IMAP flags. Apple Mail keeps them at the file's end."""
    with open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - 4096, 0))
        bits = int(next(reversed(_EMLX_FLAGS.findall(file.read())), 0))
    return " ".join(["\\Seen", *(flag for bit, flag in _EMLX_MEANINGS.items() if bits & bit)])


def refuse_foreign_file(head: bytes) -> None:
    if head.startswith(_FOREIGN_SIGNATURES):
        raise _foreign(*next(about for signature, about in _FOREIGN.items() if head.startswith(signature)))
    if head.startswith((b"ustar\0", b"ustar  \0"), _TAR_SIGNATURE_AT):
        raise _foreign("a tar archive", _UNPACK)


def refuse_foreign_folder(names: set[str]) -> None:
    if {"mailboxes", "storage"} <= names or names & {"dbox-Mails", "dbox-alt-root", "dovecot.map.index.log"}:
        raise _foreign("a Dovecot mdbox or sdbox store", _FROM_DOVECOT)
    if "mailboxes" in names and any(name.startswith("dovecot") for name in names):
        raise _foreign("a Dovecot sdbox store", _FROM_DOVECOT)


def _foreign(name: str, remedy: str) -> MailboxError:
    return MailboxError(f"this is {name}, which bayesmilter does not read; {remedy}")


def _without_emlx_frame(data: bytes) -> bytes:
    """Apple Mail writes the length on a line before the message, and a property list after it."""
    length, _, rest = data.partition(b"\n")
    return rest[: int(length)] if length.strip().isdigit() else data


def _gzip(file: BinaryIO) -> object:
    import gzip

    return gzip.open(file)


def _bzip2(file: BinaryIO) -> object:
    import bz2

    return bz2.open(file)


def _xz(file: BinaryIO) -> object:
    import lzma

    return lzma.open(file)


def _zstandard(file: BinaryIO) -> object:
    import zstandard

    return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)


def _dovecot_lz4(file: BinaryIO) -> object:
    """Dovecot's own frame, around one message: the largest block's size, then blocks with their lengths."""
    import lz4.block

    file.read(len(_DOVECOT_LZ4))
    largest = min(int.from_bytes(file.read(4)), MAX_MESSAGE_BYTES)
    content = bytearray()
    while len(content) < MAX_MESSAGE_BYTES and (length := int.from_bytes(file.read(4))):
        try:
            content += lz4.block.decompress(file.read(min(length, MAX_MESSAGE_BYTES)), largest)
        except lz4.block.LZ4BlockError as error:
            raise MailboxError("damaged or cut short (LZ4)") from error
    return io.BytesIO(content)


_OPENERS: dict[bytes, Callable[[BinaryIO], object]] = {
    b"\x1f\x8b": _gzip,
    **{b"BZh%d1AY&SY" % level: _bzip2 for level in range(1, 10)},
    b"\xfd7zXZ\0": _xz,
    b"\x28\xb5\x2f\xfd": _zstandard,
    _DOVECOT_LZ4: _dovecot_lz4,
}
_COMPRESSED = tuple(_OPENERS)
_FOREIGN_SIGNATURES = tuple(_FOREIGN)
