"""What is known about one message: unordered feature hashes and network results, and no mail text.

It is stored as the version in four bytes, four bytes of header, the results, the keys and the features. The
header is the truncation and the numbers of results and keys. A result is a check's number and its outcome.
In version 1 the header was the outcomes of the first four checks, and the features followed.
"""

from array import array
from collections.abc import Sequence
from enum import IntEnum
from struct import Struct as Layout

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from bayesmilter.errors import UserError
from bayesmilter.features.layout import PAIRING, SENDER
from bayesmilter.network.checks import CHECKS, NUMBERS
from bayesmilter.network.query import NetworkResults

EXTRACTOR_VERSION = 2

_SENDER_SPAN, _PAIRING_SPAN = (1 << 32 - field.hash_shift for field in (SENDER, PAIRING))
_FEATURE = np.dtype("<u4")
_HEADER = Layout("<IBBH")
_RESULT = Layout("<HH")

Features = NDArray[np.uint32]


class Truncation(IntEnum):
    """How much it matters that a message passed a limit."""

    NONE = 0
    OVERSIZE = 1  # as honest mail can be
    TEXT_UNREAD = 2  # the reader may be shown words that were not read
    ABUSIVE = 3  # the same, at a limit that no mail program comes near


class Evidence(Struct, frozen=True, eq=False):
    """`features` are sorted and distinct."""

    features: Features
    results: NetworkResults = {}
    truncation: int = Truncation.NONE
    keys: Sequence[int] = ()  # of its sender: see correspondents.py

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evidence) and self.to_bytes() == other.to_bytes()

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(EXTRACTOR_VERSION, self.truncation, len(self.results), len(self.keys))
        results = sorted([_RESULT.pack(NUMBERS[name], outcome) for name, outcome in self.results.items()])
        return b"".join(
            (header, *results, array("I", self.keys), self.features.astype(_FEATURE, copy=False).data)
        )

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Evidence":
        version, truncation, count, key_count = _HEADER.unpack_from(blob)
        if version > EXTRACTOR_VERSION:
            raise UserError("this evidence was stored by a newer bayesmilter: upgrade this host")
        start = _HEADER.size
        if version == 1:
            truncation, key_count, stored = Truncation.NONE, 0, list(enumerate(blob[4:start]))
        else:
            start += count * _RESULT.size
            stored = list(_RESULT.iter_unpack(blob[_HEADER.size : start]))
        # A host that is upgraded later leaves out the checks that it does not know yet.
        results = {
            CHECKS[number].name: outcome
            for number, outcome in stored
            if number < len(CHECKS) and 0 < outcome < len(CHECKS[number].outcomes)
        }
        words = np.frombuffer(blob, _FEATURE, offset=start)
        features, keys = words[key_count:], words[:key_count]
        if version == 1:
            keys = features[
                (features - SENDER.start < _SENDER_SPAN) | (features - PAIRING.start < _PAIRING_SPAN)
            ]
        return cls(features, results, truncation, keys.tolist())

    def refreshed(self, newer: "Evidence") -> "Evidence":
        """The newer reading of the same message, keeping what only its delivery could find out."""
        keys = list(dict.fromkeys([*newer.keys, *self.keys])) if self.results else newer.keys
        return replace(newer, results=newer.results | self.results, keys=keys)
