"""Turns the spool's files into lessons: whose they are, whether they count, and with which evidence."""

import os
import pwd
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bayesmilter.config.settings import Config, Feedback
from bayesmilter.features.extract import extract
from bayesmilter.feedback.spool import InvalidLessonError, NewerLessonError, SpooledLesson, read_lesson
from bayesmilter.mail.message import stored_message
from bayesmilter.store.corrections import count_corrections
from bayesmilter.store.database import Database
from bayesmilter.store.journal import DAY, JournalEntry, evidence_of, first_deliveries
from bayesmilter.store.samples import histories_of
from bayesmilter.store.teaching import Lesson, teach
from bayesmilter.store.votes import LessonKind, votes_of
from bayesmilter.text import printable
from bayesmilter.training.reading import arrival_of

# One name for all of them, or a user with a range of subordinate ids would have thousands of votes.
NAMELESS_ACCOUNTS = "(nameless account)"
SECONDS_PER_ROUND = 1.0

Deliveries = Callable[[list[Lesson]], list[Lesson]]


class Round(Struct):
    """What came of one visit to the spool."""

    outcomes: Counter[tuple[str, str]]  # by teacher and outcome
    problems: list[str] = []
    left: list[Path] = []  # files that this release cannot use, and must not remove


def take_lessons(
    training: Database, config: Config, paths: Iterable[Path], as_delivered: Deliveries
) -> Round:
    """Teach from the first of these files, for about a second. Each goes only once its lesson is stored."""
    intake = _Intake(training, config)
    end = time.monotonic() + SECONDS_PER_ROUND
    for path in paths:
        intake.read(path)
        if time.monotonic() > end:
            break
    for lessons in intake.lessons.values():
        teach(training, config.site, as_delivered(lessons), "mail client")
    for path in intake.done:
        path.unlink(missing_ok=True)
    return intake.round


def with_delivery_evidence(journal: Database, lessons: list[Lesson]) -> list[Lesson]:
    """A mailbox's copy has lost the DNS answers and part of the envelope, which the journal kept."""
    entries = first_deliveries(journal, {lesson.identity for lesson in lessons})
    evidence = evidence_of(journal, entries.values())
    return [
        replace(lesson_from(entry, evidence[entry.id], lesson.spam, lesson.teacher), taught=lesson.taught)
        if (entry := entries.get(lesson.identity)) and entry.id in evidence
        else lesson
        for lesson in lessons
    ]


def lesson_from(
    entry: JournalEntry, evidence: bytes, spam: bool, teacher: str, kind: LessonKind = LessonKind.CORRECTION
) -> Lesson:
    return Lesson(entry.identity, evidence, spam, teacher, kind, dated=entry.judged, live=True)


def teacher_of(spooled: SpooledLesson, settings: Feedback) -> str:
    """Only an account that holds many users' mail may say which of them taught."""
    try:
        account = pwd.getpwuid(spooled.owner).pw_name
    except KeyError:
        account = NAMELESS_ACCOUNTS
    vouches = spooled.owner in (0, os.geteuid()) or {account, str(spooled.owner)} & {*settings.mail_accounts}
    # Brackets set apart the teachers that are no mail users, such as the administrator.
    return printable(spooled.user.replace("(", "[") if vouches else account)


def is_excluded(user: str, settings: Feedback) -> bool:
    names = {user.lower(), "@" + user.lower().partition("@")[2]}
    return any(excluded.lower() in names for excluded in settings.excluded_users)


class _Intake:
    def __init__(self, training: Database, config: Config) -> None:
        self.round = Round(Counter())
        self.lessons: defaultdict[str, list[Lesson]] = defaultdict(list)
        self.done: list[Path] = []
        self._training = training
        self._config = config
        self._taught_today: dict[str, int] = {}

    def read(self, path: Path) -> None:
        try:
            spooled = read_lesson(path)
        except FileNotFoundError:
            return
        except NewerLessonError as error:
            self.round.problems.append(f"{path} is left in the spool: {error}")
            self.round.left.append(path)
            return
        except PermissionError:
            self.round.problems.append(
                f"{path} is left in the spool: we may not read it; run `bayesmilter check`"
            )
            self.round.left.append(path)
            return
        except InvalidLessonError as error:
            self.round.problems.append(f"a file is removed from the spool: {error}")
            self.round.outcomes["-", "invalid"] += 1
        else:
            teacher = teacher_of(spooled, self._config.feedback)
            if teacher != printable(spooled.user):
                self.round.problems.append(
                    f"lessons from uid {spooled.owner} count as those of {teacher}, whatever user they name. "
                    "If that account holds your users' mail, add it to feedback.mail_accounts"
                )
            self.round.outcomes[teacher, self._consider(spooled, teacher)] += 1
        self.done.append(path)

    def _consider(self, spooled: SpooledLesson, teacher: str) -> str:
        settings = self._config.feedback
        if is_excluded(teacher, settings) or is_excluded(spooled.user, settings):
            return "excluded"
        try:
            message = stored_message(spooled.raw, self._config.site)
            if message.is_gtube or message.is_empty:
                return "ignored"
            evidence = extract(message, self._config.site).to_bytes()
        except Exception as error:  # one message must not block the spool
            self.round.problems.append(
                f"a lesson is dropped by a fault in bayesmilter: {type(error).__name__}"
            )
            return "invalid"
        spam, identity = spooled.label == "spam", message.identity
        earlier = self._label_given(teacher, identity)
        if earlier == spam or (spooled.label == "back" and earlier is None):
            return "ignored"
        if teacher not in self._taught_today:
            self._taught_today[teacher] = count_corrections(self._training, teacher, spooled.written - DAY)
        # Whoever used up the limit on a slip of the mouse must be able to move it all back.
        if self._taught_today[teacher] >= settings.daily_limit * (1 if earlier is None else 2):
            return "over_limit"
        self._taught_today[teacher] += 1
        self.lessons[teacher].append(
            Lesson(
                identity, evidence, spam, teacher, LessonKind.CORRECTION, spooled.written, arrival_of(message)
            )
        )
        return "spam" if spam else "ham"

    def _label_given(self, teacher: str, identity: bytes) -> bool | None:
        """The teacher's latest correction of a message."""
        for lesson in reversed(self.lessons.get(teacher, [])):
            if lesson.identity == identity:
                return lesson.spam
        kind, spam = votes_of(histories_of(self._training, [identity])[identity]).get(teacher, (None, None))
        return bool(spam) if kind == LessonKind.CORRECTION else None
