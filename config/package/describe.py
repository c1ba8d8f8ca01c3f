"""Prints the man page (`describe.py man`) or the bash completion (`describe.py bash`).

Both come from the command's own parsers, so they cannot fall behind it.
"""

import argparse
import sys
from importlib.metadata import version

import shtab
from argparse_manpage.manpage import Manpage

from bayesmilter.cli.main import COMMANDS, add_command_arguments, add_top_options
from bayesmilter.config.loading import DEFAULT_PATH
from bayesmilter.config.settings import Config

FILES = f"""\
.TP
.I {DEFAULT_PATH}
The config, unless \\fB\\-\\-config\\fR names another. Its comments explain each setting.
.TP
.I {Config().state_dir}
The training set and the model. They are as private as the mail.
.TP
.I /opt/bayesmilter/share
The manual, and files for Dovecot, Prometheus and Grafana.
"""


def whole_parser() -> argparse.ArgumentParser:
    """The command itself builds only the part that is called, so as to start quickly."""
    parser = argparse.ArgumentParser(
        "bayesmilter",
        description="Results go to standard output; progress, logs and errors go to standard error.",
    )
    add_top_options(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        add_command_arguments(commands.add_parser(name, help=summary, description=summary), name)
    return parser


def completion() -> str:
    return shtab.complete(whole_parser(), "bash") + "\ncompopt -o default bayesmilter\n"


def man_page() -> str:
    about = {
        "project_name": "bayesmilter",
        "version": version("bayesmilter"),
        "description": "statistical mail filter for Postfix and Sendmail",
    }
    page = Manpage(whole_parser(), about, "single-commands-section")
    page.add_section("FILES", ">", FILES)
    return str(page)


if __name__ == "__main__":
    print({"man": man_page, "bash": completion}[sys.argv[1]](), end="")
