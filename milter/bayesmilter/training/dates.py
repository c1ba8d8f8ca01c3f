"""Notices when ham and spam are from different times, so that a model could tell them apart by their age."""

from collections.abc import Iterable
from datetime import date, timedelta

from bayesmilter.units import DAY

OUTLIER_SHARE = 0.05  # at each end, since spam's dates are often forged
MIN_SHARED = 0.5
MIN_DATED = 10
SLACK_SECONDS = 7 * DAY  # mail does not age within a week
_EPOCH = date(1970, 1, 1)
_LAST_DAY = (date.max - _EPOCH).days


def date_mismatch(ham: Iterable[float | None], spam: Iterable[float | None]) -> str | None:
    """A sentence with both periods, if most of either class lies outside the other's."""
    classes = [sorted(moment for moment in dates if moment is not None) for dates in (ham, spam)]
    if min(map(len, classes)) < MIN_DATED:
        return None
    periods = [_period(dates) for dates in classes]
    shared = min(
        sum(first - SLACK_SECONDS <= moment <= last + SLACK_SECONDS for moment in dates) / len(dates)
        for dates, (first, last) in zip(classes, reversed(periods), strict=True)
    )
    if shared >= MIN_SHARED:
        return None
    of_ham, of_spam = (f"{_day(first)} to {_day(last)}" for first, last in periods)
    return f"Ham and spam cover different dates: most ham is from {of_ham}, and most spam from {of_spam}."


def _period(dates: list[float]) -> tuple[float, float]:
    outliers = int(len(dates) * OUTLIER_SHARE)
    return dates[outliers], dates[-1 - outliers]


def _day(moment: float) -> date:
    return _EPOCH + timedelta(days=min(max(moment // DAY, 0), _LAST_DAY))
