"""`find`: looks a message up in the journal, and says why it was judged so."""

import argparse
import os

from bayesmilter.cli.output import typed_count, typed_time, warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.store.journal import open_journal
from bayesmilter.store.search import Search, search
from bayesmilter.store.training_set import open_training_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The newest come first. `review --ham REFERENCE` teaches one, even if it was rejected."
    parser.add_argument(
        "text",
        metavar="TEXT",
        nargs="*",
        help="words of the subject, sender or recipient; the client's address; or an id",
    )
    parser.add_argument(
        "--since", type=typed_time, default=0.0, metavar="DATE", help="such as 2026-03-31 or 2d"
    )
    parser.add_argument(
        "--verdict", choices=("ham", "unsure", "spam"), default="", help="only mail judged so"
    )
    parser.add_argument("--to", default="", metavar="RECIPIENT", help="only mail to this address or domain")
    parser.add_argument("--details", action="store_true", help="show all that is known of each message")
    parser.add_argument(
        "--limit", type=typed_count, default=20, metavar="N", help="show at most N (default: 20)"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON object for each message")


def run(arguments: argparse.Namespace, config: Config) -> int:
    text = os.fsencode(" ".join(arguments.text)).decode(errors="replace")
    wanted = Search(text, arguments.since, verdict=arguments.verdict, recipient=arguments.to)
    if not (wanted.parts() or wanted.since or wanted.verdict):
        raise UserError("give some TEXT to look for, or --since, --verdict or --to")
    with open_journal(config, create=False) as journal, open_training_set(config, create=False) as training:
        entries = search(journal, wanted, arguments.limit + 1)
        if not entries:
            kept = f"keeps judged mail for up to {config.journal.days:g} days, and nothing of skipped mail"
            raise UserError(
                f'no message matches "{text}"; the journal {kept if config.journal.enabled else "is off"}'
            )
        from bayesmilter.cli.journal_views import as_json, full, line  # numpy, so only with a match
        from bayesmilter.quarantine.views import views_of

        for view in views_of(journal, training, entries[: arguments.limit]):
            if arguments.json:
                print(as_json(view))
            else:  # a reference or a queue id names one message, which is wanted in full
                is_named = text.strip().lower() in (view.reference, view.queue_id.lower()) and text
                print(*([*full(view), ""] if arguments.details or is_named else [line(view)]), sep="\n")
    if len(entries) > arguments.limit:
        warn("older messages match too; raise --limit to see them")
    return 0
