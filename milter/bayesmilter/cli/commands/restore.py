"""`restore`: replaces the training set with a backup, while the service runs, and writes its model."""

import argparse
from pathlib import Path

from bayesmilter.cli.changes import write_new_model
from bayesmilter.config.settings import Config
from bayesmilter.store.backup import is_in_state, open_backup, restore
from bayesmilter.store.publication import open_for_change


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="written by `backup`")
    parser.add_argument("--replace", action="store_true", help="discard the samples that are there now")


def run(arguments: argparse.Namespace, config: Config) -> int:
    source = open_backup(arguments.file, is_state=is_in_state(arguments.file, config))
    with source, open_for_change(config, anew=True) as database:
        restore(database, source, replace=arguments.replace)
        return write_new_model(database, config)
