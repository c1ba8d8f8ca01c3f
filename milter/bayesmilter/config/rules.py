"""The config's `[[rules]]`: what one may say, and whether it matches a message."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from bayesmilter.config.validation import parsed, require
from bayesmilter.mail.domains import canonical_domain, domain_of, registered_domain
from bayesmilter.mail.site import Networks

if TYPE_CHECKING:
    from bayesmilter.mail.authentication import AuthResult
    from bayesmilter.mail.message import Message

networks_of = cache(Networks)


class Addresses:
    """Addresses, each written as `user@example.org`, `example.org` or `.example.org` (subdomains)."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns = set()
        for pattern in patterns:
            if not re.fullmatch(r"([^\s@<>*,]*@|\.)?[\w-]+(\.[\w-]+)*", pattern):
                raise ValueError(f'write "{pattern}" as "user@example.org", "example.org" or ".example.org"')
            user, _, domain = pattern.lower().rpartition("@")
            prefix = f"{user}@" if user else "." * domain.startswith(".")
            domain = domain.lstrip(".")
            self._patterns |= {prefix + domain, prefix + canonical_domain(domain)}
        self._suffixes = tuple(pattern for pattern in self._patterns if pattern.startswith("."))

    def __contains__(self, address: str) -> bool:
        user, _, domain = address.rpartition("@")
        return (
            address in self._patterns
            or domain in self._patterns
            or f"{user.partition('+')[0]}@{domain}" in self._patterns
            or domain.endswith(self._suffixes)
        )


addresses_of = cache(Addresses)


class Origin(Struct, frozen=True):
    """Where a message comes from, as far as rules can ask."""

    client: str = ""
    senders: tuple[str, ...] = ()  # the envelope's and From's
    results: Sequence["AuthResult"] = ()
    message: "Message | None" = None


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """Matches when every condition that it has does. A condition is a list, of which one item must match."""

    action: Literal["allow", "tag", "hold", "reject"]
    name: str = ""
    networks: tuple[str, ...] = ()
    senders: tuple[str, ...] = ()
    recipients: tuple[str, ...] = ()
    authentication: tuple[str, ...] = ()
    attachments: tuple[str, ...] = ()
    attachment_types: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    display_names: tuple[str, ...] = ()

    @property
    def reads_content(self) -> bool:
        return bool(self.attachments or self.attachment_types or self.headers or self.display_names)

    def __post_init__(self) -> None:
        require(re.fullmatch(r"[\w.-]{0,40}", self.name), "name", "use up to 40 letters, digits and dashes")
        require(
            self.networks or self.senders or self.recipients or self.authentication or self.reads_content,
            "action",
            "this would apply to all mail; add networks, senders, recipients or another condition",
        )
        parsed("networks", networks_of, self.networks)
        parsed("senders", addresses_of, self.senders)
        parsed("recipients", addresses_of, self.recipients)
        for wanted in self.authentication:
            require(re.fullmatch("[a-z-]+=[a-z]+", wanted), "authentication", 'write it like "dmarc=pass"')
        for header in self.headers:
            require(re.match(r"[!-9;-~]+:", header), "headers", 'write it like "Subject: *invoice*"')
        if self.action == "allow" and self.reads_content:
            require(
                self.networks or self.senders,
                "action",
                "anyone can write these; add networks, or senders with authentication, to allow such mail",
            )
        if self.action == "allow" and self.senders and not self.networks:
            require(
                self.authentication and all(wanted.endswith("=pass") for wanted in self.authentication),
                "senders",
                'anyone can forge a sender; add networks, or authentication = ["dmarc=pass"], to allow one',
            )

    def matches_origin(self, origin: Origin) -> bool:
        if self.networks and origin.client not in networks_of(self.networks):
            return False
        if self.reads_content and not (origin.message and self._matches_content(origin.message)):
            return False
        results = [
            found for found in origin.results if f"{found.method}={found.result}" in self.authentication
        ]
        if self.authentication and not results:
            return False
        if not self.senders:
            return True
        senders = [sender for sender in origin.senders if sender in addresses_of(self.senders)]
        if self.authentication:
            return any(_speaks_of(found, sender) for found in results for sender in senders)
        return bool(senders)

    def _matches_content(self, message: "Message") -> bool:
        from bayesmilter.mail.patterns import header_matches, name_matches, part_matches  # slow to import

        return (
            (not self.attachments or part_matches(message.content.attachments, self.attachments))
            and (not self.attachment_types or part_matches(message.content.types, self.attachment_types))
            and (not self.headers or any(header_matches(message, pattern) for pattern in self.headers))
            and (not self.display_names or name_matches(message, self.display_names))
        )

    def matches_recipient(self, recipient: str) -> bool:
        return not self.recipients or recipient in addresses_of(self.recipients)


def _speaks_of(found: "AuthResult", sender: str) -> bool:
    """A pass vouches only for its own domain: a forger can sign with a domain of their own."""
    if found.result != "pass":
        return True
    return bool(found.domain) and registered_domain(found.domain) == registered_domain(domain_of(sender))
