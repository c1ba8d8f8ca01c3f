"""Opens the database that the config names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from bayesmilter.config.settings import Config
from bayesmilter.store.database import Database, Schema, StoreError
from bayesmilter.store.sqlite import open_file

PATIENCE_SECONDS = 600.0
SERVICE_PATIENCE_SECONDS = 2.0


def connect(
    config: Config,
    schema: Schema,
    *,
    create: bool = True,
    migrate: bool = True,
    patience: float = PATIENCE_SECONDS,
) -> Database:
    """`patience` limits the wait for another writer. Without `create`, nothing new appears in `state_dir`."""
    if config.store is None:
        database = open_file(sqlite_path(config.state_dir, schema), schema, patience, create=create)
    elif find_spec("psycopg"):
        from bayesmilter.store.postgresql import PostgresDatabase

        database = PostgresDatabase(config.store, schema, patience=patience)
    else:
        raise StoreError("the config's `store` needs psycopg; install `bayesmilter[postgresql]`")
    try:
        if migrate or not database.stored_version():
            database.migrate()
    except BaseException:
        database.close()
        raise
    return database


def sqlite_path(state_dir: Path, schema: Schema) -> Path:
    return state_dir / f"{schema.name}.sqlite"


class DatabaseConnection:
    """For one thread of the service. It connects when first used, and again after a failure or a repair."""

    def __init__(self, open_database: Callable[..., Database]) -> None:
        self._open = open_database
        self._database: Database | None = None

    @contextmanager
    def use(self) -> Iterator[Database]:
        try:
            if self._database and self._database.was_replaced():
                self.close()
            if self._database is None:
                self._database = self._open(patience=SERVICE_PATIENCE_SECONDS)
                self._database.use_little_memory()
            yield self._database
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        if database := self._database:
            self._database = None
            database.close()
