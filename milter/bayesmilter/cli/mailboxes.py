"""The part of `train` and `evaluate` that reads all users' mailboxes at once."""

import argparse
import math
import shlex
from collections import Counter
from collections.abc import Iterator

from bayesmilter.cli.output import typed_count, typed_time
from bayesmilter.cli.sources import MailInput
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mailboxes.doveadm import Doveadm
from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.location import MessageLocation, problem_of
from bayesmilter.mailboxes.mail_root import MailRoot
from bayesmilter.mailboxes.selection import MailboxSelection, MailStore, SelectionCriteria
from bayesmilter.text import counted, printable
from bayesmilter.training.labelled import LabelledMessage

DEFAULT_SINCE = "365d"
DEFAULT_PER_USER = 250
_CHOICES = ("user", "since", "until", "per_user", "junk_folder", "skip_folder", "unread", "preview")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("all users' mailboxes", "Junk is spam, and other read mail is ham.")
    store = group.add_mutually_exclusive_group()
    store.add_argument("--mail-root", metavar="FOLDER", help="the folder that holds the users' Maildirs")
    store.add_argument(
        "--doveadm", nargs="?", const="doveadm", metavar="COMMAND", help="read through Dovecot's doveadm"
    )
    add = group.add_argument
    add("--user", action="extend", nargs="+", help="only these users")
    add("--since", type=typed_time, metavar="DATE", help=f"mail from then on (default: {DEFAULT_SINCE})")
    add("--until", type=typed_time, metavar="DATE", help="mail before then")
    add("--per-user", type=typed_count, metavar="N", help=f"the newest N of each class ({DEFAULT_PER_USER})")
    add("--junk-folder", action="append", metavar="NAME", help="a further name of the Junk folder")
    add("--skip-folder", action="append", metavar="NAME", help="a folder to leave out")
    add("--unread", action="store_true", default=None, help="take unread mail as ham too")
    add("--preview", action="store_true", default=None, help="show what would be learned, and change nothing")


class AllMailboxes:
    def __init__(
        self, store: MailStore, note: str, arguments: argparse.Namespace, config: Config, mail: MailInput
    ) -> None:
        choice = SelectionCriteria(
            since=typed_time(DEFAULT_SINCE) if arguments.since is None else arguments.since,
            until=math.inf if arguments.until is None else arguments.until,
            per_user=arguments.per_user or DEFAULT_PER_USER,
            unread=bool(arguments.unread),
            junk_folders=arguments.junk_folder or (),
            skip_folders=arguments.skip_folder or (),
        )
        if choice.until <= choice.since:
            raise UserError(f"--until must be later than --since, which is {DEFAULT_SINCE} ago unless given")
        self.note = note
        self._mail = mail
        users: set[str] = set(arguments.user or store.users())
        self._users = sorted(user for user in users if not config.feedback.excludes(user))
        if excluded := len(users) - len(self._users):
            mail.left_out["of the users, by feedback.excluded_users"] = excluded
        self._selection = MailboxSelection(store, choice, mail.left_out)

    def messages(self) -> Iterator[LabelledMessage]:
        return self._mail.evidence(self.locations())

    def locations(self) -> Iterator[MessageLocation]:
        return self._selection.entries(self._users)

    def preview(self) -> None:
        """A line for each folder name, so that a Junk folder which we took for ham stands out."""
        messages: Counter[tuple[str, str]] = Counter()
        users: Counter[tuple[str, str]] = Counter()
        totals: Counter[bool] = Counter()
        for user in self._users:
            try:
                chosen = self._selection.chosen(user)
            except (OSError, MailboxError) as error:
                self._mail.fail(user, problem_of(error))
                continue
            for spam, listed in chosen.items():
                folders = Counter(("spam" if spam else "ham", message.folder) for message in listed)
                messages.update(folders)
                users.update(folders.keys())
                totals[spam] += len(listed)
        print(f"label {'messages':>9} {'users':>6}  folder")
        for key, count in messages.most_common():
            print(f"{key[0]:5} {count:9} {users[key]:6}  {printable(key[1])}")
        print(
            f"would read {totals[False]} ham and {totals[True]} spam from {counted(len(self._users), 'user')}"
        )


def from_arguments(arguments: argparse.Namespace, config: Config, mail: MailInput) -> AllMailboxes | None:
    """None unless --mail-root or --doveadm is given."""
    if not arguments.mail_root and not arguments.doveadm:
        if given := [name for name in _CHOICES if getattr(arguments, name) is not None]:
            raise UserError(f"--{given[0].replace('_', '-')} goes with --mail-root or --doveadm")
        return None
    if arguments.sources:
        raise UserError("give --ham, --spam and --index in a run of their own")
    if arguments.doveadm:
        return AllMailboxes(
            Doveadm(shlex.split(arguments.doveadm)), "train --doveadm", arguments, config, mail
        )
    note = f"train --mail-root {arguments.mail_root}"
    return AllMailboxes(MailRoot(arguments.mail_root), note, arguments, config, mail)
