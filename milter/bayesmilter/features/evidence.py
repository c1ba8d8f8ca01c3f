"""What is known about one message: unordered feature hashes, and no mail text."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from bayesmilter.errors import UserError

EXTRACTOR_VERSION = 1
NO_FINDINGS = bytes(4)
_FEATURE = np.dtype("<u4")
_VERSION = EXTRACTOR_VERSION.to_bytes(4, "little")

Features = NDArray[np.uint32]


class Evidence(Struct, frozen=True, eq=False):
    """`features` are sorted and distinct. `findings` has a byte for each field of `Findings`."""

    features: Features
    findings: bytes = NO_FINDINGS

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evidence) and self.to_bytes() == other.to_bytes()

    def to_bytes(self) -> bytes:
        return _VERSION + self.findings + self.features.astype(_FEATURE, copy=False).tobytes()

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Evidence":
        if blob[0] > EXTRACTOR_VERSION:
            raise UserError("this evidence was stored by a newer bayesmilter: upgrade this host")
        return cls(np.frombuffer(blob, _FEATURE, offset=8), blob[4:8])

    def refreshed(self, newer: "Evidence") -> "Evidence":
        """The newer reading of the same message, keeping what only its delivery could find out."""
        return newer if newer.findings != NO_FINDINGS else Evidence(newer.features, self.findings)
