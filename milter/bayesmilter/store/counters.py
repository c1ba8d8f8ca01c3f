"""The table of named numbers that each schema has, and the clock for expiry that is kept in it."""

import time

from bayesmilter.store.database import Database

COUNTERS = "name TEXT PRIMARY KEY, value INTEGER NOT NULL"


def counter(database: Database, name: str) -> int:
    return int(database.value(f"SELECT value FROM {database.schema.counters} WHERE name = ?", [name]) or 0)


def set_counter(database: Database, name: str, value: int) -> None:
    database.execute(
        f"INSERT INTO {database.schema.counters} VALUES (?, ?) "
        "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        [name, value],
    )


def advance(database: Database, name: str) -> int:
    """Add one to a counter, within `writing`, and return it."""
    value = counter(database, name) + 1
    set_counter(database, name, value)
    return value


def expiry_time(database: Database, name: str, max_step: float, start: float | None = None) -> float:
    """Within `writing`: the time to count ages from. It follows the clock by at most `max_step` a call.

    So a clock that is wrong for a moment expires next to nothing. `start` is the first call's last time.
    """
    now = time.time()
    last = counter(database, name) or start or now
    steady = min(max(now, last - max_step), last + max_step)
    set_counter(database, name, int(steady))
    return min(now, steady)
