"""Lists the messages under a PATH, in a fixed order, each with the role of the folder that it is in.

A file or folder that cannot be read gives one entry with a `problem`, and the walk goes on.
"""

import io
import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import BinaryIO, cast

from bayesmilter.mailboxes.formats import (
    MAX_MESSAGE_BYTES,
    MailboxError,
    decompressed,
    emlx_flags,
    has_bare_line_ends,
    looks_like_mail,
    read_bytes,
    refuse_foreign_file,
    refuse_foreign_folder,
)
from bayesmilter.mailboxes.location import MessageLocation, problem_of
from bayesmilter.mailboxes.maildir import PARTS, is_maildir, maildir_files
from bayesmilter.mailboxes.mbox import SEPARATOR_BYTES, MboxMessage, is_mbox, split_mbox
from bayesmilter.mailboxes.roles import Role, role_of, role_of_flags, strongest

STANDARD_INPUT = "-"

_ONE_MESSAGE = (".eml", ".emlx", ".EML")
_MH_DELETED = re.compile(r"[,#]\d+")
# What mail clients, servers and file managers keep beside the mail.
_HOUSEKEEPING = re.compile(
    r"dovecot[-.].*|courier.*|cyrus\..*|maildirfolder|maildirsize|subscriptions|sieve|table_of_contents"
    r"|(msgFilterRules|popstate|rules|feeds)\.(dat|json)|(filter|junk)log\.html|Thumbs\.db|desktop\.ini"
    r"|\.(imap|notmuch|git|Trash-\d+)|__MACOSX|.*\.(msf|mozmsgs|plist|lock|sieve|svbin|sqlite|cmeta|ibex\..*)"
)


def check_path(path: str) -> None:
    """Raise MailboxError, before any work is done, if `path` is missing or in a format that we don't read."""
    try:
        if os.path.isdir(path):
            refuse_foreign_folder(set(os.listdir(path)))
        elif path != STANDARD_INPUT and stat.S_ISREG(os.stat(path).st_mode):
            with open(path, "rb") as file:
                refuse_foreign_file(read_bytes(decompressed(file), SEPARATOR_BYTES))
    except (OSError, MailboxError) as error:
        raise MailboxError(f"{path}: {problem_of(error)}") from error


def walk(path: str, role: Role = Role.KEPT) -> Iterator[MessageLocation]:
    """`role` is that of `path` itself."""
    if path == STANDARD_INPUT:
        return _guarded(path, _stream(path, cast(io.BufferedReader, sys.stdin.buffer), role, swept=False))
    if os.path.isdir(path):
        return _guarded(path, _folder(path, role, frozenset()))
    if path.endswith(_ONE_MESSAGE):
        return iter([MessageLocation(path, path, role=role)])
    return _guarded(path, _file(path, role, swept=False))


def _guarded(path: str, entries: Iterator[MessageLocation]) -> Iterator[MessageLocation]:
    try:
        yield from entries
    except (OSError, MailboxError) as error:
        yield MessageLocation(path, problem=problem_of(error))


def _folder(path: str, role: Role, parents: frozenset[str]) -> Iterator[MessageLocation]:
    real_path = os.path.realpath(path)
    if real_path in parents:
        return
    with os.scandir(path) as listing:
        children = sorted(listing, key=lambda child: _in_number_order(child.name))
    refuse_foreign_folder({child.name for child in children})
    own_parts = (*PARTS, "tmp") if is_maildir(path) else ()
    if own_parts:
        yield from _maildir(path, role)
    for child in children:
        name = child.name
        if _HOUSEKEEPING.fullmatch(name) or name in own_parts:
            continue
        if child.is_dir():
            if name == "Attachments" and os.path.isdir(os.path.join(path, "Messages")):  # Apple Mail's
                continue
            inner = _folder(child.path, strongest(role, role_of(name)), parents | {real_path})
            yield from _guarded(child.path, inner)
        elif name.startswith("."):
            continue
        elif _MH_DELETED.fullmatch(name):
            yield MessageLocation(child.path, child.path, role=Role.TRASH)
        elif name.endswith(".emlx"):
            yield from _guarded(child.path, _emlx(child.path, role))
        elif name.endswith(_ONE_MESSAGE) or (child.is_symlink() and not child.is_file()):
            yield MessageLocation(child.path, child.path, role=role)
        elif child.is_file() and child.stat().st_size:  # an empty file is an empty mbox
            yield from _guarded(child.path, _file(child.path, role, swept=True))


def _in_number_order(name: str) -> str:
    """MH folders and exports number their files without leading zeros."""
    stem = name.partition(".")[0]
    return name.zfill(len(name) - len(stem) + 20) if stem.isdigit() else name


def _maildir(path: str, role: Role) -> Iterator[MessageLocation]:
    roles = {marks: role if marks is Role.UNREAD else strongest(role, marks) for marks in Role}
    return (MessageLocation(file, file, role=roles[marks]) for file, marks in maildir_files(path))


def _emlx(path: str, role: Role) -> Iterator[MessageLocation]:
    yield MessageLocation(path, path, role=strongest(role, role_of_flags(emlx_flags(path))))


def _file(path: str, role: Role, swept: bool) -> Iterator[MessageLocation]:
    with open(path, "rb") as file:
        yield from _stream(path, file, role, swept)


def _stream(name: str, file: io.BufferedReader, role: Role, swept: bool) -> Iterator[MessageLocation]:
    """One message or an mbox. `swept` means that we found it in a folder, so its name and form count."""
    stream = decompressed(file)
    head = read_bytes(stream, SEPARATOR_BYTES)
    refuse_foreign_file(head)
    if has_bare_line_ends(head):
        head, stream = head.replace(b"\r", b"\n"), cast(BinaryIO, _WithLineFeeds(stream))
    can_reread = stream is file and name != STANDARD_INPUT and file.seekable()
    if not is_mbox(head):
        data = None if can_reread else head + read_bytes(stream, MAX_MESSAGE_BYTES)
        is_stray = name != STANDARD_INPUT and bool(head) and not looks_like_mail(head)
        yield MessageLocation(
            name, name, data=data, role=strongest(role, Role.NOT_MAIL) if is_stray else role
        )
        return
    role = strongest(role, role_of(os.path.basename(name))) if swept else role
    for number, message in enumerate(split_mbox(head, stream), 1):
        yield MessageLocation(
            name if message.is_only else f"{name}:{number}",
            name,
            message.offset,
            len(message.data),
            data=None if can_reread else message.data,
            role=_role_in_mbox(message, role, "" if swept else os.path.basename(name)),
        )


def _role_in_mbox(message: MboxMessage, role: Role, named: str) -> Role:
    """Gmail's labels outrank names. But one label's own file, `named` by itself, is an order."""
    if message.role is not Role.KEPT:
        return message.role if message.labels else strongest(role, message.role)
    return Role.LABELLED_HAM if message.labels and named.partition(".mbox")[0] not in message.labels else role


class _WithLineFeeds:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        return self._stream.read(size).replace(b"\r", b"\n")
