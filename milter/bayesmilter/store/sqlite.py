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
_DAMAGED = "restore it from a backup, or move it away and train again"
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

    def __init__(self, path: Path, schema: Schema, *, create: bool, patience: float) -> None:
        """Without `create`, a file that is missing or has no tables yet reads as empty, and stays so."""
        super().__init__(schema)
        self.location = str(path)
        self._path = path
        if create:
            create_private(path)
        if path.exists():
            self._connect(path, patience)
            if self._check_format():
                return
            if create:
                self._set_up()
                return
            self.close()
        self._connect(":memory:", patience)
        self._create_tables()

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        path = self._path.with_name(f"{name}.lock")
        create_private(path)
        return file_lock(path, wait=wait)

    def _connect(self, target: Path | str, patience: float) -> None:
        with self._reporting():
            self._connection = sqlite3.connect(target, timeout=patience, isolation_level=None)
        self.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        self.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")

    def _set_up(self) -> None:
        # SQLite does not wait for its turn when it changes the journal mode.
        with file_lock(self._path.parent):
            if not self._check_format():
                self.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                self.execute("PRAGMA journal_mode = WAL")
                self._create_tables()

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
