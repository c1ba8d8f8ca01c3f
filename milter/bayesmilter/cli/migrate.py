"""`migrate`: moves a site from SQLite to the PostgreSQL that `store` names. The SQLite files stay."""

import argparse

from bayesmilter.cli.changes import open_for_change, write_new_model
from bayesmilter.cli.output import warn
from bayesmilter.config import Config
from bayesmilter.errors import UserError
from bayesmilter.store.backup import restore
from bayesmilter.store.connection import sqlite_path
from bayesmilter.store.journal import JOURNAL, open_journal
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
        restore(database, source, replace=arguments.replace)
        _move_journal(config)
        print(
            f"moved to {database.location}; the *.sqlite files in {path.parent} are no longer used",
            flush=True,
        )
        return write_new_model(database, config)


def _move_journal(config: Config) -> None:
    path = sqlite_path(config.state_dir, JOURNAL)
    if not path.exists():
        return
    with (
        open_copy(path, JOURNAL) as source,
        open_journal(config) as journal,
        source.reading(),
        journal.writing(),
    ):
        if journal.rows("SELECT 1 FROM journal LIMIT 1"):
            warn(f"{journal.location} has a journal already, so {path} is not copied")
        else:
            journal.copy_from(source)
