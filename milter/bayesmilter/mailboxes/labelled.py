"""Gives the mail under --ham, --spam and --index its labels, and leaves out what must not be swept in."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.index import read_index
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.mailboxes.roles import Role, role_of
from bayesmilter.mailboxes.walk import STANDARD_INPUT, check_path, walk

MAX_FILES_NAMED = 10
_NO_MAIL = "file that is no mail: "
# Sent mail would teach that the site's own addresses mean ham, and spammers forge them.
_ADMITTED = {False: {Role.KEPT, Role.LABELLED_HAM}, True: {Role.KEPT, Role.DOUBTFUL, Role.JUNK}}


class Source(Struct, frozen=True):
    """The paths after one option. `spam` is None for an index."""

    paths: Sequence[str]
    spam: bool | None


def labelled_entries(
    sources: Sequence[Source], left_out: Counter[str], *, ham_first: bool = False
) -> Iterator[MessageLocation]:
    """The entries in the order given. Raises MailboxError at once for a source that cannot be used."""
    if sum(list(source.paths).count(STANDARD_INPUT) for source in sources) > 1:
        raise MailboxError("standard input can be read only once; give `-` as one PATH only")
    parts: list[tuple[bool, Iterable[MessageLocation]]] = []
    for source in sources:
        for path in source.paths:
            if source.spam is None:
                index = read_index(path)
                if ham_first:
                    parts += [(spam, [e for e in index if e.spam == spam]) for spam in (False, True)]
                else:
                    parts.append((False, index))
                continue
            check_path(path)
            # A folder named by itself is an order. One of many may come from a shell's `*`.
            is_swept = len(source.paths) > 1 and not source.spam and not path.endswith(".eml")
            role = role_of(os.path.basename(path.rstrip("/"))) if is_swept else Role.KEPT
            parts.append((source.spam, _admitted(walk(path, role), path, source.spam, left_out)))
    if ham_first:
        parts.sort(key=lambda part: part[0])
    return (entry for _, part in parts for entry in part)


def _admitted(
    entries: Iterator[MessageLocation], named: str, spam: bool, left_out: Counter[str]
) -> Iterator[MessageLocation]:
    admitted = _ADMITTED[spam]
    for entry in entries:
        if entry.role in admitted:
            entry.spam = spam
            yield entry
        elif entry.role is not Role.NOT_MAIL:
            left_out[entry.role.value] += 1
        elif entry.name == named:
            yield MessageLocation(
                named, problem="this is no mail: it does not begin with a message's headers"
            )
        else:
            is_named = sum(reason.startswith(_NO_MAIL) for reason in left_out) < MAX_FILES_NAMED
            left_out[f"{_NO_MAIL}{entry.name}" if is_named else entry.role.value] += 1
