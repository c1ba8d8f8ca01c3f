"""The config's `[[blocklists]]`, and ready settings for the common lists."""

import re
from typing import Literal

from msgspec import Struct

from bayesmilter.config.validation import parsed, require
from bayesmilter.mail.site import Networks

MAX_BLOCKLISTS = 10


class Blocklist(Struct, frozen=True, forbid_unknown_fields=True):
    """A `name` of the ready ones supplies whatever else is left out."""

    name: str
    key: str = ""  # an access key, which must never be shown
    kind: Literal["ip", "domain", ""] = ""
    zone: str = ""
    codes: tuple[str, ...] = ()  # the answers that mean "listed", as addresses or networks
    test_entry: str = ""  # what the list always holds (RFC 5782, section 5)

    def __post_init__(self) -> None:
        require(re.fullmatch(r"[\w.-]{1,40}", self.name), "name", "use up to 40 letters, digits and dashes")
        ready = ", ".join(_READY)
        require(
            self.name in _READY or (self.kind and self.zone and self.codes),
            "name",
            f"use one of {ready}; or add kind, zone and codes",
        )
        require(re.fullmatch(r"\w{0,63}", self.key), "key", "use letters and digits alone")
        require(
            not self.key or self.name in _KEYED_ZONES or "{key}" in self.zone,
            "key",
            "show its place in zone, with {key}",
        )
        require(re.fullmatch(r"([\w{}-]+\.)*[\w-]*", self.zone), "zone", 'write it like "bl.example.org"')
        parsed("codes", Networks, self.codes)

    def completed(self) -> "Blocklist":
        kind, zone, codes, test_entry = _READY.get(self.name, (self.kind, "", (), ""))
        kind = self.kind or kind
        zone = self.zone or (_KEYED_ZONES.get(self.name, zone) if self.key else zone)
        test_entry = self.test_entry or test_entry or ("127.0.0.2" if kind == "ip" else "test")
        return Blocklist(
            self.name, "", kind, zone.replace("{key}", self.key).lower(), self.codes or codes, test_entry
        )


def _codes(*numbers: int) -> tuple[str, ...]:
    return tuple(f"127.0.0.{number}" for number in numbers)


# An odd answer from the last two means that the question was refused.
_READY: dict[str, tuple[Literal["ip", "domain", ""], str, tuple[str, ...], str]] = {
    "spamhaus-zen": ("ip", "zen.spamhaus.org", _codes(2, 3, 4, 5, 6, 7, 9, 10, 11), ""),
    "spamhaus-dbl": (
        "domain",
        "dbl.spamhaus.org",
        tuple(f"127.0.1.{n}" for n in (2, 4, 5, 6)),
        "dbltest.com",
    ),
    "spamcop": ("ip", "bl.spamcop.net", _codes(2), ""),
    "psbl": ("ip", "psbl.surriel.com", _codes(2), ""),
    "mailspike": ("ip", "bl.mailspike.net", _codes(2, 10, 11, 12), ""),
    "surbl": (
        "domain",
        "multi.surbl.org",
        _codes(*(n for n in range(8, 256, 2) if n & 0xD8)),
        "test.surbl.org",
    ),
    "uribl": ("domain", "multi.uribl.com", _codes(2, 6, 10, 14), "test.uribl.com"),
}
_KEYED_ZONES = {"spamhaus-zen": "{key}.zen.dq.spamhaus.net", "spamhaus-dbl": "{key}.dbl.dq.spamhaus.net"}
