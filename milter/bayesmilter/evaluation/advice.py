"""Suggests thresholds. One that costs ham is suggested only if the 95% bound on that cost is low enough."""

from math import ceil, log

from msgspec import Struct

from bayesmilter.evaluation.measures import CONFIDENCE, THRESHOLDS, Scored, lower_bound, upper_bound

MIN_SPAM_FLAGGED = 0.98
HIGHEST_UNSURE = 0.5
LOWEST_SPAM = 0.9
MAX_HAM_JUNKED = 0.005
LOWEST_REJECT = 0.999
MAX_HAM_REJECTED = 0.001


class Suggestion(Struct, frozen=True):
    key: str
    value: float | None  # None: this mail is no ground for a change
    reason: str


def suggestions(scored: Scored) -> list[Suggestion]:
    return [
        _unsure(scored),
        _costly("spam", scored, LOWEST_SPAM, MAX_HAM_JUNKED, allow_losses=True),
        _costly("reject", scored, LOWEST_REJECT, MAX_HAM_REJECTED, allow_losses=False),
    ]


def _unsure(scored: Scored) -> Suggestion:
    for threshold in sorted((t for t in THRESHOLDS if t <= HIGHEST_UNSURE), reverse=True):
        if lower_bound(scored.caught(threshold), scored.spam) >= MIN_SPAM_FLAGGED:
            return Suggestion("unsure", threshold, f"the highest to flag {MIN_SPAM_FLAGGED:.0%} of spam")
    return Suggestion("unsure", None, f"no threshold is shown to flag {MIN_SPAM_FLAGGED:.0%} of spam")


def _costly(key: str, scored: Scored, lowest: float, limit: float, *, allow_losses: bool) -> Suggestion:
    needed = ceil(log(1 - CONFIDENCE) / log(1 - limit))
    if scored.ham < needed:
        return Suggestion(key, None, f"it takes {needed:,} ham to show a loss under {limit:.1%}")
    goal = f"lose under {limit:.1%} of ham" if allow_losses else "lose no ham"
    for threshold in (t for t in THRESHOLDS if t >= lowest and scored.caught(t)):
        lost = scored.lost(threshold)
        if upper_bound(lost, scored.ham) <= limit and (allow_losses or not lost):
            return Suggestion(key, threshold, f"the lowest from {lowest} up to {goal}")
    return Suggestion(key, None, f"no threshold that catches spam is shown to {goal}")
