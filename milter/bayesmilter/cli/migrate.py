"""`migrate`: moves a site from SQLite to the PostgreSQL that `store` names. The SQLite files stay."""

import argparse

from bayesmilter.cli.changes import open_for_change, write_new_model
from bayesmilter.config import Config
from bayesmilter.errors import UserError
from bayesmilter.store.backup import restore
from bayesmilter.store.connection import sqlite_path
from bayesmilter.store.samples import count_samples
from bayesmilter.store.schema import TRAINING
from bayesmilter.store.sqlite import open_copy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Set `store` in the config first. Reload the service afterwards."
    parser.add_argument("--replace", action="store_true", help="discard the samples that PostgreSQL has")


def run(arguments: argparse.Namespace, config: Config) -> int:
    if config.store is None:
        raise UserError('set store = "postgresql://..." in the config first')
    path = sqlite_path(config.state_dir, TRAINING)
    if not path.exists():
        raise UserError(f"there is no {path}, so this host has nothing to move")
    with open_copy(path, TRAINING) as source, open_for_change(config) as database:
        if (samples := sum(count_samples(database))) and not arguments.replace:
            raise UserError(f"{database.location} holds {samples} samples; to discard them, add --replace")
        restore(database, source)
        print(f"moved to {database.location}; {path} is no longer used", flush=True)
        return write_new_model(database, config)
