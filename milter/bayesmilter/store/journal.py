"""The journal: what was decided about each judged message and why, with its evidence and no body text.

Every message passes through here, so rows are only appended in batches, and only cheap indexes exist.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import astuple

from bayesmilter.config.settings import Config
from bayesmilter.mail.domains import mailbox_of
from bayesmilter.store.connection import PATIENCE_SECONDS, connect
from bayesmilter.store.counters import COUNTERS, counter, expiry_time, set_counter
from bayesmilter.store.database import KEYS_PER_QUERY, Database, Migration, Row, Schema, chunks
from bayesmilter.units import DAY, HOUR

ROW_BYTES = 600  # what an entry takes besides its evidence, with typical headers
PAGE_SLACK = 1.2  # rows do not fill their pages
# An index on digests alone would dirty a page for each message. Within a shelf, a batch shares a few.
SHELF_BYTES = 16 << 20
ROWS_PER_TRIM = 10_000  # more than a batch has
KEPT_AFTER_DAYS = 3  # a sender whose mail others have had for this long is not a new campaign
RECIPIENT_LISTS_READ = 50
CATCH_UP_RATE = 60  # how much faster than real time the clock for expiry may run

_VERSION_1 = Migration(
    tables={
        "journal": """
            identity BLOB NOT NULL, judged REAL NOT NULL, host TEXT NOT NULL, queue_id TEXT NOT NULL,
            reference TEXT NOT NULL, client TEXT NOT NULL, sender TEXT NOT NULL, recipients TEXT NOT NULL,
            author TEXT NOT NULL, from_header BLOB NOT NULL, subject BLOB NOT NULL, message_id BLOB NOT NULL,
            probability REAL NOT NULL, verdict TEXT NOT NULL, action TEXT NOT NULL, reason TEXT NOT NULL,
            model TEXT NOT NULL, parts BLOB NOT NULL, gtube INTEGER NOT NULL, self_train INTEGER NOT NULL,
            id INTEGER PRIMARY KEY, position INTEGER NOT NULL, shelf INTEGER NOT NULL
        """,
        # Apart, so that a search reads little.
        "journal_evidence": "entry INTEGER PRIMARY KEY, data BLOB NOT NULL",
        # Unsure and held mail, as the newest model judges it. See review_queue.py.
        "boundary": """
            entry INTEGER PRIMARY KEY, host TEXT NOT NULL, model TEXT NOT NULL, probability REAL NOT NULL,
            verdict TEXT NOT NULL, hold TEXT NOT NULL
        """,
        "sent_mail": "id INTEGER PRIMARY KEY, sent REAL NOT NULL, digest INTEGER NOT NULL",
    },
    indexes={"journal_by_identity": "journal (shelf, identity)"},
)
_VERSION_2 = Migration(tables={"journal_counters": COUNTERS}, indexes={"journal_by_time": "journal (judged)"})
# Narrow rows in lower case, so that a search reads little. See search.py.
_VERSION_3 = Migration(
    tables={
        "journal_search": """
            entry INTEGER PRIMARY KEY, judged REAL NOT NULL, verdict TEXT NOT NULL, words TEXT NOT NULL,
            ids TEXT NOT NULL
        """,
        # How many messages there were. See totals.py.
        "journal_totals": """
            hour INTEGER NOT NULL, verdict TEXT NOT NULL, level REAL NOT NULL, messages INTEGER NOT NULL,
            PRIMARY KEY (hour, verdict, level)
        """,
    },
    indexes={"journal_by_author": "journal (shelf, author) WHERE verdict = 'ham'"},
)
JOURNAL = Schema(
    "journal",
    (_VERSION_1, _VERSION_2, _VERSION_3),
    "journal_counters",
    repair="remove it, and a new one is begun",
)


class JournalEntry(Struct, gc=False):
    """A row of the table `journal`. Headers are kept as they came, and decoded only to be shown."""

    identity: bytes
    judged: float
    host: str
    queue_id: str
    reference: str
    client: str
    sender: str
    recipients: str  # the first few, a line each
    author: str
    from_header: bytes
    subject: bytes
    message_id: bytes  # without its angle brackets
    probability: float
    verdict: str
    action: str
    reason: str
    model: str
    parts: bytes  # MessagePack: the log odds of the prior, the nodes and stage 2
    gtube: bool
    self_train: bool
    id: int = 0
    position: int = 0  # the bytes that the journal has taken in, up to and with this entry
    shelf: int = 0


def open_journal(config: Config, *, create: bool = True, patience: float = PATIENCE_SECONDS) -> Database:
    return connect(config, JOURNAL, create=create, patience=patience)


def append(database: Database, judged: Sequence[tuple[JournalEntry, bytes]]) -> None:
    """Within `writing`, add entries with their evidence."""
    first = _next_id(database, "journal")
    position = _end(database)
    for number, (entry, evidence) in enumerate(judged, first):
        text = len(entry.from_header) + len(entry.subject) + len(entry.recipients)
        position += int((ROW_BYTES + text + len(evidence)) * PAGE_SLACK)
        entry.id, entry.position, entry.shelf = number, position, position // SHELF_BYTES
    database.insert("journal", [astuple(entry) for entry, _ in judged])
    database.insert("journal_evidence", [(entry.id, evidence) for entry, evidence in judged])
    queued = [
        (e.id, e.host, e.model, e.probability, e.verdict, "held" if e.action == "hold" else "")
        for e, _ in judged
        if e.verdict == "unsure" or e.action == "hold"
    ]
    database.insert("boundary", queued)


def append_sent(database: Database, sent: Sequence[tuple[float, int]]) -> None:
    """Within `writing`, add the times and digests of outgoing mail."""
    first = _next_id(database, "sent_mail")
    database.insert("sent_mail", [(number, *row) for number, row in enumerate(sent, first)])


def sent_after(database: Database, last_id: int, limit: int) -> list[tuple[int, float, int]]:
    return database.rows("SELECT * FROM sent_mail WHERE id > ? ORDER BY id LIMIT ?", [last_id, limit])


def entries_where(
    database: Database, condition: str, parameters: Sequence[object] = ()
) -> list[JournalEntry]:
    return [
        JournalEntry(*row) for row in database.rows(f"SELECT * FROM journal WHERE {condition}", parameters)
    ]


def marked_for_self_training(database: Database, after: int, limit: int) -> list[JournalEntry]:
    return entries_where(database, "id > ? AND self_train = 1 ORDER BY id LIMIT ?", [after, limit])


def entries_queued_as(database: Database, queue_id: str, arrival: float) -> list[JournalEntry]:
    """The entries with this queue id from about that time. A message takes a while to arrive."""
    return entries_where(
        database, "judged BETWEEN ? AND ? AND queue_id = ?", [arrival - HOUR, arrival + HOUR, queue_id]
    )


def decisions_since(database: Database, since: float) -> Iterator[Row]:
    """Within `reading`: the time, identity, probability, verdict, action and model of all but GTUBE mail."""
    columns = "judged, identity, probability, verdict, action, model"
    return database.stream(
        f"SELECT {columns} FROM journal WHERE judged + 0 >= ? AND gtube = 0 ORDER BY id", [since]
    )


def first_deliveries(database: Database, identities: Iterable[bytes]) -> dict[bytes, JournalEntry]:
    """The earliest entry of each of these messages that has one."""
    newest_first = sorted(deliveries(database, identities), key=lambda entry: -entry.id)
    return {entry.identity: entry for entry in newest_first}


def deliveries(database: Database, identities: Iterable[bytes]) -> list[JournalEntry]:
    query = f"SELECT * FROM journal WHERE {_on_any_shelf(database)} AND identity IN (?)"
    return [JournalEntry(*row) for row in database.rows_for(query, identities)]


def others_have_had(database: Database, author: str, mailboxes: set[str]) -> bool:
    """Whether this author's mail reached the inbox of anyone else some days ago."""
    query = f"""SELECT DISTINCT recipients FROM journal WHERE {_on_any_shelf(database)} AND author = ?
                AND verdict = 'ham' AND judged + 0 <= ? LIMIT {RECIPIENT_LISTS_READ}"""
    rows = database.rows(query, [author, time.time() - KEPT_AFTER_DAYS * DAY])
    return any(not mailboxes.issuperset(map(mailbox_of, earlier.splitlines())) for (earlier,) in rows)


def _on_any_shelf(database: Database) -> str:
    """A condition that always holds, and lets a query use the indexes that begin with the shelf."""
    oldest = database.value("SELECT shelf FROM journal ORDER BY id LIMIT 1") or 0
    return f"shelf IN ({','.join(map(str, range(oldest, _end(database) // SHELF_BYTES + 1))) or 0})"


def evidence_of(database: Database, entries: Iterable[JournalEntry]) -> dict[int, bytes]:
    """By the entry's id. One that has expired meanwhile is missing."""
    query = "SELECT entry, data FROM journal_evidence WHERE entry IN (?)"
    return dict(database.rows_for(query, [entry.id for entry in entries]))


def trim_to_size(database: Database, config: Config) -> int:
    """Within `writing`, remove at most ROWS_PER_TRIM entries, so as to be brief. Returns their number."""
    floor = _end(database) - (config.journal.max_megabytes << 20)
    with closing(
        database.stream(f"SELECT id, position FROM journal ORDER BY id LIMIT {ROWS_PER_TRIM}")
    ) as rows:
        last = max((number for number, _ in takewhile(lambda row: row[1] < floor, rows)), default=0)
    return _delete(database, "<= ?", [last]) if last else 0


def trim_to_age(database: Database, config: Config, seconds_passed: float) -> int:
    """As `trim_to_size`. `seconds_passed` since the last call are by the monotonic clock."""
    newest = database.value("SELECT judged FROM journal ORDER BY id DESC LIMIT 1")
    now = expiry_time(database, "clock", seconds_passed * CATCH_UP_RATE, start=newest)
    _delete_sent(database, now - config.replies.days * DAY, now)
    expired = f"SELECT id FROM journal WHERE judged < ? ORDER BY judged LIMIT {ROWS_PER_TRIM}"
    numbers = [number for (number,) in database.rows(expired, [now - config.journal.days * DAY])]
    if numbers:  # what a fast clock has put in the future goes with the entries that came after it
        ahead = f"SELECT id FROM journal WHERE judged > ? AND id + 0 < ? LIMIT {ROWS_PER_TRIM}"
        numbers += [number for (number,) in database.rows(ahead, [time.time() + HOUR, max(numbers)])]
    return sum(
        _delete(database, f"IN ({','.join('?' * len(some))})", some)
        for some in chunks(numbers, KEYS_PER_QUERY)
    )


def _delete(database: Database, condition: str, parameters: Sequence[object]) -> int:
    _remember_last_id(database, "journal")
    database.execute(f"DELETE FROM journal_evidence WHERE entry {condition}", parameters)
    database.execute(f"DELETE FROM journal_search WHERE entry {condition}", parameters)
    database.execute(f"DELETE FROM boundary WHERE entry {condition}", parameters)
    return database.execute(f"DELETE FROM journal WHERE id {condition}", parameters)


def _delete_sent(database: Database, oldest: float, now: float) -> None:
    first = f"SELECT id, sent FROM sent_mail ORDER BY id LIMIT {ROWS_PER_TRIM}"
    with closing(database.stream(first)) as rows:
        run = takewhile(lambda row: not oldest <= row[1] <= now + HOUR, rows)
        last = max((number for number, sent in run if sent < oldest), default=0)
    if last:
        _remember_last_id(database, "sent_mail")
        database.execute(
            "DELETE FROM sent_mail WHERE id <= ? AND (sent < ? OR sent > ?)",
            [last, oldest, time.time() + HOUR],
        )


def _remember_last_id(database: Database, table: str) -> None:
    set_counter(database, table, _next_id(database, table))


def _next_id(database: Database, table: str) -> int:
    """Ids rise even after the table was empty, so that a reader can remember how far it has read."""
    return max(
        int(database.value(f"SELECT max(id) FROM {table}") or 0) + 1,
        time.time_ns() // 1000,
        counter(database, table),
    )


def _end(database: Database) -> int:
    return int(database.value("SELECT position FROM journal ORDER BY id DESC LIMIT 1") or 0)
