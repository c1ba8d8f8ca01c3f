"""SPF (RFC 7208): may the client send mail for the envelope sender's domain?"""

import re
from collections.abc import Generator
from enum import IntEnum
from ipaddress import IPv4Address, IPv6Address, ip_address
from socket import AF_INET, AF_INET6, inet_pton
from typing import TypeVar
from urllib.parse import quote

from bayesmilter.mail.domains import canonical_domain, domain_of
from bayesmilter.mail.message import Envelope
from bayesmilter.network.lookups import Lookup, reverse_name
from bayesmilter.network.query import Query
from bayesmilter.network.records import Answer, Inquiry, Question, RecordType

MAX_TERMS, MAX_VOID_LOOKUPS, MAX_HOSTS = 10, 2, 10  # section 4.6.4


class SpfResult(IntEnum):
    TEMPERROR = 0
    NONE = 1
    PASS = 2
    FAIL = 3
    SOFTFAIL = 4
    NEUTRAL = 5
    PERMERROR = 6


LIKELIHOODS = ((0.06, 0.09), (0.90, 0.83), (0.008, 0.025), (0.012, 0.025), (0.01, 0.015), (0.01, 0.015))

_QUALIFIERS = {
    "": SpfResult.PASS,
    "+": SpfResult.PASS,
    "-": SpfResult.FAIL,
    "~": SpfResult.SOFTFAIL,
    "?": SpfResult.NEUTRAL,
}
_MACRO = r"%\{([slodiphv])([1-9]\d{0,5})?(r?)([-.+,/_=]*)\}|%([%_-])"
_MACROS = re.compile(_MACRO, re.IGNORECASE)
_MACRO_STRING = re.compile(rf"(?:[!-$&-~]|{_MACRO})*+", re.IGNORECASE)
_DOMAIN_END = re.compile(
    r"(?:\.(?!\d+\.?\Z)[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?\.?|\}|%[%_-])\Z", re.IGNORECASE
)
_MODIFIER = re.compile(r"([a-z][\w.-]*)=(.*)", re.IGNORECASE | re.ASCII | re.DOTALL)
_MECHANISM = re.compile(
    r"([-+~?]?)(all|include|exists|ptr|a|mx|ip4|ip6)(?::(.+?))?(?:/(0|[1-9]\d{0,2}))?(?://(0|[1-9]\d{0,2}))?",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)
_NAME = re.compile(r"(?:[ -\-/-~]{1,63}\.)+[ -\-/-~]{1,63}")

# The qualifier, the name, the target, and the prefix lengths for IPv4 and IPv6.
Mechanism = tuple[str, str, str, str, str]
T = TypeVar("T")
Steps = Generator[list[Question], list[Answer], T]


class _StopError(Exception):
    """Ends the whole evaluation. Without a result, it needs more of the envelope than it was given."""

    def __init__(self, result: SpfResult | None) -> None:
        self.result = result


class SpfEvaluation:
    """Without `sender`, a record whose macros need it gives None."""

    def __init__(self, address: str, sender: str | None, helo: str) -> None:
        self.answers: list[Answer] = []
        client = ip_address(address)
        self._client: IPv4Address | IPv6Address = getattr(client, "ipv4_mapped", None) or client
        self._kind: RecordType = "A" if self._client.version == 4 else "AAAA"
        self._sender, self._helo, self._first_domain = sender, helo, ""
        self._terms = self._void_lookups = 0

    def run(self, domain: str) -> Steps[SpfResult | None]:
        self._first_domain = domain
        try:
            return (yield from self._check_host(domain))
        except _StopError as stop:
            return stop.result

    def _check_host(self, domain: str) -> Steps[SpfResult]:
        records = [text for text in (yield from self._ask(domain, "TXT")) if is_spf_record(text)]
        if not records:
            return SpfResult.NONE
        _require(len(records) == 1)
        mechanisms, redirect = _parse(records[0])
        for mechanism in mechanisms:
            if (yield from self._matches(mechanism, domain)):
                return _QUALIFIERS[mechanism[0]]
        if not redirect:
            return SpfResult.NEUTRAL
        result = yield from self._check_host((yield from self._target(redirect, domain)))
        _require(result is not SpfResult.NONE)
        return result

    def _matches(self, mechanism: Mechanism, domain: str) -> Steps[bool]:
        _, name, written, length4, length6 = mechanism
        if name == "all":
            return True
        if name in ("ip4", "ip6"):
            return (name == "ip4") == (self._kind == "A") and self._is_in(written, length4)
        target = yield from self._target(written, domain)
        if name == "include":
            result = yield from self._check_host(target)
            _require(result is not SpfResult.NONE)
            return result is SpfResult.PASS
        if name == "ptr":
            names = yield from self._confirmed_names()
            return any(f".{each}".endswith(f".{target}") for each in names)
        records = yield from self._ask(
            target, "A" if name == "exists" else "MX" if name == "mx" else self._kind
        )
        self._void_lookups += not records
        _require(self._void_lookups <= MAX_VOID_LOOKUPS)
        if name == "exists":
            return bool(records)
        has_failed = False
        if name == "mx":
            _require(len(records) <= MAX_HOSTS)
            answers = yield from self._ask_all([(host, self._kind) for host in records])
            records = tuple(address for answer in answers for address in answer.records)
            has_failed = any(answer.failed for answer in answers)
        matches = any(self._is_in(address, length4 if self._kind == "A" else length6) for address in records)
        if has_failed and not matches:
            raise _StopError(SpfResult.TEMPERROR)
        return matches

    def _is_in(self, address: str, length: str) -> bool:
        unused = self._client.max_prefixlen - int(length) if length else 0
        number = int.from_bytes(inet_pton(AF_INET if self._kind == "A" else AF_INET6, address))
        return number >> unused == int(self._client) >> unused

    def _target(self, written: str, domain: str) -> Steps[str]:
        """The name that a term asks about, which counts against the limit."""
        self._terms += 1
        _require(self._terms <= MAX_TERMS)
        confirmed = "unknown"
        if "%{p" in written.lower():
            names = yield from self._confirmed_names()
            confirmed = max(
                names, key=lambda name: (name == domain, name.endswith(f".{domain}")), default=confirmed
            )
        target = _MACROS.sub(
            lambda macro: self._expand(macro, domain, confirmed), written or "%{d}"
        ).removesuffix(".")
        return (target if len(target) <= 253 else target[-254:].partition(".")[2]).lower()

    def _expand(self, macro: re.Match[str], domain: str, confirmed: str) -> str:
        letter, count, is_reversed, delimiters, escaped = macro.groups()
        if escaped:
            return {"%": "%", "_": " ", "-": "%20"}[escaped]
        if self._sender is None and letter.lower() in "slh":
            raise _StopError(None)
        user = (self._sender or "").rpartition("@")[0] or "postmaster"
        is_ipv4 = self._client.version == 4
        value = {
            "s": f"{user}@{self._first_domain}",
            "l": user,
            "o": self._first_domain,
            "d": domain,
            "i": str(self._client) if is_ipv4 else ".".join(self._client.exploded.replace(":", "")),
            "p": confirmed,
            "h": self._helo,
            "v": "in-addr" if is_ipv4 else "ip6",
        }[letter.lower()]
        parts = re.split(f"[{re.escape(delimiters or '.')}]", value)[:: -1 if is_reversed else 1]
        value = ".".join(parts[-int(count or 0) :])
        return quote(value, safe="") if letter.isupper() else value

    def _confirmed_names(self) -> Steps[list[str]]:
        """A failure here is no error (section 5.5)."""
        [pointers] = yield from self._ask_all([(reverse_name(str(self._client)), "PTR")])
        names = pointers.records[:MAX_HOSTS]
        answers = yield from self._ask_all([(name, self._kind) for name in names])
        return [
            name
            for name, answer in zip(names, answers, strict=True)
            if self._client in map(ip_address, answer.records)
        ]

    def _ask(self, name: str, kind: RecordType) -> Steps[tuple[str, ...]]:
        [answer] = yield from self._ask_all([(name, kind)])
        if answer.failed:
            raise _StopError(SpfResult.TEMPERROR)
        return answer.records

    def _ask_all(self, questions: list[Question]) -> Steps[list[Answer]]:
        """A name that DNS cannot hold does not exist."""
        asked = [each for each in questions if len(each[0]) <= 253 and _NAME.fullmatch(each[0])]
        answers = dict(zip(asked, (yield asked), strict=True))
        self.answers += answers.values()
        return [answers.get(each, Answer("no_name")) for each in questions]


class SpfLookup(Lookup):
    """Its key is the address and the domain. If the record's macros need them, HELO and the sender follow."""

    __slots__ = ("result",)

    def __init__(self) -> None:
        super().__init__()
        self.result: SpfResult | None = SpfResult.TEMPERROR

    @staticmethod
    def can_ask(key: str) -> bool:
        return True

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        address, domain, *personal = key.split("\0", 3)
        evaluation = SpfEvaluation(
            address, personal[1] if personal else None, personal[0] if personal else ""
        )
        self.result = yield from evaluation.run(domain)
        self._conclude(evaluation.answers or [Answer("no_name")])


def check(query: Query) -> SpfResult:
    client, envelope = query.client, query.message.envelope
    if client is None:
        return SpfResult.NONE if query.config.dns.enabled else SpfResult.TEMPERROR
    key = f"{client.address}\0{checked_domain(envelope)}"
    lookup = query.wait_for(SpfLookup, key)
    if lookup and lookup.result is None:
        lookup = query.wait_for(SpfLookup, f"{key}\0{client.helo[:255]}\0{(envelope.sender or '')[-320:]}")
    return (lookup and lookup.result) or SpfResult.TEMPERROR


def checked_domain(envelope: Envelope) -> str:
    """The null sender answers for its HELO name (section 2.4)."""
    return (
        domain_of(envelope.sender)
        if envelope.sender
        else canonical_domain(envelope.client.helo if envelope.client else "")
    )


def is_spf_record(text: str) -> bool:
    return text[:7].lower() in ("v=spf1", "v=spf1 ")


def _parse(record: str) -> tuple[list[Mechanism], str]:
    """With its redirect. An error anywhere in a record is one for all clients (section 4.6)."""
    mechanisms: list[Mechanism] = []
    modifiers: dict[str, str] = {}
    for term in filter(None, record.split(" ")[1:]):
        if modifier := _MODIFIER.fullmatch(term):
            name, value = modifier[1].lower(), modifier[2]
            is_known = name in ("redirect", "exp")
            _require(
                _is_domain_spec(value) and name not in modifiers
                if is_known
                else _MACRO_STRING.fullmatch(value)
            )
            modifiers[name] = value
            continue
        found = _MECHANISM.fullmatch(term) if len(term) < 1000 else None
        if not found:
            raise _StopError(SpfResult.PERMERROR)
        qualifier, name, target, length4, length6 = found.groups("")
        name = name.lower()
        if name in ("ip4", "ip6"):
            _require(not length6 and _is_network(target, length4, int(name[2])))
        else:
            _require(
                _is_domain_spec(target) and name != "all" if target else name not in ("include", "exists")
            )
            _require(
                int(length4 or 0) <= 32 and int(length6 or 0) <= 128
                if name in ("a", "mx")
                else not length4 + length6
            )
        mechanisms.append((qualifier, name, target, length4, length6))
    return mechanisms, modifiers.get("redirect", "")


def _is_domain_spec(text: str) -> bool:
    return bool(_MACRO_STRING.fullmatch(text) and _DOMAIN_END.search(text[-80:]))


def _is_network(address: str, length: str, version: int) -> bool:
    try:
        return int(length or 0) <= 8 * len(inet_pton(AF_INET if version == 4 else AF_INET6, address))
    except (OSError, ValueError):
        return False


def _require(condition: object) -> None:
    if not condition:
        raise _StopError(SpfResult.PERMERROR)
