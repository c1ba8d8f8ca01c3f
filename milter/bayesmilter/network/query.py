"""What a check is given: the facts about one message, and the way to ask DNS."""

from collections.abc import Sequence

from bayesmilter.config.settings import Config
from bayesmilter.mail.message import Message
from bayesmilter.network.lookups import Awaited, L, LookupCache

# Each check's outcome, by the check's name. A check that found nothing out is absent.
NetworkResults = dict[str, int]


class Query:
    """`results` has those of the checks that have run, and `awaited` the look-ups behind them."""

    __slots__ = ("_cache", "awaited", "client", "config", "is_pending", "link_domains", "message", "results")

    def __init__(
        self, message: Message, config: Config, cache: LookupCache, link_domains: Sequence[str] = ()
    ) -> None:
        self.link_domains = link_domains  # known only once the body has been read
        self.message = message
        self.client = message.envelope.client
        self.config = config
        self.results: NetworkResults = {}
        self.awaited: list[Awaited] = []
        self.is_pending = False
        self._cache = cache

    def lookup(self, kind: type[L], key: str) -> L | None:
        """It may not have its answers yet. None if DNS is not to be asked."""
        if not self.config.dns.enabled:
            return None
        lookup = self._cache.get(kind, key, self.client is not None and ":" in self.client.address)
        if lookup and not lookup.settled.is_set:
            self.is_pending = True
        return lookup

    def wait_for(self, kind: type[L], key: str) -> L | None:
        """As `lookup`, and the message will wait for its answers."""
        lookup = self.lookup(kind, key)
        if lookup:
            self.awaited.append((lookup, lookup.usable))
        return lookup
