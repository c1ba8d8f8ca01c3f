"""The review queue: the journal's unsure and held mail, and what has become of it since."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from bayesmilter.store.database import Database, Row
from bayesmilter.store.journal import JournalEntry

# "release" and "delete" are orders, which wait for the host that holds the message.
Hold = Literal["", "held", "release", "delete", "released", "deleted", "gone"]
STILL_HELD = ("held", "release", "delete")

_STILL_HELD = f"hold IN {STILL_HELD}"
_WITH_ENTRY = """SELECT boundary.probability, boundary.verdict, hold, journal.*
    FROM boundary CROSS JOIN journal WHERE journal.id = entry"""


class QueuedMessage(Struct, frozen=True):
    """The probability and verdict are the newest model's. The entry has those of the delivery."""

    probability: float
    verdict: str
    hold: Hold
    entry: JournalEntry


def undecided(database: Database, newest: int | None = None) -> Iterator[Row]:
    """Within `reading`: the id, identity, probability and hold of each message in the queue.

    With `newest`, only the held and the unsure among that many of the latest.
    """
    query = "SELECT entry FROM boundary ORDER BY entry DESC LIMIT 1 OFFSET ?"
    before = (newest and database.value(query, [newest])) or 0
    return database.stream(
        # For a join, PostgreSQL would read the whole journal.
        f"""SELECT entry, (SELECT identity FROM journal WHERE id = entry), probability, hold FROM boundary
            WHERE (verdict = 'unsure' AND entry + 0 > ?) OR {_STILL_HELD}""",
        [before],
    )


def queued_with_ids(database: Database, numbers: Iterable[int]) -> list[QueuedMessage]:
    return [_queued(row) for row in database.rows_for(f"{_WITH_ENTRY} AND entry IN (?)", numbers)]


def held_at(database: Database, host: str) -> list[QueuedMessage]:
    return _where(database, f"boundary.host = ? AND {_STILL_HELD}", [host])


def judged_by_another(database: Database, host: str, model: str, limit: int) -> list[QueuedMessage]:
    """A host's mail that this model has not judged: the held first, and then the newest."""
    order = "ORDER BY hold = 'held' DESC, entry DESC LIMIT ?"
    return _where(database, f"boundary.host = ? AND boundary.model != ? {order}", [host, model, limit])


def queued_as(database: Database, entry: JournalEntry) -> QueuedMessage | None:
    return next(iter(_where(database, "entry = ?", [entry.id])), None)


def set_verdicts(database: Database, model: str, verdicts: Iterable[QueuedMessage]) -> None:
    database.execute_many(
        "UPDATE boundary SET model = ?, probability = ?, verdict = ? WHERE entry = ?",
        [(model, queued.probability, queued.verdict, queued.entry.id) for queued in verdicts],
    )


def set_hold(database: Database, entry: JournalEntry, hold: Hold, only_from: Sequence[Hold] = ()) -> bool:
    """Change the state of a message that is still held, and say whether it was."""
    states = only_from or STILL_HELD
    update = f"UPDATE boundary SET hold = ? WHERE entry = ? AND hold IN ({','.join('?' * len(states))})"
    return bool(database.execute(update, [hold, entry.id, *states]))


def _where(database: Database, condition: str, parameters: Sequence[object] = ()) -> list[QueuedMessage]:
    return [_queued(row) for row in database.rows(f"{_WITH_ENTRY} AND {condition}", parameters)]


def _queued(row: Row) -> QueuedMessage:
    probability, verdict, hold, *entry = row
    return QueuedMessage(probability, verdict, hold, JournalEntry(*entry))
