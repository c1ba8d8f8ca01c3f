"""The messages of one Maildir folder, with what their flags say about them."""

import os
import re
from collections.abc import Iterator

from bayesmilter.mailboxes.roles import Role, role_of_flags

PARTS = ("cur", "new")
_FLAGS = re.compile(r"[:!;_\uf022\uf03a]2,([A-Za-z]*)(?:\.\w+)?$")  # Windows allows no colon in a name


def is_maildir(path: str) -> bool:
    return any(os.path.isdir(os.path.join(path, part)) for part in PARTS)


def maildir_files(path: str) -> Iterator[tuple[str, Role]]:
    """In the order of their names, which begin with the time of delivery."""
    files: list[tuple[str, str]] = []
    for part in PARTS:
        if os.path.isdir(folder := os.path.join(path, part)):
            files += [(name, folder) for name in os.listdir(folder) if not name.startswith(".")]
    meanings = {"S": "\\Seen", "T": "\\Deleted", "D": "\\Draft"} | _keywords(path)
    roles: dict[str, Role] = {}
    for name, folder in sorted(files):
        letters = found[1] if (found := _FLAGS.search(name)) else ""
        if letters not in roles:
            roles[letters] = role_of_flags(" ".join(meanings.get(letter, "") for letter in letters))
        yield f"{folder}/{name}", roles[letters]


def _keywords(path: str) -> dict[str, str]:
    """The IMAP keywords that lower-case letters stand for in this folder."""
    try:
        with open(os.path.join(path, "dovecot-keywords"), encoding="latin-1") as file:
            pairs = re.findall(r"(?m)^(\d\d?) (\S+)", file.read())
    except FileNotFoundError:
        return {}
    return {chr(ord("a") + int(number)): keyword for number, keyword in pairs}
