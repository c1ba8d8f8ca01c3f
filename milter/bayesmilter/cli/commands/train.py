"""`train`: adds samples to the training set, and writes the new model."""

import argparse
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from bayesmilter.cli import mailboxes
from bayesmilter.cli.changes import write_new_model
from bayesmilter.cli.output import warn
from bayesmilter.cli.sources import MailInput, add_source_arguments
from bayesmilter.config.settings import Config
from bayesmilter.mailboxes.labelled import Source
from bayesmilter.store.corrections import require_own_model
from bayesmilter.store.publication import open_for_change
from bayesmilter.store.samples import drawn_dates
from bayesmilter.store.teaching import Lesson, Tally, teach
from bayesmilter.store.votes import ADMINISTRATOR, LessonKind
from bayesmilter.training.dates import date_mismatch
from bayesmilter.training.labelled import LabelledMessage

_OPTIONS = {False: "--ham", True: "--spam", None: "--index"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no mail named, it builds the model again from the training set."
    add_source_arguments(parser)
    parser.add_argument(
        "--force",
        action="store_true",
        help="serve a model that calls much known ham spam, or begin again after a lost training set",
    )
    mailboxes.add_arguments(parser)


def run(arguments: argparse.Namespace, config: Config) -> int:
    mail = MailInput(config.site)
    kind = LessonKind.BULK
    if everyone := mailboxes.from_arguments(arguments, config, mail):
        if arguments.preview:
            everyone.preview()
            return mail.finish()
        messages, note = everyone.messages(), everyone.note
    elif arguments.sources:
        messages = mail.labelled(arguments.sources, ham_first=True)
        note = _described(arguments.sources)
        first = list(islice(messages, 2))
        if len(first) == 1 and _is_one_file(arguments.sources):
            kind = LessonKind.CORRECTION
        messages = chain(first, messages)
    else:
        with open_for_change(config) as database:
            return write_new_model(database, config, rebuild=True, force=arguments.force)
    with open_for_change(config, anew=arguments.force) as database:
        if not arguments.force:
            require_own_model(database, config.state_dir)
        tally = teach(database, config.site, _lessons(messages, kind, mail), note)
        unread = mail.finish()
        _report(tally, mail.failed)
        if tally.learned and kind is LessonKind.BULK and (mismatch := date_mismatch(*drawn_dates(database))):
            warn(mismatch)
        return write_new_model(database, config, force=arguments.force) or unread


def _lessons(messages: Iterable[LabelledMessage], kind: LessonKind, mail: MailInput) -> Iterator[Lesson]:
    """Each teacher's ham must come before their spam, so that one message given as both is taught once."""
    teacher, ham = None, set[bytes]()
    for message in messages:
        if message.user != teacher:
            teacher, ham = message.user, set()
        if message.is_gtube:
            mail.left_out["with the GTUBE test string, which is never learned"] += 1
        elif message.is_empty:
            mail.left_out["empty"] += 1
        elif message.spam and message.identity in ham:
            mail.left_out["given as spam that were given as ham too"] += 1
        else:
            if not message.spam:
                ham.add(message.identity)
            name = teacher or ADMINISTRATOR
            yield Lesson(message.identity, message.blob, message.spam, name, kind, dated=message.arrival)


def _is_one_file(sources: Sequence[Source]) -> bool:
    first, *others = sources
    return (
        not others and first.spam is not None and len(first.paths) == 1 and not os.path.isdir(first.paths[0])
    )


def _described(sources: Sequence[Source]) -> str:
    return " ".join(["train", *(word for s in sources for word in (_OPTIONS[s.spam], *s.paths))])


def _report(tally: Tally, failed: int) -> None:
    counts = f"{tally.learned} learned, {tally.duplicate} duplicate, {tally.relabelled} relabelled"
    counts += f", {failed} failed"
    if tally.overruled:
        counts += f", {tally.overruled} overruled by other people's labels"
    if tally.refreshed:
        counts += f"; {tally.refreshed} refreshed"
    print(counts if tally.batch is None else f"{counts} (batch {tally.batch})", flush=True)
