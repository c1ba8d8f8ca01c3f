"""`restore`: replaces the training set with a backup, while the service runs, and writes its model."""

import argparse
from pathlib import Path

from bayesmilter.cli.changes import open_for_change, write_new_model
from bayesmilter.config.settings import Config
from bayesmilter.store.backup import restore
from bayesmilter.store.sqlite import open_copy
from bayesmilter.store.training_set import TRAINING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="written by `backup`")
    parser.add_argument("--replace", action="store_true", help="discard the samples that are there now")


def run(arguments: argparse.Namespace, config: Config) -> int:
    with open_copy(arguments.file, TRAINING) as source, open_for_change(config) as database:
        restore(database, source, replace=arguments.replace)
        return write_new_model(database, config)
