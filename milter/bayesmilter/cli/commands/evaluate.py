"""`bayesmilter evaluate`: measures the learner on labelled mail, and changes no state."""

import argparse
import os
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from bayesmilter.cli import mailboxes
from bayesmilter.cli.sources import MailInput, add_source_arguments
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.evaluation import trials
from bayesmilter.evaluation.cases import Case, cases_of, with_subject
from bayesmilter.evaluation.learning_curve import learning_curve
from bayesmilter.evaluation.summary import summarise
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.labelled import labelled_entries
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.model.background import load_background

BY_FOLDER = "folders"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    method = parser.add_argument_group(
        "method", "By default each message is scored and then learned, in arrival order."
    ).add_mutually_exclusive_group()
    method.add_argument(
        "--folds",
        type=_folds,
        metavar="K",
        help=f"cross-validate in K folds, or with `{BY_FOLDER}` in those that the messages' folders make",
    )
    method.add_argument(
        "--newest",
        type=_percent,
        metavar="PERCENT",
        help="test on this much of the mail, and train on the older",
    )
    parser.add_argument("--no-background", action="store_true", help="start from a model that knows nothing")
    parser.add_argument(
        "--scores", type=Path, metavar="FILE", help="write each message's label, probability and log odds"
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="write an HTML page with pictures")
    mailboxes.add_arguments(parser)


def run(arguments: argparse.Namespace, config: Config) -> int:
    _check_before_work(arguments)
    mail = MailInput(config.site)
    everyone = mailboxes.from_arguments(arguments, config, mail)
    if everyone and arguments.preview:
        everyone.preview()
        return mail.finish()
    locations = everyone.locations() if everyone else labelled_entries(arguments.sources, mail.left_out)
    by_date = bool(everyone) or any(source.spam is not None for source in arguments.sources)
    labels, cases = _read(mail, locations, config.site, by_date=by_date)
    status = mail.finish()
    setup = trials.Setup(config.prior, None if arguments.no_background else load_background())
    trial = _trial(arguments, cases, setup)
    if arguments.scores:
        _write_private(arguments.scores, _score_lines(labels, trial.judged))
    if not any(case.counts for case, _ in trial.judged):
        raise UserError("there is no mail to measure: repeats, empty files and GTUBE tests do not count")
    summary = summarise(cases, trial, config.thresholds)
    if arguments.report:
        from bayesmilter.evaluation.report import report_page

        _write_private(arguments.report, report_page(summary, learning_curve(cases, setup)))
    print(summary.as_text())
    return status


def _check_before_work(arguments: argparse.Namespace) -> None:
    if not (arguments.sources or arguments.mail_root or arguments.doveadm):
        raise UserError(
            "name some mail with --ham PATH, --spam PATH, --index INDEX, --mail-root FOLDER or --doveadm"
        )
    if arguments.report and not find_spec("matplotlib"):
        raise UserError("--report needs matplotlib: install bayesmilter with its `report` extra")
    taken = {os.path.realpath(path) for source in arguments.sources for path in source.paths}
    for path in filter(None, (arguments.scores, arguments.report)):
        if os.path.realpath(path) in taken:
            raise UserError(f"{path} is named twice, and would be overwritten")
        taken.add(os.path.realpath(path))
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UserError(f"can't write {path}: name a file in a folder that exists and is open to you")


def _read(
    mail: MailInput, locations: Iterator[MessageLocation], site: Site, *, by_date: bool
) -> tuple[list[bool], list[Case]]:
    """Whether each entry is spam, and the cases of those that can be read."""
    labels, lines = [], {}
    for line, result in enumerate(mail.results(partial(with_subject, site=site), locations)):
        labels.append(bool(result.location.spam))
        if result.value:
            lines[line] = result.value
    if not lines:
        raise UserError("found no mail to evaluate")
    return labels, cases_of(lines, by_date=by_date)


def _trial(arguments: argparse.Namespace, cases: list[Case], setup: trials.Setup) -> trials.Trial:
    if arguments.folds == BY_FOLDER:
        return trials.in_folder_folds(cases, setup)
    if arguments.folds:
        return trials.in_folds(cases, setup, arguments.folds)
    if arguments.newest:
        return trials.older_to_newer(cases, setup, arguments.newest)
    return trials.in_arrival_order(cases, setup)


def _score_lines(labels: list[bool], judged: trials.Judged) -> str:
    """An entry that was not scored keeps its line, so that the lines match the input's."""
    scores = {case.line: f"{score.probability!r}\t{score.log_odds!r}" for case, score in judged}
    unscored = "nan\tnan"
    return "".join(
        f"{'spam' if spam else 'ham'}\t{scores.get(n, unscored)}\n" for n, spam in enumerate(labels)
    )


def _write_private(path: Path, text: str) -> None:
    """A report quotes subjects, so a new file is for its owner alone."""
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)


def _folds(text: str) -> int | str:
    if text == BY_FOLDER:
        return text
    if not (text.isdecimal() and 2 <= int(text) <= trials.MAX_FOLDS):
        raise argparse.ArgumentTypeError(f"use a number from 2 to {trials.MAX_FOLDS}, or `{BY_FOLDER}`")
    return int(text)


def _percent(text: str) -> int:
    digits = text.removesuffix("%")
    if not (digits.isdecimal() and 0 < int(digits) < 100):
        raise argparse.ArgumentTypeError("use a whole percentage from 1 to 99")
    return int(digits)
