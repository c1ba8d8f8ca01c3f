"""`undo`: takes lessons back, and writes the model that there would have been without them."""

import argparse

from bayesmilter.cli.changes import open_for_change, write_new_model
from bayesmilter.cli.commands.lessons import add_selection_arguments, selection_of
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.store.history import LessonFilter, undo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "`bayesmilter lessons` with the same options shows what would go."
    add_selection_arguments(parser)


def run(arguments: argparse.Namespace, config: Config) -> int:
    selection = selection_of(arguments)
    if selection == LessonFilter():
        raise UserError("say what to undo, with --batch, --user, --since or --self-training")
    with open_for_change(config) as database:
        undone = undo(database, selection)
        if not undone and (selection.batch is not None or selection.teacher is not None):
            raise UserError("no lesson matches; `bayesmilter lessons` lists the batches and their teachers")
        print(f"{undone} lessons undone", flush=True)
        return write_new_model(database, config)
