"""`undo`: takes lessons back, and writes the model that there would have been without them."""

import argparse
import sys

from msgspec.structs import replace

from bayesmilter.cli.changes import write_new_model
from bayesmilter.cli.commands.lessons import add_selection_arguments, selection_of
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.store.database import Database
from bayesmilter.store.history import LargeUndoError, LessonFilter, undo
from bayesmilter.store.publication import needs_build, open_for_change
from bayesmilter.text import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`bayesmilter lessons` with the same options shows what would go."
    add_selection_arguments(parser)
    parser.add_argument("--damaged", action="store_true", help="those whose stored evidence is damaged")
    parser.add_argument("--force", action="store_true", help="take more than half of a class without asking")


def run(arguments: argparse.Namespace, config: Config) -> int:
    selection = replace(selection_of(arguments), damaged=arguments.damaged)
    if selection == LessonFilter():
        raise UserError("say what to undo, with --batch, --user, --since, --self-training or --damaged")
    with open_for_change(config) as database:
        undone = _undo_if_meant(database, selection, arguments.force)
        # A run that was killed before its build has left nothing to undo.
        if not undone and (selection.batch, selection.teacher) != (None, None) and not needs_build(database):
            raise UserError("no lesson matches; `bayesmilter lessons` lists the batches and their teachers")
        print(f"{counted(undone, 'lesson')} undone", flush=True)
        return write_new_model(database, config)


def _undo_if_meant(database: Database, selection: LessonFilter, force: bool) -> int:
    try:
        return undo(database, selection, force=force)
    except LargeUndoError as warning:
        if not sys.stdin.isatty():
            raise UserError(f"nothing is undone, because {warning}; if you mean that, add --force") from None
        print(f"{str(warning).capitalize()}. Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise UserError("nothing is undone") from None
    return undo(database, selection)
