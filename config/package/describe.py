"""Prints the man page (`describe.py man`) or the bash completion (`describe.py bash`).

Both come from the command's own parsers, so they cannot fall behind it.
"""

import argparse
import sys
from importlib.metadata import metadata

from bayesmilter.cli.main import COMMANDS, command_parser
from bayesmilter.config.loading import DEFAULT_PATH
from bayesmilter.config.settings import Config

COMPLETION = """\
_bayesmilter() {{
    local word command= current=${{COMP_WORDS[COMP_CWORD]}} words="--config --help --version"
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        case $word in
{cases}
        esac
        [[ $command ]] && break
    done
    if [[ $current == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    elif [[ ! $command && ${{COMP_WORDS[COMP_CWORD-1]}} != --config ]]; then
        mapfile -t COMPREPLY < <(compgen -W "{commands}" -- "$current")
    fi
}}
complete -o default -F _bayesmilter bayesmilter
"""

PAGE = """\
.TH BAYESMILTER 1 "" "bayesmilter {version}"
.SH NAME
bayesmilter \\- {summary}
.SH SYNOPSIS
.B bayesmilter
[\\fB\\-\\-config\\fR \\fIFILE\\fR] \\fICOMMAND\\fR ...
.SH DESCRIPTION
Results go to standard output; progress, logs and errors go to standard error.
A failure exits with a status other than 0.
.SH COMMANDS
{commands}
.SH FILES
.TP
.I {config}
The config, unless \\fB\\-\\-config\\fR names another. Its comments explain each setting.
.TP
.I {state}
The training set and the model. They are as private as the mail.
.TP
.I /opt/bayesmilter/share
The manual, and files for Dovecot, Prometheus and Grafana.
"""


def completion() -> str:
    cases = []
    for name in COMMANDS:
        options = [option for action in command_parser(name)._actions for option in action.option_strings]
        cases.append(f'            {name}) command=$word words="{" ".join(options)}" ;;')
    return COMPLETION.format(cases="\n".join(cases), commands=" ".join(COMMANDS))


def man_page() -> str:
    package = metadata("bayesmilter")
    return PAGE.format(
        version=package["Version"],
        summary=package["Summary"].removeprefix("A "),
        commands="\n".join(_section(command_parser(name)) for name in COMMANDS),
        config=DEFAULT_PATH,
        state=Config().state_dir,
    )


def _section(parser: argparse.ArgumentParser) -> str:
    formatter = parser._get_formatter()
    lines = [f".SS {parser.prog}", _roff(parser.format_usage().removeprefix("usage: "))]
    for paragraph in filter(None, [parser.description, parser.epilog]):
        lines += [".PP", _roff(paragraph)]
    for action in parser._actions:
        if action.dest not in ("help", "config") and action.help not in (None, argparse.SUPPRESS):
            invocation = _roff(formatter._format_action_invocation(action))
            lines += [".TP", f"\\fB{invocation}\\fR", _roff(formatter._expand_help(action))]
    return "\n".join(lines)


def _roff(text: str) -> str:
    return "\\&" + " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-")


if __name__ == "__main__":
    print({"man": man_page, "bash": completion}[sys.argv[1]](), end="")
