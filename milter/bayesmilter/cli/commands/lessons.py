"""`lessons`: lists who taught what, and when."""

import argparse
from collections.abc import Iterable

from msgspec import json, structs

from bayesmilter.cli.output import shown_time, typed_time
from bayesmilter.config.settings import Config
from bayesmilter.store.history import BatchSummary, LessonFilter, list_lessons
from bayesmilter.store.training_set import open_training_set
from bayesmilter.store.votes import LessonKind

KIND_NAMES = {
    LessonKind.SELF_TRAINING: "self-training",
    LessonKind.BULK: "bulk",
    LessonKind.CORRECTION: "correction",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON object on each line")


def add_selection_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("which lessons", "Each option narrows the choice.")
    group.add_argument("--batch", type=int, metavar="N", help="those of one batch")
    group.add_argument("--user", help="those of one teacher")
    group.add_argument("--since", type=typed_time, metavar="DATE", help="such as 2026-03-31, 30d or 12h")
    group.add_argument("--self-training", action="store_true", help="those that the filter taught itself")


def selection_of(arguments: argparse.Namespace) -> LessonFilter:
    kind = LessonKind.SELF_TRAINING if arguments.self_training else None
    return LessonFilter(arguments.batch, arguments.user, arguments.since, kind)


def run(arguments: argparse.Namespace, config: Config) -> int:
    with open_training_set(config, create=False) as database:
        summaries = list_lessons(database, selection_of(arguments))
    if not arguments.json:
        print_lessons(summaries)
        return 0
    for summary in summaries:
        record = structs.asdict(summary) | {"kind": KIND_NAMES[summary.kind]}
        print(json.format(json.encode(record), indent=0).decode())
    return 0


def print_lessons(summaries: Iterable[BatchSummary]) -> None:
    print(f"{'batch':>6}  {'taught':19}  {'kind':13} {'ham':>7} {'spam':>7}  teacher: source")
    for each in summaries:
        counts = f"{KIND_NAMES[each.kind]:13} {each.ham:7} {each.spam:7}"
        print(f"{each.batch:6}  {shown_time(each.taught)}  {counts}  {each.teacher}: {each.note}")
