"""One thin layer over SQLite and PostgreSQL, so that the same SQL serves both.

Write `?` for a parameter, and INTEGER (64 bits, also for booleans), REAL, TEXT or BLOB for a column's type.
Text must be valid Unicode without NUL. Every failure is a StoreError.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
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


class StoreUnreachableError(StoreError):
    """The database server is down or out of reach. Connect again later."""


class Schema(Struct, frozen=True):
    """Tables that change together. In SQLite each schema is a file of its own, with its own write lock."""

    name: str
    version: int
    tables: dict[str, str]  # name: column definitions
    indexes: dict[str, str]  # name: "table (columns)"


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
        with self._reporting():
            return int(self._connection.execute(self._dialect(sql), parameters).rowcount)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._reporting():
            self._connection.cursor().executemany(self._dialect(sql), rows)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Add whole rows."""
        if rows:
            self.execute_many(f"INSERT INTO {table} VALUES ({_marks(len(rows[0]))})", rows)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self._reporting():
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
        with self._reporting():
            yield from self._stream(self._dialect(sql), parameters)

    def reading(self) -> AbstractContextManager[None]:
        """A transaction that sees one state of the data throughout, and delays no writer."""
        return self._transaction(self._begin_reading())

    def writing(self) -> AbstractContextManager[None]:
        """A transaction that no other writer of this schema runs beside."""
        return self._transaction(self._begin_writing())

    def copy_from(self, source: "Database") -> None:
        """Replace all rows with those of `source`. Call it within `writing` here and `reading` there."""
        for table in self.schema.tables:
            self.execute(f"DELETE FROM {table}")
            for rows in chunks(source.stream(f"SELECT * FROM {table}"), ROWS_PER_COPY):
                self.insert(table, rows)

    @abstractmethod
    def lock(self, name: str, *, wait: bool = True, shared: bool = False) -> AbstractContextManager[bool]:
        """A lock among all users of the database, which yields whether we got it. It dies with its holder."""

    def has_tables(self) -> bool:
        """Whether our tables exist. Refuses those of a later release."""
        if not self._has_table("formats"):
            return False
        version = self.value("SELECT version FROM formats WHERE name = ?", [self.schema.name])
        if version is not None and version > self.schema.version:
            raise StoreError(
                f"{self.location}: a newer bayesmilter wrote this (format {version}; this release reads "
                f"{self.schema.version}). It is left as it is; upgrade bayesmilter"
            )
        return version is not None

    def create_tables(self) -> None:
        with self.writing():
            self.execute(
                "CREATE TABLE IF NOT EXISTS formats (name TEXT PRIMARY KEY, version INTEGER NOT NULL)"
            )
            for table, columns in self.schema.tables.items():
                self.execute(self._table_definition(table, columns))
            for index, columns in self.schema.indexes.items():
                self.execute(f"CREATE INDEX {index} ON {columns}")
            self.insert("formats", [(self.schema.name, self.schema.version)])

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

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except self._driver_error as error:
            raise self._explained(error) from error

    def _dialect(self, sql: str) -> str:
        return sql

    @abstractmethod
    def _explained(self, error: Exception) -> StoreError: ...

    @abstractmethod
    def _has_table(self, name: str) -> bool: ...

    @abstractmethod
    def _table_definition(self, table: str, columns: str) -> str: ...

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
