"""A folder of users' Maildirs, such as /var/vmail/DOMAIN/USER or /home/USER/Maildir."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from bayesmilter.mailboxes.formats import MailboxError, refuse_foreign_folder
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.mailboxes.maildir import PARTS, is_maildir, maildir_files
from bayesmilter.mailboxes.roles import from_imap_utf7
from bayesmilter.mailboxes.selection import ListedMessage

MAX_DEPTH = 5  # some sites put levels of initials between the domain and the user
_IN_A_HOME = ("Maildir", "maildir", ".maildir", "mail", "Mail")
_EARLIEST_DELIVERY = 10**8  # a smaller number at the start of a file's name is no time


class MailRoot:
    def __init__(self, root: str) -> None:
        self._maildirs: dict[str, str] = {}
        self._unreadable: dict[str, OSError | MailboxError] = {}
        os.listdir(root)
        self._search(root, [])
        if not self._maildirs:
            reason = next(
                iter(self._unreadable.values()), "found no user's Maildir; for others use --doveadm"
            )
            raise MailboxError(f"{root}: {reason}")

    def users(self) -> list[str]:
        return sorted(self._maildirs | self._unreadable)

    def listing(self, user: str) -> Iterator[ListedMessage]:
        if user in self._unreadable:
            raise self._unreadable[user]
        if user not in self._maildirs:
            raise MailboxError("no such user under the mail root")
        top = self._maildirs[user]
        for path, folders, _ in os.walk(top, onerror=_raise):
            folders[:] = sorted(name for name in folders if name not in (*PARTS, "tmp"))
            name = "INBOX" if path == top else from_imap_utf7(os.path.relpath(path, top).lstrip("."))
            for file, marks in maildir_files(path):
                with suppress(FileNotFoundError):  # its user is at work too
                    yield ListedMessage(name, file, _received(file), marks)

    def fetch(self, user: str, messages: Sequence[ListedMessage]) -> Iterator[MessageLocation]:
        return (MessageLocation(message.key, message.key) for message in messages)

    def _search(self, path: str, levels: list[str]) -> None:
        user = _user_name(levels or [os.path.basename(os.path.abspath(path))])
        try:
            with os.scandir(path) as listing:
                children = sorted(child.name for child in listing if child.is_dir())
            refuse_foreign_folder(set(children))
        except (OSError, MailboxError) as error:
            if levels != ["lost+found"]:
                self._unreadable[user] = error
            return
        in_home = [os.path.join(path, name) for name in _IN_A_HOME if levels and name in children]
        if found := next(filter(is_maildir, [*in_home, path]), None):
            self._maildirs[user if user not in self._maildirs else "/".join(levels)] = found
        elif len(levels) < MAX_DEPTH:
            for name in children:
                if not name.startswith("."):
                    self._search(os.path.join(path, name), [*levels, name])


def _user_name(levels: list[str]) -> str:
    """As Dovecot would name the user, so that their later corrections are by the same teacher."""
    *above, user = levels
    domain = next((level for level in above if "." in level), None)
    return f"{user}@{domain}" if domain and "@" not in user else user


def _received(file: str) -> float:
    """Copying files can renew their times, and moving mail by IMAP their names. The earlier one is right."""
    modified = os.stat(file).st_mtime
    stamp = os.path.basename(file).partition(".")[0]
    return min(modified, int(stamp)) if stamp.isdecimal() and int(stamp) > _EARLIEST_DELIVERY else modified


def _raise(error: OSError) -> None:
    raise error
