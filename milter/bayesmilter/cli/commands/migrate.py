"""`migrate`: moves a site from SQLite to the PostgreSQL that `store` names. The SQLite files stay."""

import argparse

from msgspec.structs import replace

from bayesmilter.cli.changes import write_new_model
from bayesmilter.cli.output import warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.model.info import read_model
from bayesmilter.store.backup import copy_journal, open_backup, restore
from bayesmilter.store.connection import sqlite_path
from bayesmilter.store.counters import counter
from bayesmilter.store.database import Database
from bayesmilter.store.journal import JOURNAL, open_journal
from bayesmilter.store.publication import (
    install_model,
    local_model_id,
    open_for_change,
    read_publication,
)
from bayesmilter.store.sqlite import open_copy
from bayesmilter.store.training_set import TRAINING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Set `store` in the config first. Restart the service afterwards."
    parser.add_argument("--replace", action="store_true", help="discard the samples that PostgreSQL has")


def run(arguments: argparse.Namespace, config: Config) -> int:
    if config.store is None:
        raise UserError('set store = "postgresql://..." in the config first')
    path = sqlite_path(config.state_dir, TRAINING)
    if not path.exists():
        raise UserError(f"there is no {path}, so this host has nothing to move")
    with open_backup(path, is_state=True) as source, open_for_change(config, anew=True) as database:
        restore(database, source, replace=arguments.replace)
        _keep_model(database, source, config)
        _move_journal(config)
        print(
            f"moved to {database.location}; the *.sqlite files in {path.parent} are no longer used",
            flush=True,
        )
        return write_new_model(database, config)


def _keep_model(database: Database, source: Database, config: Config) -> None:
    """Publish the model in service as it is: one built by this release could have another id."""
    last = read_publication(source)
    data = read_model(config.state_dir)
    if (
        data
        and last.built == counter(source, "revision")
        and last.model
        and last.model == local_model_id(config.state_dir)
    ):
        with database.writing():
            restored = read_publication(database).corrected
            kept = replace(last, built=restored, corrected=restored)
            install_model(database, config.state_dir, kept, data)


def _move_journal(config: Config) -> None:
    path = sqlite_path(config.state_dir, JOURNAL)
    if not path.exists():
        return
    with open_copy(path, JOURNAL, is_state=True) as source, open_journal(config) as journal:
        if not copy_journal(journal, source):
            warn(f"{journal.location} has a journal already, so {path} is not copied")
