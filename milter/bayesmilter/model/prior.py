"""The share of spam that is expected before a message is read: the config's `[prior]` table."""

from bayesmilter.config.settings import Prior
from bayesmilter.mail.domains import canonical_domain, domain_of
from bayesmilter.model.info import ModelInfo

# Training folders show what people kept, not what arrives. Past a half, a guess would cost ham.
BOUNDS = (0.25, 0.5)
LIVE_MEMORY = 500  # the live estimate follows about this many messages


def site_share(prior: Prior, info: ModelInfo) -> float:
    if not isinstance(prior.spam_share, str):
        return prior.spam_share
    if prior.spam_share == "training" and not info.is_starter:
        return (info.spam + 1) / (info.spam + info.ham + 2)
    return bounded_share(info)


def share_for(
    prior: Prior, info: ModelInfo, recipients: tuple[str, ...] = (), live: float | None = None
) -> float:
    """The lowest prior among the recipients. A `live` estimate stands in for the site's share."""
    site = site_share(prior, info) if live is None else live
    if not prior.domains:
        return site
    shares = {canonical_domain(name): share for name, share in prior.domains.items()}
    return min((shares.get(domain_of(address), site) for address in recipients), default=site)


def bounded_share(info: ModelInfo) -> float:
    if info.is_starter:
        return BOUNDS[0]
    return min(max((info.spam + 1) / (info.spam + info.ham + 2), BOUNDS[0]), BOUNDS[1])


class LiveShare:
    """Estimates the spam share of live traffic as the running mean of its probabilities (online EM)."""

    def __init__(self) -> None:
        self.latest = 0.0  # estimate
        self._mean = 0.0

    def estimate(self, start: float, bounds: tuple[float, float]) -> float:
        """`start` stands in until there are observations."""
        self._mean = self._mean or start
        self.latest = min(max(self._mean, bounds[0]), bounds[1])
        return self.latest

    def observe(self, probability: float) -> None:
        self._mean += (probability - self._mean) / LIVE_MEMORY
