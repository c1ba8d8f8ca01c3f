"""What reading mail needs to know about the site: the config's `[site]` table."""

from functools import cache, lru_cache
from ipaddress import ip_address, ip_network

from msgspec import Struct

from bayesmilter.mail.domains import organisation_of

LOOPBACK = ("127.0.0.0/8", "::1")
PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "fc00::/7", "fe80::/10")
MAX_OWN_DOMAINS = 20  # recipients of one message that stand in for `domains`


class Networks:
    """A set of networks in CIDR form. Raises ValueError for one that is not."""

    def __init__(self, networks: tuple[str, ...]) -> None:
        self._networks = [ip_network(network, strict=False) for network in networks]
        self._holds = lru_cache(maxsize=4096)(self._search)

    def __contains__(self, address: str) -> bool:
        return self._holds(address)

    def _search(self, text: str) -> bool:
        try:
            address = ip_address(text)
        except ValueError:
            return False
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in self._networks)


class Site(Struct, frozen=True, forbid_unknown_fields=True):
    trusted_relays: tuple[str, ...] = ()
    authserv_id: str | None = None
    country: str | None = None
    domains: tuple[str, ...] = ()

    def own_domains(self, recipients: tuple[str, ...]) -> set[str]:
        """As registered domains."""
        named = [f"@{domain}" for domain in self.domains]
        return set(map(organisation_of, named or recipients[:MAX_OWN_DOMAINS])) - {""}

    def is_inside(self, address: str) -> bool:
        """Whether it is trusted, or in a private network."""
        return address in _relays(PRIVATE + self.trusted_relays)

    def trusts(self, address: str) -> bool:
        """Whether `address` is loopback or one of the site's own relays."""
        return address in _relays(self.trusted_relays)


@cache
def _relays(networks: tuple[str, ...]) -> Networks:
    return Networks(LOOPBACK + networks)
