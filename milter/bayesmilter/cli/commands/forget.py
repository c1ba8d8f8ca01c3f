"""`forget`: removes messages from the training set, whoever taught them, and writes the new model."""

import argparse

from bayesmilter.cli.changes import write_new_model
from bayesmilter.cli.sources import PATH_HELP, MailInput, all_entries
from bayesmilter.config.settings import Config
from bayesmilter.store.history import forget
from bayesmilter.store.publication import open_for_change


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help=PATH_HELP)


def run(arguments: argparse.Namespace, config: Config) -> int:
    mail = MailInput(config.site)
    identities: set[bytes] = set(mail.each(lambda _, message: message.identity, all_entries(arguments.paths)))
    unread = mail.finish()
    with open_for_change(config) as database:
        forgotten = forget(database, identities)
        print(
            f"{forgotten} forgotten, {len(identities) - forgotten} unknown, {mail.failed} failed", flush=True
        )
        return write_new_model(database, config) or unread
