"""The share of spam that is expected before a message is read: the config's `[prior]` table."""

from typing import Literal

from msgspec import Struct

from bayesmilter.model.info import ModelInfo

# Training folders show what people kept, not what arrives. Past a half, a guess would cost ham.
BOUNDS = (0.25, 0.5)
LIVE_MEMORY = 500  # the live estimate follows about this many messages


class Prior(Struct, frozen=True, forbid_unknown_fields=True):
    spam_share: float | Literal["bounded", "training"] = "bounded"
    domains: dict[str, float] = {}
    live: bool = False
    live_bounds: tuple[float, float] = (0.1, 0.9)

    def site_share(self, info: ModelInfo) -> float:
        if not isinstance(self.spam_share, str):
            return self.spam_share
        if self.spam_share == "training" and not info.is_starter:
            return (info.spam + 1) / (info.spam + info.ham + 2)
        return bounded_share(info)

    def share(self, info: ModelInfo, recipients: tuple[str, ...] = (), live: float | None = None) -> float:
        """The lowest prior among the recipients. A `live` estimate stands in for the site's share."""
        site = self.site_share(info) if live is None else live
        if not self.domains:
            return site
        return min((self._domain_share(address, site) for address in recipients), default=site)

    def _domain_share(self, address: str, site: float) -> float:
        from bayesmilter.mail.domains import canonical_domain, domain_of  # `status` must not load these

        domain = domain_of(address)
        return next((share for name, share in self.domains.items() if canonical_domain(name) == domain), site)


def bounded_share(info: ModelInfo) -> float:
    if info.is_starter:
        return BOUNDS[0]
    return min(max((info.spam + 1) / (info.spam + info.ham + 2), BOUNDS[0]), BOUNDS[1])


class LiveShare:
    """Estimates the spam share of live traffic as the running mean of its probabilities (online EM)."""

    def __init__(self, start: float) -> None:
        self._mean = start

    def observe(self, probability: float) -> None:
        self._mean += (probability - self._mean) / LIVE_MEMORY

    def within(self, bounds: tuple[float, float]) -> float:
        return min(max(self._mean, bounds[0]), bounds[1])
