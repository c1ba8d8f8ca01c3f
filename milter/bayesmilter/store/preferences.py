"""Users' moves and the administrator's allow and block lists. Every change is made within `writing`."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from bayesmilter.model.preferences import HAM, SPAM, UNSET, preference_key
from bayesmilter.store.counters import advance, counter, set_counter
from bayesmilter.store.database import Database, Row

LISTED = 0  # the batch of the allow and block lists, which no undo takes


class PreferenceRow(Struct, gc=False):
    """A row of the table `preferences`. The recipient "" is the whole site."""

    id: int
    batch: int
    teacher: str
    taught: float
    recipient: str
    sender: str
    spam: bool
    digest: int = 0
    has_lesson: bool = False  # the same move is counted among the lessons, or in another row
    identity: bytes = b""  # of the message that was moved


def add_preferences(database: Database, rows: Sequence[PreferenceRow]) -> None:
    last = counter(database, "preference")
    for number, row in enumerate(rows, last + 1):
        row.id, row.digest = number, preference_key(row.batch == LISTED, row.recipient, row.sender)
    database.insert("preferences", [astuple(row) for row in rows])
    set_counter(database, "preference", last + len(rows))
    _update_states(database, {row.digest for row in rows})


def remove_preferences(database: Database, condition: str, parameters: Sequence[object]) -> int:
    """Returns how many of them were no lessons too. The condition calls the table `lessons`."""
    rows = database.rows(
        f"SELECT id, digest, has_lesson FROM preferences AS lessons WHERE {condition}", parameters
    )
    database.execute_many("DELETE FROM preferences WHERE id = ?", [row[:1] for row in rows])
    _update_states(database, {digest for _, digest, _ in rows})
    return sum(not has_lesson for _, _, has_lesson in rows)


def unlist(database: Database, recipient: str, sender: str, spam: bool) -> bool:
    parameters = [preference_key(True, recipient, sender), int(spam)]
    return bool(remove_preferences(database, "digest = ? AND spam = ?", parameters))


def listed(database: Database, spam: bool) -> list[PreferenceRow]:
    query = f"SELECT * FROM preferences WHERE batch = {LISTED} AND spam = ? ORDER BY recipient, sender"
    return [PreferenceRow(*row) for row in database.rows(query, [int(spam)])]


def latest_moves(database: Database, sender: str) -> dict[str, bool]:
    """Whether it was to Junk, by user."""
    query = (
        f"SELECT teacher, spam FROM preferences WHERE sender = ? AND batch != {LISTED} ORDER BY taught, id"
    )
    return {teacher: bool(spam) for teacher, spam in database.rows(query, [sender])}


def personal_moves(database: Database, identities: Iterable[bytes] | None = None) -> dict[bytes, bool]:
    """Whether it went to Junk, for each of these messages, or of all, that a user moved without teaching."""
    query = f"SELECT identity, spam FROM preferences WHERE has_lesson = 0 AND batch + 0 != {LISTED}"
    if identities is None:
        rows = database.rows(f"{query} ORDER BY taught, id")
    else:
        rows = database.rows_for(f"{query} AND identity IN (?) ORDER BY taught, id", identities)
    return {identity: bool(spam) for identity, spam in rows}


def preferences_version(database: Database) -> tuple[int, int]:
    """The epoch and the revision. A copy from another epoch is of no use."""
    return counter(database, "preferences epoch"), counter(database, "preferences revision")


def begin_epoch(database: Database) -> None:
    set_counter(database, "preferences epoch", time.time_ns())


def states_since(database: Database, revision: int) -> Iterator[Row]:
    return database.stream("SELECT digest, state FROM preference_states WHERE revision > ?", [revision])


def _update_states(database: Database, digests: set[int]) -> None:
    """Each user's latest move stands. Where an alias leads to several users, one rescue is enough."""
    if not digests:
        return
    if not counter(database, "preferences epoch"):
        begin_epoch(database)
    moves: defaultdict[int, dict[str, int]] = defaultdict(dict)
    query = "SELECT digest, teacher, spam FROM preferences WHERE digest IN (?) ORDER BY taught, id"
    for digest, teacher, spam in database.rows_for(query, digests):
        moves[digest][teacher] = SPAM if spam else HAM
    revision = advance(database, "preferences revision")
    database.execute_many(
        """INSERT INTO preference_states VALUES (?, ?, ?)
           ON CONFLICT (digest) DO UPDATE SET state = excluded.state, revision = excluded.revision""",
        [(digest, min(moves[digest].values(), default=UNSET), revision) for digest in digests],
    )


def recent_moves(database: Database, user: str, limit: int) -> list[PreferenceRow]:
    """The newest first, of one user or of all."""
    condition, parameters = (
        ("teacher = ? ORDER BY taught DESC", [user]) if user else ("1 = 1 ORDER BY id DESC", [])
    )
    query = f"SELECT * FROM preferences WHERE batch + 0 != {LISTED} AND {condition} LIMIT ?"
    return [PreferenceRow(*row) for row in database.rows(query, [*parameters, limit])]
