"""The database on a PostgreSQL server, which a fleet of hosts shares."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper

from bayesmilter.store.database import Database, Row, Schema, StoreError, StoreUnreachableError

ROWS_PER_FETCH = 1000
SYSTEM_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
# Each can be overridden in the URL. They make a dead server, or a dead host that holds a lock, show soon.
_CONNECTION_DEFAULTS = {
    "application_name": "bayesmilter",
    "client_encoding": "UTF8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
}
_SESSION = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
_TYPES = {"INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", "BLOB": "BYTEA"}


class PostgresDatabase(Database):
    is_shared = True
    _driver_error = psycopg.Error

    def __init__(self, url: str, schema: Schema, *, patience: float) -> None:
        super().__init__(schema)
        settings = _CONNECTION_DEFAULTS | _settings(url)
        # libpq trusts only ~/.postgresql/root.crt by itself, which neither the service nor root has.
        if settings.get("sslmode") == "verify-full" and not _has_own_authorities():
            settings = {"sslrootcert": SYSTEM_AUTHORITIES} | settings
        port = f":{settings['port']}" if "port" in settings else ""
        self.location = f"postgresql://{settings.get('host', '')}{port}/{settings.get('dbname', '')}"
        self._patience = patience
        self._cursor_numbers = count()
        try:
            self._connection = psycopg.connect(
                psycopg.conninfo.make_conninfo("", **settings), autocommit=True
            )
        except psycopg.Error as error:
            raise StoreUnreachableError(self._described(error)) from error
        self._connection.adapters.register_dumper(bool, Int8BinaryDumper)
        self.execute(_SESSION)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True, shared: bool = False) -> Iterator[bool]:
        call = f"{'_shared' if shared else ''}({_key(name)})"
        if wait:
            self.execute(f"SELECT pg_advisory_lock{call}")
        elif not self.value(f"SELECT pg_try_advisory_lock{call}"):
            yield False
            return
        try:
            yield True
        finally:
            with suppress(StoreUnreachableError):  # the lock went with the connection
                self.execute(f"SELECT pg_advisory_unlock{call}")

    def contains(self, column: str) -> str:
        return f"strpos({column}, ?) > 0"

    def order_for_scan(self, key: str) -> str:
        return f"{key} + 0"  # a parallel scan takes half the time of a walk along the index

    def _dialect(self, sql: str) -> str:
        return sql.replace("%", "%%").replace("?", "%s")

    def _explained(self, error: Exception) -> StoreError:
        return (StoreUnreachableError if self._connection.closed else StoreError)(self._described(error))

    def _described(self, error: Exception) -> str:
        return f"{self.location}: {' '.join(str(error).split())}"

    def _has_table(self, name: str) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = ANY (current_schemas(false))"
        return bool(self.rows(query, [name]))

    def _definition(self, sql: str) -> str:
        return re.sub(r"\b(INTEGER|REAL|BLOB)\b", lambda word: _TYPES[word[0]], sql)

    def _begin_reading(self) -> list[str]:
        return ["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"]

    def _begin_writing(self) -> list[str]:
        return [
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            f"SET LOCAL lock_timeout = {max(1, round(self._patience * 1000))}",
            f"SELECT pg_advisory_xact_lock({_key('write ' + self.schema.name)})",
        ]

    def _stream(self, sql: str, parameters: Sequence[object]) -> Iterator[Row]:
        with self._connection.cursor(f"stream_{next(self._cursor_numbers)}", binary=True) as cursor:
            cursor.itersize = ROWS_PER_FETCH
            yield from cursor.execute(sql, parameters)


def _settings(url: str) -> dict[str, str]:
    try:
        settings = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except psycopg.Error:
        settings = None  # libpq's own words would quote the password
    if settings is None or "@" in settings.get("host", "") + settings.get("dbname", ""):
        raise StoreError(
            "the config's `store` is not a valid URL; write postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with %40 for @, %2F for / and %25 for % in a password"
        )
    return settings


def _has_own_authorities() -> bool:
    return "PGSSLROOTCERT" in os.environ or os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))


def _key(name: str) -> int:
    return zlib.crc32(f"bayesmilter {name}".encode())
