"""The labelled messages of an evaluation, and the order in which they arrived."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.training.build import Sample
from bayesmilter.training.reading import Failure, LabelledMessage, labelled_message, map_messages

MAX_SUBJECT_LENGTH = 100


class Case(Struct, frozen=True):
    line: int  # its place in the input, from 0
    reading: LabelledMessage
    subject: str
    counts: bool  # False for what `train` would not learn: a repeat, GTUBE or an empty file

    @property
    def sample(self) -> Sample:
        return Sample(self.reading.evidence, self.reading.spam)


def read_with_subjects(
    entries: Iterable[MessageLocation], site: Site
) -> Iterator[tuple[LabelledMessage, str] | Failure]:
    def read(entry: MessageLocation, message: Message) -> tuple[LabelledMessage, str]:
        return labelled_message(entry, message, site), message.header("subject")[:MAX_SUBJECT_LENGTH]

    return map_messages(read, entries, site)


def cases_of(lines: dict[int, tuple[LabelledMessage, str]], *, by_date: bool) -> list[Case]:
    """In arrival order. Each message counts once, and as ham if it has both labels, as in `train`."""
    readings = {line: reading for line, (reading, _) in lines.items()}
    ham = {reading.identity for reading in readings.values() if not reading.spam}
    seen = set()
    cases = []
    for line in _date_order(readings) if by_date else lines:
        reading, subject = lines[line]
        stands = reading.spam != (reading.identity in ham) and reading.identity not in seen
        if stands:
            seen.add(reading.identity)
        cases.append(Case(line, reading, subject, stands and not (reading.is_gtube or reading.is_empty)))
    return cases


def given_as_both(cases: Sequence[Case]) -> int:
    ham, spam = ({c.reading.identity for c in cases if c.reading.spam == label} for label in (False, True))
    return len(ham & spam)


def _date_order(readings: dict[int, LabelledMessage]) -> list[int]:
    """Undated mail is spread evenly among the rest, or it would arrive one class at a time."""
    dated = sorted((r.arrival, r.identity, line) for line, r in readings.items() if r.arrival is not None)
    places = {line: int.from_bytes(r.identity[:8]) / 2**64 for line, r in readings.items()}
    places |= {line: rank / len(dated) for rank, (*_, line) in enumerate(dated)}
    return sorted(readings, key=places.__getitem__)
