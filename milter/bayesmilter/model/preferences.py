"""Users' moves and the allow and block lists, as scoring reads them: a sorted file that all processes map.

The file is a copy of what the training set holds. It has an epoch, a revision, and then a cell for each key.
"""

import mmap
from bisect import bisect_left
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path

from bayesmilter.mail.domains import domain_of, mailbox_of, organisation_of
from bayesmilter.policy import Preference

HEADER_CELLS = 2
STATE_BITS = 2
UNSET, HAM, SPAM = range(3)

_ALLOWED, _BLOCKED = Preference("ham", "allowed"), Preference("spam", "blocked")
_MOVES = {HAM: Preference("ham", "user-rescued"), SPAM: Preference("spam", "user-junked")}


def preferences_path(state_dir: Path) -> Path:
    return state_dir / "preferences"


def preference_key(is_listed: bool, recipient: str, sender: str) -> int:
    """A sender must not be able to invent an address with another's key, so the hash is a strong one."""
    text = f"{is_listed:d}\n{recipient}\n{sender}".encode(errors="replace")
    return int.from_bytes(blake2b(text, digest_size=8).digest()) >> STATE_BITS + 1


class Preferences:
    def __init__(self, path: Path | None = None) -> None:
        """Raises OSError or ValueError."""
        self._cells = memoryview(b"").cast("Q")
        if path:
            with path.open("rb") as file:
                data = memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
            self._cells = data[: len(data) // 8 * 8].cast("Q")[HEADER_CELLS:]

    def __bool__(self) -> bool:
        return bool(self._cells)

    def of(self, recipient: str, author: str, is_aligned: bool, sender: str) -> Preference | None:
        """`sender` is the verified one, if any. A user's move outranks only the site's allow list."""
        mailbox = mailbox_of(recipient)
        for owner in (mailbox, ""):
            states = (self._state(preference_key(True, owner, name)) for name in _names(author))
            listed = next((each for each in states if each == SPAM or (each and is_aligned)), UNSET)
            if listed == SPAM or (listed and owner):
                return _BLOCKED if listed == SPAM else _ALLOWED
        moved = self._state(preference_key(False, mailbox, sender)) if sender else UNSET
        return _MOVES.get(moved, _ALLOWED if listed else None)

    def _state(self, key: int) -> int:
        place = bisect_left(self._cells, key << STATE_BITS)
        cell = self._cells[place] if place < len(self._cells) else 0
        return cell - (key << STATE_BITS) if cell >> STATE_BITS == key else UNSET


def _names(author: str) -> Iterator[str]:
    """The address, and the domains above it as far as the registered one."""
    yield mailbox_of(author)
    labels, shortest = domain_of(author).split("."), organisation_of(author).count(".") + 1
    for count in range(min(len(labels), shortest + 4), shortest - 1, -1):
        yield ".".join(labels[-count:])
