"""Counts of the journal's mail by hour, verdict and probability, so that a summary reads few rows."""

from bisect import bisect_right
from collections import Counter

from bayesmilter.store.database import Database, Row
from bayesmilter.store.journal import JournalEntry
from bayesmilter.units import HOUR

# A message counts at the highest of these that its probability reaches.
LEVELS = (*(step / 100 for step in range(100)), 0.995, 0.999, 0.9995, 0.9999, 0.99999)
UNSCORED = -1.0  # the level of a test message


def add_to_totals(database: Database, entries: list[JournalEntry]) -> None:
    """Within `writing`. Hours that the journal no longer has are dropped."""
    counts = Counter(
        (
            int(e.judged // HOUR),
            e.verdict,
            UNSCORED if e.gtube else LEVELS[bisect_right(LEVELS, e.probability) - 1],
        )
        for e in entries
    )
    database.execute_many(
        """INSERT INTO journal_totals VALUES (?, ?, ?, ?) ON CONFLICT (hour, verdict, level)
           DO UPDATE SET messages = journal_totals.messages + excluded.messages""",
        [(*key, count) for key, count in counts.items()],
    )
    oldest = database.value("SELECT min(judged) FROM journal") or 0
    database.execute("DELETE FROM journal_totals WHERE hour < ?", [int(oldest // HOUR)])


def verdicts_by_hour(database: Database, since: float) -> list[Row]:
    query = "SELECT hour, verdict, sum(messages) FROM journal_totals WHERE hour >= ? GROUP BY hour, verdict"
    return [
        (hour * HOUR, verdict, int(count))
        for hour, verdict, count in database.rows(query, [int(since // HOUR)])
    ]


def messages_by_level(database: Database, since: float) -> dict[float, int]:
    query = "SELECT level, sum(messages) FROM journal_totals WHERE hour >= ? AND level >= 0 GROUP BY level"
    return {level: int(count) for level, count in database.rows(query, [int(since // HOUR)])}
