"""The dates in Date and Received headers."""

from datetime import date
from email.utils import parsedate_tz

from msgspec import Struct

from bayesmilter.units import DAY, HOUR

_EPOCH = date(1970, 1, 1).toordinal()


class Moment(Struct, frozen=True):
    day: date  # day and hour are on the writer's own clock
    hour: int
    timestamp: float


def parse_moment(value: bytes) -> Moment | None:
    """None for a date that can't be read or doesn't exist."""
    try:
        fields = parsedate_tz(value[:200].decode("latin-1"))
        if fields is None:
            return None
        day = date(*fields[:3])
    except (ValueError, OverflowError, IndexError):
        return None
    hour, minute, second = fields[3:6]
    offset = fields[9] or 0
    if not (0 <= hour < 24 and 0 <= minute < 60 and 0 <= second <= 60 and abs(offset) < DAY):
        return None
    seconds = (day.toordinal() - _EPOCH) * DAY + hour * HOUR + minute * 60 + second - offset
    return Moment(day, hour, float(seconds))
