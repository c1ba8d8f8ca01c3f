"""The database as a file. Its write-ahead log lets readers and one writer work at the same time."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from bayesmilter.store.database import Database, Row, Schema, StoreError
from bayesmilter.store.files import create_private, file_lock

PAGE_BYTES = 16384
CACHE_KIB = 32768
KEPT_LOG_BYTES = 64 << 20

_NO_ACCESS = "run this as root or as the state folder's owner, and check that the folder can be written"
_DAMAGED = "it is damaged or not ours; use another, or move it away and then restore a backup or train again"
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "another command has been writing for long; try again when it ends",
    sqlite3.SQLITE_FULL: "free some space and try again",
    sqlite3.SQLITE_IOERR: "check the disk and its free space",
    sqlite3.SQLITE_CANTOPEN: _NO_ACCESS,
    sqlite3.SQLITE_READONLY: _NO_ACCESS,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class SqliteDatabase(Database):
    is_shared = False
    _driver_error = sqlite3.Error

    def __init__(self, path: Path, schema: Schema, patience: float = 5.0, *, in_memory: bool = False) -> None:
        super().__init__(schema)
        self.location = str(path)
        self._path = path
        with self._reporting():
            target = ":memory:" if in_memory else path.absolute()
            self._connection = sqlite3.connect(target, timeout=patience, isolation_level=None)
        self.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        self.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")

    def lock(self, name: str, *, wait: bool = True, shared: bool = False) -> AbstractContextManager[bool]:
        path = self._path.with_name(f"{name}.lock")
        create_private(path)
        return file_lock(path, wait=wait, shared=shared)

    def _explained(self, error: Exception) -> StoreError:
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        return StoreError(f"{self.location}: {error}" + (f"; {remedy}" if remedy else ""))

    def _has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def _table_definition(self, table: str, columns: str) -> str:
        return f"CREATE TABLE {table} ({columns})"

    def _begin_reading(self) -> list[str]:
        return ["BEGIN"]

    def _begin_writing(self) -> list[str]:
        return ["BEGIN IMMEDIATE"]

    def _stream(self, sql: str, parameters: Sequence[object]) -> Iterable[Row]:
        cursor: sqlite3.Cursor = self._connection.execute(sql, parameters)
        return cursor


def open_file(path: Path, schema: Schema, patience: float, *, create: bool) -> Database:
    """Without `create`, a file that is missing or has no tables yet reads as empty, and stays so."""
    if create:
        create_private(path)
    if path.exists():
        database = SqliteDatabase(path, schema, patience)
        if database.has_tables():
            return database
        if create:
            with file_lock(path.parent):  # SQLite does not wait for its turn to change the journal mode
                if not database.has_tables():
                    database.execute("PRAGMA journal_mode = WAL")
                    database.create_tables()
            return database
        database.close()
    empty = SqliteDatabase(path, schema, in_memory=True)
    empty.create_tables()
    return empty


def create_copy(path: Path, schema: Schema) -> Database:
    """Empty tables in a file that needs no other beside it, and is worthless until it is closed."""
    database = SqliteDatabase(path, schema)
    database.execute("PRAGMA journal_mode = MEMORY")
    database.create_tables()
    return database


def open_copy(path: Path, schema: Schema) -> Database:
    """A file that must already hold these tables."""
    if not path.is_file():
        raise StoreError(f"there is no file {path}")
    database = SqliteDatabase(path, schema)
    if not database.has_tables():
        raise StoreError(f"{path} is not a backup of bayesmilter's")
    return database
