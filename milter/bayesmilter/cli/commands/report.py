"""`report`: how a dry run went, from the journal and from what people have corrected."""

import argparse
from collections.abc import Iterator

from msgspec import json, structs

from bayesmilter.cli.output import shown_time, typed_time
from bayesmilter.config.settings import Config, Thresholds
from bayesmilter.errors import UserError
from bayesmilter.evaluation.dry_run import Count, Report, report_on
from bayesmilter.policy import ACTIONS, VERDICTS
from bayesmilter.store.corrections import corrected_labels
from bayesmilter.store.journal import open_journal
from bayesmilter.store.preferences import personal_moves
from bayesmilter.store.training_set import open_training_set
from bayesmilter.text import counted

LEGEND = """\
Rescued mail is what people have marked as ham, and confirmed mail what they have marked as spam. Few people
read all of their Junk, and none sees rejected mail, so the real number of mistakes is likely higher."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It counts what each threshold would have junked or rejected, and what users rescued."
    parser.add_argument("--since", type=typed_time, default=0.0, metavar="DATE", help="a date, or an age: 7d")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace, config: Config) -> int:
    with open_journal(config, create=False) as journal, open_training_set(config, create=False) as training:
        labels = personal_moves(training) | corrected_labels(training)
        report = report_on(journal, labels, config.thresholds, arguments.since)
    if not report.messages and not config.journal.enabled:
        raise UserError("there is nothing to report on, since journal.enabled is false")
    print(json.encode(report).decode() if arguments.json else "\n".join(_lines(report, config.thresholds)))
    return 0


def _lines(report: Report, configured: Thresholds) -> Iterator[str]:
    if report.first is None or report.last is None:
        yield "The journal has no messages of that time."
        return
    judged = counted(report.messages, "message was", "messages were")
    yield f"{judged} judged, {shown_time(report.first)} to {shown_time(report.last)}."
    for heading, names, counts in ("verdict", VERDICTS, report.verdicts), ("action", ACTIONS, report.actions):
        yield from _table(heading, {name: counts[name] for name in names if name in counts}, report.messages)
    if by_own_model := report.messages - report.by_starter:
        uses = {level: f" ({name})" for name, level in structs.asdict(configured).items()}
        levels = {f"{level}{uses.get(level, '')}": count for level, count in report.thresholds.items()}
        yield from _table("at or above", levels, by_own_model)
    yield ""
    if report.by_starter:
        left_out = counted(report.by_starter, "message")
        yield f"The thresholds leave out the {left_out} that the starter model judged."
    yield LEGEND


def _table(heading: str, counts: dict[str, Count], total: int) -> Iterator[str]:
    yield f"\n{heading:20}{'messages':>10}{'share':>8}{'rescued':>10}{'confirmed':>11}"
    for name, count in counts.items():
        share = count.messages / total
        yield f"{name:20}{count.messages:10}{share:8.1%}{count.rescued:10}{count.confirmed:11}"
