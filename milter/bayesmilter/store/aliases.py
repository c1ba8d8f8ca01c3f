"""Identities that stand for another: a delivered copy that its mail server has changed."""

from collections.abc import Iterable

from bayesmilter.store.database import Database


def originals(database: Database, identities: Iterable[bytes]) -> dict[bytes, bytes]:
    """For those of the identities whose lessons are kept under another, that one."""
    return dict(database.rows_for("SELECT identity, original FROM aliases WHERE identity IN (?)", identities))


def join_identities(database: Database, live: bytes, stored: bytes) -> None:
    """Within `writing`, note that two identities are one message's. No lesson is moved."""
    known = originals(database, (live, stored))
    live, stored = known.get(live, live), known.get(stored, stored)
    taught = {
        key
        for (key,) in database.rows_for("SELECT identity FROM samples WHERE identity IN (?)", (live, stored))
    }
    alias, original = (live, stored) if stored in taught else (stored, live)
    if alias != original and alias not in taught:
        database.execute("UPDATE aliases SET original = ? WHERE original = ?", [original, alias])
        database.insert("aliases", [(alias, original)])
