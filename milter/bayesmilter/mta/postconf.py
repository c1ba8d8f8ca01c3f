"""Reads the local Postfix's main.cf and master.cf through `postconf`, which honours MAIL_CONFIG."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from msgspec import Struct

from bayesmilter.errors import UserError


class Service(Struct, frozen=True):
    """An entry of master.cf."""

    key: str  # NAME/TYPE
    program: str
    chrooted: bool
    overrides: dict[str, str]  # its -o options, expanded

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[0]


class PostfixConfig(Struct, frozen=True):
    written: dict[str, str]  # main.cf, with the defaults
    expanded: dict[str, str]
    services: list[Service]

    def value(self, service: Service, parameter: str) -> str:
        return service.overrides.get(parameter, self.expanded.get(parameter, ""))

    def running(self, program: str) -> list[Service]:
        return [service for service in self.services if service.program == program]

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.expanded["mail_version"])[:2]))


# Stands in for a Postfix on another machine.
STOCK_POSTFIX = PostfixConfig(
    {"nested_header_checks": "$header_checks"},
    {"mail_version": "3.7", "queue_directory": "/var/spool/postfix"},
    [],
)


def read_postfix() -> PostfixConfig | None:
    """None if Postfix is not set up on this machine."""
    program = find_program("postconf")
    if program is None:
        return None
    folder = os.environ.get("MAIL_CONFIG") or _ask(program, "-d", "config_directory")["config_directory"]
    if not os.path.exists(f"{folder}/main.cf"):
        return None
    fields, options = _ask(program, "-F"), _ask(program, "-xP")
    services = [
        Service(
            key,
            fields[f"{key}/command"].split()[0],
            fields[f"{key}/chroot"] == "y",
            {name.rpartition("/")[2]: value for name, value in options.items() if name.startswith(f"{key}/")},
        )
        for key in [name.removesuffix("/command") for name in fields if name.endswith("/command")]
    ]
    return PostfixConfig(_ask(program), _ask(program, "-x"), services)


def items(value: str) -> list[str]:
    """Split a list as Postfix does: at commas and spaces, but not within braces."""
    found, depth = [""], 0
    for character in value:
        depth += (character == "{") - (character == "}")
        if depth or character not in ", \t":
            found[-1] += character
        else:
            found.append("")
    return [item for item in found if item]


def table_entries(table: str) -> list[tuple[str, str]] | None:
    """The keys and values of a look-up table, or None if it is of a kind that cannot be listed."""
    kind, _, source = table.removeprefix("proxy:").partition(":")
    inner = source.removeprefix("{").removesuffix("}") if source.startswith("{") else None
    if kind == "static":
        return [("every client", inner or source)]
    if inner is not None:
        lines = [item.removeprefix("{").removesuffix("}").strip() for item in items(inner)]
        lines = [line.replace("=", " ", 1) for line in lines] if kind == "inline" else lines
    elif kind in ("cidr", "regexp", "pcre", "texthash"):
        try:
            lines = re.split(r"\n(?![ \t])", Path(source).read_text(errors="replace"))
        except OSError:
            return None
    else:
        done = _postmap("-s", table)
        if done.returncode:
            return None
        lines = done.stdout.splitlines()
    pairs = (line.split(None, 1) for line in lines)
    return [(pair[0], pair[1]) for pair in pairs if len(pair) == 2 and pair[0] != "if" and pair[0][0] != "#"]


def strips_verdict(table: str) -> bool:
    """Whether a table of header checks would delete the verdict."""
    return _postmap("-q", "X-Spam-Verdict: spam", table).stdout.upper().startswith(("IGNORE", "STRIP"))


def find_program(name: str) -> str | None:
    return shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/sbin")


def _postmap(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [find_program("postmap") or "postmap", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")


def _ask(*command: str) -> dict[str, str]:
    done = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
    if done.returncode:
        raise UserError(f"cannot read Postfix's config: {done.stderr.strip()}")
    pairs = (line.partition(" =") for line in done.stdout.splitlines())
    return {name: value.strip() for name, _, value in pairs}
