"""What the commands that read stored mail share: their options, the progress bar and the failures."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar

from bayesmilter.cli.output import warn
from bayesmilter.errors import UserError
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.labelled import Source, labelled_entries
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.mailboxes.reading import ReadResult, map_messages
from bayesmilter.mailboxes.walk import check_path, walk
from bayesmilter.training.labelled import LabelledMessage, labelled_message

T = TypeVar("T")

PATH_HELP = "a Maildir, an mbox, a folder of messages, one message, or - for standard input"
MAX_FAILURES_SHOWN = 20


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    """--ham, --spam and --index, which fill `arguments.sources` in the order given."""
    parser.set_defaults(sources=[])
    parser.add_argument("--ham", action=_AddSource, const=False, nargs="+", metavar="PATH", help=PATH_HELP)
    parser.add_argument("--spam", action=_AddSource, const=True, nargs="+", metavar="PATH", help="likewise")
    parser.add_argument("--index", action=_AddSource, nargs=1, help="a file with lines of `spam|ham PATH`")


class _AddSource(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, paths: object, *_: object
    ) -> None:
        assert isinstance(paths, list)
        namespace.sources = [*namespace.sources, Source(paths, self.const)]


class MailInput:
    """Reads mail for one command, and tells the administrator what was left out or could not be read."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.failed = 0
        self.left_out: Counter[str] = Counter()

    def labelled(self, sources: Sequence[Source], *, ham_first: bool = False) -> Iterator[LabelledMessage]:
        """The evidence of each message that can be read, in the order given."""
        if not sources:
            raise UserError("name some mail with --ham PATH, --spam PATH or --index INDEX")
        return self.evidence(labelled_entries(sources, self.left_out, ham_first=ham_first))

    def evidence(self, locations: Iterator[MessageLocation]) -> Iterator[LabelledMessage]:
        return self.each(partial(labelled_message, site=self._site), locations)

    def each(
        self,
        work: Callable[[MessageLocation, Message], T],
        locations: Iterator[MessageLocation],
        *,
        progress: bool = True,
    ) -> Iterator[T]:
        """What `work` makes of the messages that can be read."""
        return (
            result.value
            for result in self.results(work, locations, progress=progress)
            if result.value is not None
        )

    def results(
        self,
        work: Callable[[MessageLocation, Message], T],
        locations: Iterator[MessageLocation],
        *,
        progress: bool = True,
    ) -> Iterator[ReadResult[T]]:
        read = partial(map_messages, work, site=self._site)
        for result in (
            _with_progress(read, locations) if progress and sys.stderr.isatty() else read(locations)
        ):
            if result.value is None:
                self.fail(result.location.name, result.problem)
            elif result.problem:
                warn(f"{result.location.name}: {result.problem}, so only its headers and plain text count")
            yield result

    def fail(self, name: str, problem: str) -> None:
        self.failed += 1
        if self.failed <= MAX_FAILURES_SHOWN:
            warn(f"{name}: {problem}")

    def finish(self) -> int:
        """Say what was not read, and return the command's exit status."""
        for reason, count in self.left_out.items():
            warn(f"left out {count:,} {reason}")
        if self.failed > MAX_FAILURES_SHOWN:
            warn(f"{self.failed - MAX_FAILURES_SHOWN:,} more could not be read")
        return 1 if self.failed else 0


def all_entries(paths: Sequence[str]) -> Iterator[MessageLocation]:
    """Every message under the paths, whatever folder it is in."""
    for path in paths:
        check_path(path)
    return (entry for path in paths for entry in walk(path))


def _with_progress(
    read: Callable[[Iterable[MessageLocation]], Iterable[T]], entries: Iterator[MessageLocation]
) -> Iterable[T]:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as we are about to fork
    listed = []
    total = None
    for entry in entries:
        listed.append(entry)
        if entry.data is not None:
            break  # a stream cannot be counted ahead without holding all of it
    else:
        total = len(listed)
    bar: Iterable[T] = tqdm(read(chain(listed, entries)), "reading", total, leave=False, unit=" messages")
    return bar
