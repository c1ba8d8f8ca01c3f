"""Reads an INDEX: lines of `spam|ham PATH`, each one message, with paths relative to the index."""

import os
import re
from collections.abc import Iterator

from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.text import printable

_LINE = re.compile(r'(?i:(spam)|ham)\s+(?:"([^\0]+)"|([^\0]+))')


def read_index(path: str) -> list[MessageLocation]:
    """All of the index's entries. Raises MailboxError for a line that is not one."""
    entries = list(_entries(path))
    if not entries:
        raise MailboxError(f"{path}: the index is empty; it needs lines of `spam PATH` or `ham PATH`")
    return entries


def _entries(path: str) -> Iterator[MessageLocation]:
    folder = os.path.join(os.path.dirname(path), "")
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            match = _LINE.fullmatch(line)
            if not match:
                raise MailboxError(f"{path}, line {number}: {_complaint(line)}")
            name = os.fsdecode((match[2] or match[3]).encode(errors="surrogateescape"))  # in any locale
            file = name if name.startswith("/") else folder + name
            if "\\" in file and not os.path.exists(file):
                file = file.replace("\\", "/")
            yield MessageLocation(file, file, spam=bool(match[1]))


def _complaint(line: str) -> str:
    if "\0" in line:
        return "this is not UTF-8 text (UTF-16, perhaps); save the index as UTF-8"
    return f'expected `spam PATH` or `ham PATH`, with a space between, but found "{printable(line, 60)}"'
