"""Keeps the training set within its limits of size and age. People's corrections always stay."""

from bayesmilter.model.info import MIN_HAM_TO_BLOCK
from bayesmilter.store.counters import expiry_time, set_counter
from bayesmilter.store.database import Database
from bayesmilter.store.history import remove
from bayesmilter.store.samples import count_samples
from bayesmilter.store.votes import LessonKind
from bayesmilter.units import DAY

# Age alone never takes a class below the size at which a model may hold or reject.
KEPT_AT_ANY_AGE = MIN_HAM_TO_BLOCK

_REMOVABLE = f"FROM samples WHERE spam = ? AND kind < {LessonKind.CORRECTION:d}"


def oldest_date(database: Database, max_age_days: int | None) -> float | None:
    """Where the limit on age lies. The service builds at least daily while there is one."""
    with database.writing():
        if max_age_days is None:
            set_counter(database, "clock", 0)
            return None
        return expiry_time(database, "clock", 2 * DAY) - max_age_days * DAY


def expire(database: Database, max_samples: int, oldest_date: float | None) -> int:
    """Forget what is past the limits, and return the number of samples that went."""
    gone = 0
    if oldest_date is not None:
        for spam, count in enumerate(count_samples(database)):
            query = f"SELECT identity {_REMOVABLE} AND dated < ? ORDER BY dated, identity LIMIT ?"
            gone += _forget(database, query, [spam, oldest_date], count - KEPT_AT_ANY_AGE)
    ham, spam = count_samples(database)
    # Each class has a right to half of the room, and may use what the other leaves free.
    for label, count, other in ((0, ham, spam), (1, spam, ham)):
        room = max(max_samples // 2, max_samples - other)
        query = f"SELECT identity {_REMOVABLE} ORDER BY kind, dated, identity LIMIT ?"
        gone += _forget(database, query, [label], count - room)
    return gone


def _forget(database: Database, query: str, parameters: list[object], most: int) -> int:
    if most <= 0:
        return 0
    with database.writing():  # or a sample could become a correction between choosing and removing it
        return remove(database, [identity for (identity,) in database.rows(query, [*parameters, most])])
