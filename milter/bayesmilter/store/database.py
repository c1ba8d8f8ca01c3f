"""One thin layer over SQLite and PostgreSQL, so that the same SQL serves both.

Write `?` for a parameter, and INTEGER (64 bits, also for booleans), REAL, TEXT or BLOB for a column's type.
Text must be valid Unicode without NUL. Every failure is a StoreError.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import islice
from typing import Any, Self, TypeVar

from msgspec import Struct

from bayesmilter.errors import UserError

Row = tuple[Any, ...]
T = TypeVar("T")

KEYS_PER_QUERY = 500
ROWS_PER_COPY = 1000


class StoreError(UserError):
    """The database failed or refused. The transaction under way has changed nothing."""


class StoreDamagedError(StoreError):
    """What is stored is not what was written."""


class StoreUnreachableError(StoreError):
    """The database server is down or out of reach. Connect again later."""


class Migration(Struct, frozen=True):
    """The step to the next version of a schema."""

    tables: dict[str, str] = {}  # new ones; name: column definitions
    indexes: dict[str, str] = {}  # new ones; name: "table (columns)"
    statements: Sequence[str] = ()  # changes to what is there, after which older releases refuse the database


class Schema(Struct, frozen=True):
    """Tables that change together. In SQLite each schema is a file of its own, with its own write lock.

    A new database goes through all the migrations, so it is the same as an upgraded one.
    """

    name: str
    migrations: Sequence[Migration]  # the first makes version 1
    counters: str = "counters"  # the name of that table, which in PostgreSQL must differ from other schemas'
    repair: str = ""  # the remedy for a damaged file

    @property
    def version(self) -> int:
        return len(self.migrations)

    @property
    def tables(self) -> list[str]:
        return [table for migration in self.migrations for table in migration.tables]


class Database(ABC):
    """A connection, for one thread. Outside `reading` and `writing` each statement commits by itself."""

    location: str  # to show: it holds no password
    is_shared: bool  # with other hosts
    _driver_error: type[Exception]
    _connection: Any

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Returns the number of rows that it changed."""
        with self._statement():
            return int(self._connection.execute(self._dialect(sql), parameters).rowcount)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._statement():
            self._connection.cursor().executemany(self._dialect(sql), rows)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Add whole rows."""
        if rows:
            self.execute_many(f"INSERT INTO {table} VALUES ({_marks(len(rows[0]))})", rows)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self._statement():
            return list(self._connection.execute(self._dialect(sql), parameters).fetchall())

    def rows_for(self, sql: str, keys: Iterable[object]) -> list[Row]:
        """Run a query whose only parameter is written `IN (?)`, for any number of keys."""
        return [
            row
            for some in chunks(keys, KEYS_PER_QUERY)
            for row in self.rows(sql.replace("?", _marks(len(some))), some)
        ]

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def stream(self, sql: str, parameters: Sequence[object] = ()) -> Generator[Row, None, None]:
        """Rows in flat memory. Use it within a transaction."""
        with self._statement():
            rows = self._stream(self._dialect(sql), parameters)
        with self._reporting():
            yield from rows

    def reading(self) -> AbstractContextManager[None]:
        """A transaction that sees one state of the data throughout, and delays no writer."""
        return self._transaction(self._begin_reading())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that no other writer of this schema runs beside."""
        self._require_in_place()
        with self._transaction(self._begin_writing()):
            self.stored_version()  # another host may have been upgraded
            yield
        self._require_in_place()  # or the caller would take what is lost for stored

    def copy_from(self, source: "Database") -> None:
        """Replace all rows with those of `source`. Call it within `writing` here and `reading` there."""
        for table in self.schema.tables:
            self.execute(f"DELETE FROM {table}")
            for rows in chunks(source.stream(f"SELECT * FROM {table}"), ROWS_PER_COPY):
                self.insert(table, rows)

    @abstractmethod
    def lock(self, name: str, *, wait: bool = True, shared: bool = False) -> AbstractContextManager[bool]:
        """A lock among all users of the database, which yields whether we got it. It dies with its holder."""

    def stored_version(self) -> int:
        """0 if the schema's tables do not exist. Refuses those that need a later release.

        `formats` has the oldest version that can use the tables and, from version 2, the tables' own.
        """
        if not self._has_table("formats"):
            return 0
        formats: dict[str, int] = dict(self.rows("SELECT name, version FROM formats"))
        needed = formats.get(self.schema.name, 0)
        if needed > self.schema.version:
            raise StoreError(
                f"{self.location}: a newer bayesmilter wrote this (format {needed}; this release reads "
                f"{self.schema.version}). It is left as it is; upgrade bayesmilter"
            )
        return int(formats.get(f"{self.schema.name} tables", needed))

    def migrate(self) -> None:
        """Create the tables or bring them up to date, in one transaction."""
        if self.stored_version() >= self.schema.version:
            return
        with self.lock("set-up") if self.is_shared else nullcontext(), self.writing():
            done = self.stored_version()  # another process may have been first
            self.execute(
                "CREATE TABLE IF NOT EXISTS formats (name TEXT PRIMARY KEY, version INTEGER NOT NULL)"
            )
            for version, migration in enumerate(self.schema.migrations[done:], done + 1):
                for table, columns in migration.tables.items():
                    self.execute(self._definition(f"CREATE TABLE {table} ({columns})"))
                for statement in migration.statements:
                    self.execute(self._definition(statement))
                for index, columns in migration.indexes.items():
                    self.execute(f"CREATE INDEX {index} ON {columns}")
                if version == 1 or migration.statements:
                    self._set_format(self.schema.name, version)
                self._set_format(f"{self.schema.name} tables", version)

    def contains(self, column: str) -> str:
        """The condition that a text column holds the parameter."""
        return f"instr({column}, ?) > 0"

    def order_for_scan(self, key: str) -> str:
        """What to order by, if few rows of a large table will match."""
        return key

    def scan(self, sql: str, keys: range, parameters: Sequence[object]) -> list[Row]:
        """Run a query that reads a range of keys from the top down. The ends are its first two parameters.

        It may run in parts, each with the whole LIMIT.
        """
        return self.rows(sql, [keys.start, keys.stop, *parameters])

    def was_replaced(self) -> bool:
        """Whether the database has been moved or removed since it was opened."""
        return False

    def check_structure(self) -> None:
        """Raise StoreDamagedError if the database's own pages are damaged. A server checks its own."""
        return

    def use_little_memory(self) -> None:
        return

    def _set_format(self, name: str, version: int) -> None:
        self.execute(
            "INSERT INTO formats VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET version = excluded.version",
            [name, version],
        )

    def _require_in_place(self) -> None:
        if self.was_replaced():
            raise StoreError(f"{self.location} was moved or removed while it was in use; try again")

    @contextmanager
    def _transaction(self, opening: list[str]) -> Iterator[None]:
        try:
            for statement in opening:
                self.execute(statement)
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(StoreError):  # a full disk or a lost connection has ended it already
                self.execute("ROLLBACK")
            raise

    def _statement(self) -> AbstractContextManager[None]:
        return self._reporting()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except self._driver_error as error:
            raise self._explained(error) from error

    def _definition(self, sql: str) -> str:
        return sql

    def _dialect(self, sql: str) -> str:
        return sql

    @abstractmethod
    def _explained(self, error: Exception) -> StoreError: ...

    @abstractmethod
    def _has_table(self, name: str) -> bool: ...

    @abstractmethod
    def _begin_reading(self) -> list[str]: ...

    @abstractmethod
    def _begin_writing(self) -> list[str]: ...

    @abstractmethod
    def _stream(self, sql: str, parameters: Sequence[object]) -> Iterable[Row]: ...


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def _marks(count: int) -> str:
    return ",".join("?" * count)
