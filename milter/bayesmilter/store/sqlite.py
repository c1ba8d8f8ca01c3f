"""The database as a file. Its write-ahead log lets readers and one writer work at the same time."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from bayesmilter.files import as_owner, create_private, file_lock
from bayesmilter.store.database import Database, Row, Schema, StoreDamagedError, StoreError

PAGE_BYTES = 16384
CACHE_KIB = 32768
SMALL_CACHE_KIB = 512  # the service stays small; the system caches the file anyway
KEPT_LOG_BYTES = 64 << 20

_NO_ACCESS = "run this as root or as the state folder's owner, and check that the folder can be written"
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "another command has been writing for long; try again when it ends",
    sqlite3.SQLITE_FULL: "free some space and try again",
    sqlite3.SQLITE_IOERR: "check the disk and its free space",
    sqlite3.SQLITE_CANTOPEN: _NO_ACCESS,
    sqlite3.SQLITE_READONLY: _NO_ACCESS,
}


class SqliteDatabase(Database):
    """Without a path it is temporary. A state file is used with the rights of its folder's owner."""

    is_shared = False
    _driver_error = sqlite3.Error

    def __init__(
        self, path: Path | None, schema: Schema, patience: float = 5.0, *, is_state: bool = False
    ) -> None:
        super().__init__(schema)
        self.location = str(path)
        self._path = path
        self._state_file = path if is_state else None
        with self._statement():
            self._inode = self._find_inode()
            target = f"{path.absolute().as_uri()}?mode=rw" if path else ""
            self._connection = sqlite3.connect(target, timeout=patience, isolation_level=None, uri=True)
        self.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        self.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")

    def close(self) -> None:
        with self._statement():
            super().close()

    def lock(self, name: str, *, wait: bool = True, shared: bool = False) -> AbstractContextManager[bool]:
        assert self._path
        path = lock_path(self._path.parent, name)
        with as_owner(path.parent):
            create_private(path)
        return file_lock(path, wait=wait, shared=shared)

    def scan(self, sql: str, keys: range, parameters: Sequence[object]) -> list[Row]:
        """SQLite gives a query one core, so a second connection takes the lower half."""
        from concurrent.futures import ThreadPoolExecutor  # slow to import

        def lower_half() -> list[Row]:
            with SqliteDatabase(self._path, self.schema, is_state=True) as other:
                other.use_little_memory()
                return Database.scan(other, sql, keys[:middle], parameters)

        if not self._state_file:
            return super().scan(sql, keys, parameters)
        middle = len(keys) // 2
        with ThreadPoolExecutor(1) as pool:
            lower = pool.submit(lower_half)
            return super().scan(sql, keys[middle:], parameters) + lower.result()

    def was_replaced(self) -> bool:
        return self._find_inode() != self._inode

    def check_structure(self) -> None:
        if (finding := self.value("PRAGMA integrity_check(1)")) != "ok":
            raise self._damaged(" ".join(finding.split()))

    def use_little_memory(self) -> None:
        self.execute(f"PRAGMA cache_size = -{SMALL_CACHE_KIB}")

    def _find_inode(self) -> int | None:
        try:
            return self._state_file.stat().st_ino if self._state_file else None
        except FileNotFoundError:
            return None

    @contextmanager
    def _statement(self) -> Iterator[None]:
        """SQLite may open, make or remove a file beside the database at any statement."""
        with self._reporting(), as_owner(self._state_file.parent) if self._state_file else nullcontext():
            yield

    def _explained(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self._damaged(str(error))
        return StoreError(f"{self.location}: {error}" + (f"; {_REMEDIES[code]}" if code in _REMEDIES else ""))

    def _damaged(self, finding: str) -> StoreError:
        remedy = self.schema.repair if self._state_file else "use another file"
        return StoreDamagedError(f"{self.location} is damaged ({finding}); {remedy}")

    def _has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def _begin_reading(self) -> list[str]:
        return ["BEGIN"]

    def _begin_writing(self) -> list[str]:
        return ["BEGIN IMMEDIATE"]

    def _stream(self, sql: str, parameters: Sequence[object]) -> Iterable[Row]:
        cursor: sqlite3.Cursor = self._connection.execute(sql, parameters)
        return cursor


def lock_path(state_dir: Path, name: str) -> Path:
    return state_dir / f"{name}.lock"


def open_file(path: Path, schema: Schema, patience: float, *, create: bool) -> Database:
    """Without `create`, a file that is missing or has no tables yet reads as empty, and stays so."""
    if not _is_empty(path):
        database = SqliteDatabase(path, schema, patience, is_state=True)
        if database.stored_version():
            return database
        database.close()
    if not create:
        database = SqliteDatabase(None, schema)
        database.location = str(path)
        database.migrate()
        return database
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with file_lock(path.parent):  # SQLite does not wait for its turn to change the journal mode
        with as_owner(path.parent):
            if _is_empty(path):
                # These belong to a file that was moved away, and which some process may still have open.
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{path}{suffix}").unlink(missing_ok=True)
                create_private(path)
        database = SqliteDatabase(path, schema, patience, is_state=True)
        if not database.stored_version():
            database.execute("PRAGMA journal_mode = WAL")
            database.migrate()
    return database


@contextmanager
def scratch_copy(folder: Path, schema: Schema) -> Iterator[tuple[Database, BinaryIO]]:
    """Empty tables in a file that has no name, and that file."""
    from tempfile import NamedTemporaryFile  # slow to import

    with NamedTemporaryFile(dir=folder, prefix=".bayesmilter-") as named:
        file = open(os.dup(named.fileno()), "rb")  # noqa: SIM115
        database = SqliteDatabase(Path(named.name), schema)
    with file, database:
        database.location = str(folder)
        database.execute("PRAGMA journal_mode = MEMORY")
        database.migrate()
        yield database, file


def open_copy(path: Path, schema: Schema, *, is_state: bool = False) -> Database:
    """A file that must already hold these tables. It is not changed, even if it is of an older version."""
    if not path.is_file():
        raise StoreError(f"there is no file {path}")
    database = SqliteDatabase(path, schema, is_state=is_state)
    if not database.stored_version():
        raise StoreError(f"{path} is not a backup of bayesmilter's")
    return database


@contextmanager
def up_to_date(source: Database) -> Iterator[Database]:
    """Within `reading` of `source`: itself or, if it is of an older version, a migrated copy."""
    schema, version = source.schema, source.stored_version()
    if version >= schema.version:
        yield source
        return
    with SqliteDatabase(None, replace(schema, migrations=schema.migrations[:version])) as copy:
        copy.migrate()
        with copy.writing():
            copy.copy_from(source)
        copy.schema = schema
        copy.migrate()
        yield copy


def _is_empty(path: Path) -> bool:
    return not path.exists() or not path.stat().st_size
