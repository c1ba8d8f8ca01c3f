"""The date node. It never uses the absolute date, which would only give away a folder's age."""

from datetime import date
from functools import lru_cache

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.mail.dates import parse_moment
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.units import HOUR

_WIDELY_KEPT_HOLIDAYS = {(1, 1), (12, 25)}


def read_date(message: Message, site: Site, collector: FeatureCollector) -> None:
    written = message.fields.get("date")
    collector.attribute(layout.DATE_MISSING, written is None)
    if written is None:
        return
    moment = parse_moment(written)
    collector.attribute(layout.DATE_INVALID, moment is None)
    if moment is None:
        return
    collector.attribute(layout.HOUR, moment.hour)
    collector.attribute(layout.WEEKDAY, moment.day.weekday())
    collector.attribute(layout.HOLIDAY, is_holiday(moment.day, site.country))
    if (arrival := message.envelope.arrival) is not None:
        # Whole hours, so that the second between Received and our own clock makes no difference.
        hours = round((moment.timestamp - arrival) / HOUR)
        collector.attribute(layout.DATE_AHEAD, hours > 0)
        collector.number(layout.DATE_SKEW, abs(hours))


@lru_cache(maxsize=4096)
def is_holiday(day: date, country: str | None) -> bool:
    if country is None:
        return (day.month, day.day) in _WIDELY_KEPT_HOLIDAYS
    from holidays import country_holidays  # slow to import, and most sites set no country

    return day in country_holidays(country.upper())
