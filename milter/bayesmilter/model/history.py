"""How much ham and spam the site has had under each key of `features/correspondents.py`."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

MAX_COUNT = 255
MAX_KEYS = 1 << 20  # past it, the keys that the fewest samples have are dropped
ENTRY_BYTES = 6

_PENDING = 1 << 20  # keys that are gathered before they are counted


class History:
    """Sorted keys, and then a count of ham and of spam for each."""

    __slots__ = ("_counts", "_keys", "data")

    def __init__(self, data: bytes | memoryview = b"") -> None:
        self.data = memoryview(data)
        size = len(data) // ENTRY_BYTES
        self._keys, self._counts = self.data[: 4 * size].cast("I"), self.data[4 * size :]

    def counts(self, key: int) -> tuple[int, int]:
        place = bisect_left(self._keys, key)
        if place < len(self._keys) and self._keys[place] == key:
            return self._counts[2 * place], self._counts[2 * place + 1]
        return 0, 0

    def has_ham(self, keys: Iterable[int], least: int = 1) -> bool:
        return any(self.counts(key)[0] >= least for key in keys)


class HistoryCounter:
    def __init__(self, start: History | None = None) -> None:
        data = start.data if start else b""
        size = len(data) // ENTRY_BYTES
        self._keys = np.frombuffer(data, np.uint32, size)
        self._counts = np.frombuffer(data, np.uint8, offset=4 * size).reshape(size, 2).astype(np.int64)
        self._pending: tuple[list[int], list[int]] = [], []

    def add(self, keys: Iterable[int], spam: bool) -> None:
        self._pending[spam].extend(keys)
        if len(self._pending[spam]) > _PENDING:
            self._count()

    def history(self) -> History:
        self._count()
        return History(self._keys.tobytes() + self._counts.clip(max=MAX_COUNT).astype(np.uint8).tobytes())

    def _count(self) -> None:
        ham, spam = (np.array(each, np.uint32) for each in self._pending)
        keys, places = np.unique(np.concatenate((self._keys, ham, spam)), return_inverse=True)
        known, of_ham, of_spam = np.split(places, [len(self._keys), len(self._keys) + len(ham)])
        counts = np.column_stack([np.bincount(each, minlength=len(keys)) for each in (of_ham, of_spam)])
        counts[known] += self._counts
        kept = np.sort(np.argsort(-(counts @ (2, 1)), kind="stable")[:MAX_KEYS])
        self._keys, self._counts, self._pending = keys[kept], counts[kept], ([], [])
