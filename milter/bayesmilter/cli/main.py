"""The `bayesmilter` command. It imports only the one subcommand that is called, so that it starts quickly.

The subcommand NAME is `commands/NAME.py`, with `add_arguments(parser)` and `run(arguments, config)`.
"""

import argparse
import gc
import io
import os
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from bayesmilter.errors import UserError
from bayesmilter.text import printable

COMMANDS = {
    "run": "filter mail until SIGTERM",
    "check": "check the set-up, and print the lines for the mail server",
    "status": "show the model and the training set",
    "train": "learn from ham and spam",
    "forget": "remove messages from the training set",
    "lessons": "list who taught what",
    "undo": "take back a batch, a user's lessons, or all since a date",
    "review": "list unsure and held mail, and take labels for it",
    "release": "release held mail that is due; the timer runs this",
    "find": "look a message up in the journal, and say why it was judged so",
    "allow": "deliver a verified sender's mail as ham",
    "block": "file a sender's mail as spam",
    "web": "serve the console for a browser",
    "report": "count what each threshold would have done to the journal's mail",
    "backup": "write the training set to one file",
    "restore": "replace the training set with a backup",
    "migrate": "move this host's SQLite data to the PostgreSQL in the config",
    "score": "print each message's probability of being spam",
    "evaluate": "measure the filter on labelled mail, and suggest thresholds",
    "starter": "build the background and starter model from labelled corpora",
}

HELP_WIDTH = 80  # asking the terminal would import shutil, and with it three compressors
MAX_ERROR_LENGTH = 2000
INTERRUPTED = 130
OUTPUT_CLOSED = 141


def main(argv: list[str] | None = None) -> int:
    # We never use BLAS's threads: they slow the start, take signals meant for us and do not survive a fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return OUTPUT_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except UserError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return status


def _dispatch(argv: list[str] | None) -> int:
    gc.disable()  # imports make many objects and no garbage
    chosen = _top_parser().parse_args(argv)
    command = import_module(f"bayesmilter.cli.commands.{chosen.command}")
    parser = command_parser(chosen.command)
    arguments = parser.parse_args(chosen.arguments, argparse.Namespace(config=chosen.config))

    from bayesmilter.config.loading import load_config

    config = load_config(arguments.config)
    gc.freeze()  # nor need they be walked later, or on the way out
    gc.enable()
    status: int = command.run(arguments, config)
    return status


def command_parser(name: str) -> argparse.ArgumentParser:
    formatter = partial(argparse.HelpFormatter, width=HELP_WIDTH)
    parser = argparse.ArgumentParser(
        f"bayesmilter {name}", description=COMMANDS[name], formatter_class=formatter
    )
    add_command_arguments(parser, name)
    return parser


def add_command_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    _add_config_option(parser)
    import_module(f"bayesmilter.cli.commands.{name}").add_arguments(parser)


def add_top_options(parser: argparse.ArgumentParser) -> None:
    _add_config_option(parser)
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")


def _top_parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="bayesmilter",
        usage="%(prog)s [--config FILE] COMMAND ...",
        description="A statistical mail filter for Postfix and Sendmail.",
        epilog=f"commands:\n{listing}\n\n`bayesmilter COMMAND --help` gives a command's options.",
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=HELP_WIDTH),
    )
    add_top_options(parser)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help=argparse.SUPPRESS).required = False
    return parser


def _add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="default: /etc/bayesmilter/bayesmilter.toml, if it exists"
    )


class _PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("bayesmilter"))
        parser.exit()


def _fail(reason: str) -> int:
    print(f"bayesmilter: {printable(reason, MAX_ERROR_LENGTH)}", file=sys.stderr)
    return 1
