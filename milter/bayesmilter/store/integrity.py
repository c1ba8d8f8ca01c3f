"""Finds damage in the training set: in the database's own pages, and in the evidence that they hold."""

import zlib

from bayesmilter.store.database import Database, StoreDamagedError

REMOVE_DAMAGED = "run `bayesmilter undo --damaged`, or `bayesmilter restore --replace FILE` with a backup"


def is_whole(evidence: object, digest: int) -> bool:
    return isinstance(evidence, bytes) and zlib.crc32(evidence) == digest


def damaged_lessons(database: Database) -> dict[int, bytes]:
    """Within a transaction: the identity of each lesson whose evidence is lost or changed, by its id."""
    rows = database.stream("SELECT id, identity, digest, data FROM lessons LEFT JOIN evidence ON lesson = id")
    return {number: identity for number, identity, digest, data in rows if not is_whole(data, digest)}


def verify(database: Database, *, is_backup: bool = False) -> None:
    """Within `reading`, read all of it. Raises StoreDamagedError."""
    database.check_structure()
    if damaged := len(damaged_lessons(database)):
        remedy = "use another backup" if is_backup else REMOVE_DAMAGED
        raise StoreDamagedError(
            f"{database.location} is damaged: the evidence of {damaged} of its lessons has changed; {remedy}"
        )
