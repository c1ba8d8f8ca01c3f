"""`score`: prints a line for each message, as the model in service judges it. It asks no DNS."""

import argparse
import json
import sys
from collections.abc import Iterator
from functools import partial

from msgspec import to_builtins

from bayesmilter.cli.sources import PATH_HELP, MailInput, all_entries
from bayesmilter.config.settings import Config
from bayesmilter.mail.message import Message
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.model.file import load_serving
from bayesmilter.model.model import Model
from bayesmilter.scoring import score_message
from bayesmilter.text import MAX_NAME_LENGTH, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON object on each line")
    parser.add_argument("--explain", action="store_true", help="show what each score is made of")
    parser.add_argument("paths", nargs="+", metavar="PATH", help=PATH_HELP)


def run(arguments: argparse.Namespace, config: Config) -> int:
    entries = all_entries(arguments.paths)
    if config.store:
        from bayesmilter.cli.fleet import fetch_model

        fetch_model(config)
    judge = partial(_judged, load_serving(config.state_dir), config, arguments)
    mail = MailInput(config.site)
    lines: Iterator[str] = mail.each(judge, entries, progress=not sys.stdout.isatty())
    sys.stdout.writelines(lines)
    return mail.finish()


def _judged(
    model: Model, config: Config, arguments: argparse.Namespace, entry: MessageLocation, message: Message
) -> str:
    judgement, _ = score_message(message, model, config)
    score, verdict = judgement.score, judgement.decision.verdict
    source = printable(entry.name, MAX_NAME_LENGTH)
    explanation = None
    if arguments.explain:
        from bayesmilter.cli.explanation import explain

        explanation = explain(message, config.site, model, judgement)
    if not arguments.json:
        lines = [
            f"{judgement.probability:.6f} {verdict:6} {source}",
            *(explanation.lines() if explanation else ()),
        ]
        return "\n".join(lines) + "\n"
    result: dict[str, object] = {
        "source": source,
        "probability": judgement.probability,
        "log_odds": score.log_odds,
        "verdict": verdict,
    }
    if explanation:
        result["explanation"] = explanation
    return json.dumps(to_builtins(result)) + "\n"
