"""How well a site's ham covers the kinds of mail that it gets, and so how sure words may be.

A site that has no ham of a kind learns that the kind itself means spam. This needs no numpy, for `status`.
"""

from functools import cached_property

from msgspec import Struct

ENOUGH_HAM = 50  # of a kind, for it to be half covered
IMAGINED_SPAM = 5  # of kinds that have no ham
MAX_DOUBT = 0.6  # the share that is taken off a log ratio that speaks for spam
DOUBTED = 5.5  # as far as this, which wanted mail seldom passes
HALFWAY_SPAM = 30  # of uncovered kinds, for half of that doubt
FIRST_KNEE = 5.8  # a log ratio levels off at 1 above this, with no ham of the kind
NARROW = 0.4
HALFWAY_SAMPLES, LEAST_COUNTS_WEIGHT = 20, 0.25
MOST_ADDED_WEIGHT, HALFWAY_HAM = 2.5, 150
_FORMS = {"plain": "plain text", "html": "HTML", "bulk": "HTML with many links"}


class Coverage(Struct, frozen=True, dict=True):
    """The site's samples, by kind."""

    ham: dict[str, int]
    spam: dict[str, int]

    @cached_property
    def uncovered(self) -> dict[str, float]:
        """The spam of each kind, as far as no ham stands against it."""
        return {
            kind: count / (1 + (self.ham.get(kind, 0) / ENOUGH_HAM) ** 2) for kind, count in self.spam.items()
        }

    @cached_property
    def narrowness(self) -> float:
        """The share of the spam that is uncovered."""
        return (sum(self.uncovered.values()) + IMAGINED_SPAM) / (sum(self.spam.values()) + IMAGINED_SPAM)

    @cached_property
    def background_weight(self) -> float:
        return min(self.narrowness / NARROW, 1.0) ** 2

    @cached_property
    def counts_weight(self) -> float:
        """For the background's counts, which must soon give way where the site's mail is unlike them.

        They weigh more again where much ham has left spam uncovered, since they alone stand against it.
        """
        ham = sum(self.ham.values())
        fading = HALFWAY_SAMPLES / (HALFWAY_SAMPLES + ham + sum(self.spam.values()))
        added = MOST_ADDED_WEIGHT * self._imbalance * ham**2 / (ham**2 + HALFWAY_HAM**2)
        return self.background_weight * (max(fading, LEAST_COUNTS_WEIGHT) + added)

    @cached_property
    def doubt(self) -> float:
        """It is one number for the site, so it leaves the order of messages as it is."""
        return MAX_DOUBT * self._imbalance

    @property
    def _imbalance(self) -> float:
        """From 0 towards 1, as the uncovered spam grows."""
        uncovered = sum(self.uncovered.values())
        return uncovered / (uncovered + HALFWAY_SPAM)

    def levelled(self, log_ratio: float, kind: str) -> float:
        knee = FIRST_KNEE + self.ham.get(kind, 0) / ENOUGH_HAM
        excess = log_ratio - knee
        return knee + excess / (excess + 4) if excess > 0 else log_ratio

    def advice(self) -> str:
        """What to add, or "" if the ham is broad enough."""
        if self.narrowness < NARROW or not self.ham or sum(self.uncovered.values()) < HALFWAY_SPAM / 4:
            return ""
        kinds = sorted(self.uncovered, key=lambda kind: -self.uncovered[kind])[:3]
        if self.ham.get(kinds[0], 0) >= self.spam[kinds[0]] / 2:  # few of both is not narrow
            return ""
        lacking = "; ".join(f"{self.ham.get(kind, 0)} of {_described(kind)}" for kind in kinds)
        return (
            f"the ham is narrow, so less spam is caught: it has only {lacking}. "
            "Add wanted mail of those kinds, such as newsletters, receipts and notices"
        )


def _described(kind: str) -> str:
    language, _, form = kind.partition(" ")
    return (
        f"{_FORMS[form]} in {'other languages' if language == 'Other' else language}" if form else "bounces"
    )
