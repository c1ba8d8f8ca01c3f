"""What `allow` and `block` share: they add to a list of senders, remove from it and print it."""

import argparse

from bayesmilter.cli.output import shown_time, warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.feedback.sender_lists import change_list, typed_recipient, typed_sender
from bayesmilter.store.preferences import listed
from bayesmilter.store.training_set import open_training_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sender", nargs="?", metavar="SENDER", help="an address, or a domain with its subdomains"
    )
    parser.add_argument("--user", default="", metavar="RECIPIENT", help="only for mail to this address")
    parser.add_argument("--remove", action="store_true", help="take the sender off the list")
    parser.add_argument("--list", action="store_true", help="print the list, as without a SENDER")


def run_list(arguments: argparse.Namespace, config: Config, *, spam: bool) -> int:
    if arguments.sender and not arguments.list:
        done, problem = change_list(
            config, arguments.sender, arguments.user, spam=spam, remove=arguments.remove
        )
        print(done)
        if problem:
            warn(problem)
        return 0
    if arguments.remove:
        raise UserError("name the SENDER to remove, without --list")
    recipient, sender = typed_recipient(arguments.user), arguments.sender and typed_sender(arguments.sender)
    with open_training_set(config, create=False) as database:
        rows = [
            r for r in listed(database, spam) if recipient in ("", r.recipient) and sender in (None, r.sender)
        ]
    for row in rows:
        print(f"{row.sender}  for {row.recipient or 'everyone'}  since {shown_time(row.taught)}")
    if not rows:
        warn(f"no {'such ' * bool(sender)}sender is {'blocked' if spam else 'allowed'}")
    return 0
