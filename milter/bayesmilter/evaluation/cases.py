"""The labelled messages of an evaluation, and the order in which they arrived."""

from collections.abc import Sequence

from msgspec import Struct

from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.training.build import Sample
from bayesmilter.training.labelled import LabelledMessage, labelled_message

MAX_SUBJECT_LENGTH = 100


class Case(Struct, frozen=True):
    line: int  # its place in the input, from 0
    message: LabelledMessage
    subject: str
    counts: bool  # False for what `train` would not learn: a repeat, GTUBE or an empty file

    @property
    def sample(self) -> Sample:
        return Sample(self.message.evidence, self.message.spam)


def with_subject(location: MessageLocation, message: Message, site: Site) -> tuple[LabelledMessage, str]:
    return labelled_message(location, message, site), message.header("subject")[:MAX_SUBJECT_LENGTH]


def cases_of(lines: dict[int, tuple[LabelledMessage, str]], *, by_date: bool) -> list[Case]:
    """In arrival order. Each message counts once, and as ham if it has both labels, as in `train`."""
    messages = {line: message for line, (message, _) in lines.items()}
    ham = {message.identity for message in messages.values() if not message.spam}
    seen = set()
    cases = []
    for line in _date_order(messages) if by_date else lines:
        message, subject = lines[line]
        stands = message.spam != (message.identity in ham) and message.identity not in seen
        if stands:
            seen.add(message.identity)
        cases.append(Case(line, message, subject, stands and not (message.is_gtube or message.is_empty)))
    return cases


def given_as_both(cases: Sequence[Case]) -> int:
    ham, spam = ({c.message.identity for c in cases if c.message.spam == label} for label in (False, True))
    return len(ham & spam)


def _date_order(messages: dict[int, LabelledMessage]) -> list[int]:
    """Undated mail is spread evenly among the rest, or it would arrive one class at a time."""
    dated = sorted((r.arrival, r.identity, line) for line, r in messages.items() if r.arrival is not None)
    places = {line: int.from_bytes(r.identity[:8]) / 2**64 for line, r in messages.items()}
    places |= {line: rank / len(dated) for rank, (*_, line) in enumerate(dated)}
    return sorted(messages, key=places.__getitem__)
