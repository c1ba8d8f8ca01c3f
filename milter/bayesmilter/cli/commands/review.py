"""`review`: lists the review queue, and takes labels for it or for any other message of the journal."""

import argparse
import sys

from msgspec import json

from bayesmilter.cli.changes import write_new_model
from bayesmilter.cli.journal_views import as_json, brief, full
from bayesmilter.cli.output import shown_time, typed_count, warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mta.hold_queues import QueueError
from bayesmilter.quarantine.review_queue import head_of_queue
from bayesmilter.quarantine.reviewer import ReviewAction, Reviewer
from bayesmilter.quarantine.views import JournalView, views_of
from bayesmilter.store.database import Database
from bayesmilter.store.journal import open_journal
from bayesmilter.store.publication import open_for_change
from bayesmilter.store.review_queue import STILL_HELD
from bayesmilter.store.training_set import open_training_set

ACTIONS: dict[ReviewAction, str] = {
    "ham": "teach these as ham, and release those that are held",
    "spam": "teach these as spam; held ones stay held",
    "delete": "teach these as spam, and delete them from the hold queue",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "On a terminal it asks for each message's label. The list and `find` show each message's REFERENCE. "
        "Run as root on the host that holds a message, it releases or deletes at once."
    )
    for action, meaning in ACTIONS.items():
        parser.add_argument(
            f"--{action}", nargs="+", action="extend", default=[], metavar="REFERENCE", help=meaning
        )
    parser.add_argument("--list", action="store_true", help="only list the queue")
    parser.add_argument("--json", action="store_true", help="list it as a JSON object for each message")
    parser.add_argument(
        "--limit", type=typed_count, default=50, metavar="N", help="show at most N (default: 50)"
    )


def run(arguments: argparse.Namespace, config: Config) -> int:
    actions = _actions_given(arguments)
    with open_journal(config, create=False) as journal:
        reviewer = Reviewer(journal, config, print, warn)
        if actions:
            reviewer.settle(actions)
            return _finish(reviewer, config)
        views, waiting = _queue(journal, config, arguments.limit)
        _list_unjournalled(reviewer, arguments.json)
        if sys.stdin.isatty() and sys.stdout.isatty() and not (arguments.list or arguments.json):
            _ask_about(views, reviewer)
        else:
            for view in views:
                print(as_json(view) if arguments.json else "\n".join(brief(view)))
        if waiting > len(views):
            warn(f"the queue has {waiting - len(views)} more; raise --limit to see all")
        elif not waiting:
            warn("the journal has no unsure or held mail" if config.journal.enabled else "the journal is off")
        return _finish(reviewer, config)


def _finish(reviewer: Reviewer, config: Config) -> int:
    """Write the model that has learned it all, and return the exit status."""
    if not reviewer.has_taught:
        return int(reviewer.has_failed)
    with open_for_change(config) as training:
        return write_new_model(training, config) or int(reviewer.has_failed)


def _actions_given(arguments: argparse.Namespace) -> dict[str, ReviewAction]:
    actions: dict[str, ReviewAction] = {}
    for action in ACTIONS:
        for typed in getattr(arguments, action):
            reference = typed.strip().lower().encode("ascii", "replace").decode()
            if actions.setdefault(reference, action) != action:
                raise UserError(f"{reference} is given with both --{actions[reference]} and --{action}")
    return actions


def _queue(journal: Database, config: Config, limit: int) -> tuple[list[JournalView], int]:
    with open_training_set(config, create=False) as training:
        head, length = head_of_queue(journal, training, limit)
        return views_of(journal, training, [queued.entry for queued in head]), length


def _list_unjournalled(reviewer: Reviewer, is_json: bool) -> None:
    try:
        strays = reviewer.unjournalled()
    except QueueError as error:
        warn(f"held mail that the journal lacks is not listed: {error}")
        return
    for reference, held in strays.items():
        facts = {"reference": reference, "time": held.since, "queue_id": held.queue_id, "hold": "held"}
        text = f"{reference}  {shown_time(held.since)}  held here as {held.queue_id}, but not in the journal"
        print(json.encode(facts).decode() if is_json else text)


def _ask_about(views: list[JournalView], reviewer: Reviewer) -> None:
    for view in views:
        print("", *brief(view), sep="\n")
        answer = _answer(view)
        if answer == "quit":
            return
        for action in ACTIONS:
            if answer == action:
                reviewer.settle({view.reference: action})


def _answer(view: JournalView) -> str:
    """Nothing but the whole word deletes."""
    is_held = view.hold in STILL_HELD
    choices = {
        key: action for action in ("ham", "spam", "why", "next", "quit") for key in (action, action[0])
    }
    choices |= {"": "next"} | ({"delete": "delete"} if is_held else {})
    question = f"[h]am, [s]pam, {'delete, ' if is_held else ''}[w]hy, [n]ext or [q]uit? "
    while True:
        try:
            answer = choices.get(input(question).strip().lower())
        except EOFError:
            return "quit"
        if answer == "why":
            print(*full(view), sep="\n")
        elif answer:
            return answer
