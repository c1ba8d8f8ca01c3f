"""Searches the journal. The service decodes new entries into a narrow table, away from the flow of mail."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from bayesmilter.mail.charsets import decode_header_value
from bayesmilter.store.database import Database
from bayesmilter.store.journal import JournalEntry, entries_where
from bayesmilter.store.totals import add_to_totals

ENTRIES_PER_STEP = 5000
RECENT_ENTRIES = 50_000  # most searches end among these, and need no scan of the rest
MAX_WORDS = 10


class Search(Struct, frozen=True):
    """An entry must have each word of `text` among its words, or as a whole id."""

    text: str = ""
    since: float = 0.0
    until: float = float("inf")
    verdict: str = ""
    recipient: str = ""

    def parts(self) -> list[str]:
        text = _folded(self.text).strip("<> ")
        words = text.split()[:MAX_WORDS]
        return [*words, *([f"\t{_folded(self.recipient)}"] if self.recipient else [])]


def search(database: Database, wanted: Search, limit: int) -> list[JournalEntry]:
    """The newest first."""
    with database.reading():
        return list(islice(_found(database, wanted), limit))


def entry_with(database: Database, reference: str) -> JournalEntry | None:
    found = _found(database, Search(reference)) if reference.isalnum() else iter(())
    return next((entry for entry in found if entry.reference == reference), None)


def index_entries(database: Database) -> int:
    """One step, whose size is returned. If two hosts race, one of them has nothing to add."""
    if entries := entries_where(
        database, f"id > ? ORDER BY id LIMIT {ENTRIES_PER_STEP}", [_last_indexed(database)]
    ):
        rows = [(entry.id, entry.judged, entry.verdict, *_texts(entry)) for entry in entries]
        with database.writing():
            last = _last_indexed(database)
            database.insert("journal_search", [row for row in rows if row[0] > last])
            add_to_totals(database, [entry for entry in entries if entry.id > last])
            database.execute("DELETE FROM journal_search WHERE entry < (SELECT min(id) FROM journal)")
    return len(entries)


def _last_indexed(database: Database) -> int:
    return int(database.value("SELECT max(entry) FROM journal_search") or 0)


def _found(database: Database, wanted: Search) -> Iterator[JournalEntry]:
    """Among those that are not indexed yet, and then in the table."""
    last, before = _last_indexed(database), 1 << 62
    newer = f"id > ? AND id < ? ORDER BY id DESC LIMIT {ENTRIES_PER_STEP}"
    while entries := entries_where(database, newer, [last, before]):
        yield from (entry for entry in entries if _matches(entry, wanted))
        before = entries[-1].id
    first = int(database.value("SELECT min(entry) FROM journal_search") or 0)
    earliest = "SELECT entry FROM journal_search ORDER BY entry DESC LIMIT 1 OFFSET ?"
    recent = int(database.value(earliest, [RECENT_ENTRIES]) or first)
    yield from _indexed(database, wanted, range(recent, last + 1), "entry")
    yield from _indexed(database, wanted, range(first, recent), database.order_for_scan("entry"))


def _indexed(database: Database, wanted: Search, entries: range, order: str) -> Iterator[JournalEntry]:
    parts = sorted(wanted.parts(), key=len, reverse=True)
    has_part = f"({database.contains('words')} OR {database.contains('ids')})"
    forms = [form for part in parts for form in (part, _whole(part))]
    # The words go first, since they rule out most.
    conditions = " AND ".join([*[has_part] * len(parts), "? IN ('', verdict)", "judged BETWEEN ? AND ?"])
    query = f"""SELECT entry FROM journal_search WHERE entry >= ? AND entry < ? AND {conditions}
                ORDER BY {order} DESC LIMIT ?"""
    before, count = entries.stop, 100
    while before > entries.start:
        values = [*forms, wanted.verdict, wanted.since, wanted.until, count]
        rows = database.scan(query, range(entries.start, before), values)[:count]
        for (before,) in rows:
            yield from entries_where(database, "id = ?", [before])
        if len(rows) < count:
            return
        count = min(4 * count, ENTRIES_PER_STEP)


def _matches(entry: JournalEntry, wanted: Search) -> bool:
    if not wanted.since <= entry.judged <= wanted.until or wanted.verdict not in ("", entry.verdict):
        return False
    words, ids = _texts(entry)
    return all(part in words or _whole(part) in ids for part in wanted.parts())


def _whole(part: str) -> str:
    """Ids and the client match only as a whole, or a number would match most mail."""
    return f"\n{part}\n"


def _texts(entry: JournalEntry) -> tuple[str, str]:
    """The words and the ids. Among the words, a tab is before each recipient and before its domain."""
    recipients = entry.recipients.splitlines()
    domains = dict.fromkeys(each.rpartition("@")[2] for each in recipients)
    shown = decode_header_value(entry.from_header)
    senders = [each for each in dict.fromkeys((entry.author, entry.sender)) if each not in shown]
    words = " ".join([decode_header_value(entry.subject), shown, *senders])
    ids = (entry.reference, entry.queue_id, entry.message_id.decode(errors="replace"), entry.client)
    marked = "".join(f"\t{_folded(each)}" for each in (*recipients, *domains))
    return _folded(words) + marked, _whole("\n".join(map(_folded, ids)))


def _folded(text: str) -> str:
    return " ".join(text.replace("\0", " ").casefold().split()).encode(errors="replace").decode()
