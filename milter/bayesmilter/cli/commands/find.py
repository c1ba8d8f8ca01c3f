"""`find`: looks a message up in the journal, and says by node why it was judged so."""

import argparse
import os

from bayesmilter.cli.journal_views import view_of
from bayesmilter.cli.output import typed_count, warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.features.evidence import Evidence
from bayesmilter.network.checks import shown_results
from bayesmilter.store.corrections import corrected_labels
from bayesmilter.store.journal import evidence_of, open_journal, search
from bayesmilter.store.review_queue import queued_as
from bayesmilter.store.training_set import open_training_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The newest come first. `review --ham REFERENCE` teaches one, even if it was rejected."
    parser.add_argument(
        "text",
        metavar="TEXT",
        help="a queue id, a Message-ID, a sender's address or domain, or our reference",
    )
    parser.add_argument(
        "--limit", type=typed_count, default=20, metavar="N", help="show at most N (default: 20)"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON object for each message")


def run(arguments: argparse.Namespace, config: Config) -> int:
    text = os.fsencode(arguments.text).decode(errors="replace")
    with open_journal(config, create=False) as journal, open_training_set(config, create=False) as training:
        entries = search(journal, text, arguments.limit + 1)
        if not entries:
            kept = f"keeps judged mail for up to {config.journal.days:g} days, and nothing of skipped mail"
            raise UserError(
                f'no message matches "{text}"; the journal {kept if config.journal.enabled else "is off"}'
            )
        labels = corrected_labels(training, [entry.identity for entry in entries])
        evidence = evidence_of(journal, entries)
        for entry in entries[: arguments.limit]:
            view = view_of(entry, queued_as(journal, entry), labels.get(entry.identity))
            if entry.id in evidence:
                view.findings = shown_results(Evidence.from_bytes(evidence[entry.id]).results)
            print(view.as_json() if arguments.json else "\n".join([*view.full(), ""]))
    if len(entries) > arguments.limit:
        warn("older messages match too; raise --limit to see them")
    return 0
