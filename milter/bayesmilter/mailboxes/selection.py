"""Picks a first training from many users' mailboxes: by folder role, within dates, and up to a cap each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import Protocol

from msgspec import Struct

from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.location import MessageLocation, problem_of
from bayesmilter.mailboxes.roles import Role, role_of, strongest


class ListedMessage(Struct, frozen=True, gc=False):
    """A message as a listing knows it, before it is read."""

    folder: str
    key: str  # means something to the mail store only
    received: float
    marks: Role  # by its own flags


class MailStore(Protocol):
    """Its methods raise MailboxError or OSError."""

    def users(self) -> list[str]: ...

    def listing(self, user: str) -> Iterator[ListedMessage]: ...

    def fetch(self, user: str, messages: Sequence[ListedMessage]) -> Iterator[MessageLocation]: ...


class SelectionCriteria(Struct, frozen=True):
    since: float
    until: float
    per_user: int  # of each class
    unread: bool = False  # take unread mail as ham
    junk_folders: Sequence[str] = ()
    skip_folders: Sequence[str] = ()


class MailboxSelection:
    def __init__(self, store: MailStore, choice: SelectionCriteria, left_out: Counter[str]) -> None:
        self._store = store
        self._choice = choice
        self._left_out = left_out
        self._junk = {name.lower() for name in choice.junk_folders}
        self._skipped = {name.lower() for name in choice.skip_folders}

    def entries(self, users: Sequence[str]) -> Iterator[MessageLocation]:
        """Each user's ham, then their spam. A mailbox that fails gives an entry with the problem."""
        for user in users:
            try:
                for spam, messages in self.chosen(user).items():
                    for entry in self._store.fetch(user, messages):
                        entry.spam, entry.user = spam, user
                        yield entry
            except (OSError, MailboxError) as error:
                yield MessageLocation(user, problem=problem_of(error))

    def chosen(self, user: str) -> dict[bool, list[ListedMessage]]:
        """The user's newest ham (under False) and spam."""
        choice = self._choice
        classes: dict[bool, list[ListedMessage]] = {False: [], True: []}
        for message in self._store.listing(user):
            role = self._role(message)
            if message.folder.lower() in self._skipped:
                self._left_out["in the folders to skip"] += 1
            elif role not in (Role.KEPT, Role.JUNK):
                self._left_out[role.value] += 1
            elif not choice.since <= message.received < choice.until:
                self._left_out["outside the dates"] += 1
            else:
                classes[role is Role.JUNK].append(message)
        for spam, messages in classes.items():
            if len(messages) > choice.per_user:
                self._left_out["past a user's cap"] += len(messages) - choice.per_user
                classes[spam] = nlargest(choice.per_user, messages, key=lambda m: (m.received, m.key))
        return classes

    def _role(self, message: ListedMessage) -> Role:
        folder = Role.JUNK if message.folder.lower() in self._junk else role_of(message.folder)
        if folder is Role.JUNK and message.marks is Role.TRASH:
            return Role.TRASH  # some clients rescue a message by copying it and marking the original
        if message.marks is Role.UNREAD and (self._choice.unread or folder is not Role.KEPT):
            return folder
        return strongest(folder, message.marks)
