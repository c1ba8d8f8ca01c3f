"""Opens the database that the config names."""

from importlib.util import find_spec
from pathlib import Path

from bayesmilter.config.settings import Config
from bayesmilter.store.database import Database, Schema, StoreError
from bayesmilter.store.sqlite import open_file

PATIENCE_SECONDS = 600.0


def connect(
    config: Config, schema: Schema, *, create: bool = True, patience: float = PATIENCE_SECONDS
) -> Database:
    """`patience` limits the wait for another writer. Without `create`, nothing new appears in `state_dir`."""
    if config.store is None:
        return open_file(sqlite_path(config.state_dir, schema), schema, patience, create=create)
    if not find_spec("psycopg"):
        raise StoreError("the config's `store` needs psycopg; install `bayesmilter[postgresql]`")
    from bayesmilter.store.postgresql import PostgresDatabase

    return PostgresDatabase(config.store, schema, patience=patience)


def sqlite_path(state_dir: Path, schema: Schema) -> Path:
    return state_dir / f"{schema.name}.sqlite"
