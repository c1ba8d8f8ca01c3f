"""`backup`: writes the training set to one file, while the service runs."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.files import as_owner
from bayesmilter.store.backup import back_up, is_in_state
from bayesmilter.store.connection import sqlite_path
from bayesmilter.store.counters import counter
from bayesmilter.store.samples import count_samples
from bayesmilter.store.training_set import TRAINING, open_training_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="keep it as private as mail")
    parser.add_argument(
        "--force", action="store_true", help="replace even the backup of an earlier training set"
    )


def run(arguments: argparse.Namespace, config: Config) -> int:
    target: Path = arguments.file
    if target.exists() and not target.is_file():
        raise UserError(f"{target} is not a file; name the file to write")
    if not target.parent.is_dir():
        raise UserError(f"there is no folder {target.parent}")
    if target.resolve() == sqlite_path(config.state_dir, TRAINING).resolve():
        raise UserError(f"{target} is the training set itself; name another file")
    with open_training_set(config, create=False) as database:
        if not counter(database, "revision"):  # a wrong config must not put nothing over a good backup
            raise UserError(f"nothing has been taught to {database.location}, so there is nothing to back up")
        with as_owner(config.state_dir) if is_in_state(target, config) else nullcontext():
            back_up(database, target, force=arguments.force)
        ham, spam = count_samples(database)
    print(f"{ham} ham and {spam} spam backed up to {target}")
    return 0
