"""Turns the spool's files into lessons: whose they are, whether they count, and with which evidence."""

import os
import pwd
import time
from collections import Counter, defaultdict, deque
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from bayesmilter.config.settings import Config, Feedback
from bayesmilter.feedback.delivery import DeliveredCopy, JournalLookups, copy_of
from bayesmilter.feedback.moves import Moves
from bayesmilter.feedback.spool import (
    InvalidLessonError,
    NewerLessonError,
    SpooledLesson,
    read_lesson,
    set_aside,
)
from bayesmilter.mail.message import stored_message
from bayesmilter.mailboxes.location import MessageLocation
from bayesmilter.processes.limits import Fault, TimeLimit
from bayesmilter.processes.reader import PATIENCE_SECONDS, ReaderProcess
from bayesmilter.store.aliases import join_identities, originals
from bayesmilter.store.corrections import count_corrections
from bayesmilter.store.database import Database
from bayesmilter.store.history import withdraw_corrections
from bayesmilter.store.journal import JournalEntry
from bayesmilter.store.samples import histories_of
from bayesmilter.store.teaching import Lesson, teach
from bayesmilter.store.votes import LessonKind, votes_of
from bayesmilter.text import printable
from bayesmilter.training.labelled import LabelledMessage, labelled_message
from bayesmilter.units import DAY

# One name for all of them, or a user with a range of subordinate ids would have thousands of votes.
NAMELESS_ACCOUNTS = "(nameless account)"
SECONDS_PER_ROUND = 1.0
PERSONAL_LIMIT_FACTOR = 10  # this many times the daily limit of moves still count for their own user
NOTE = "mail client"

T = TypeVar("T")


class IntakeReport(Struct):
    """What came of one visit to the spool."""

    outcomes: Counter[tuple[str, str]]  # by teacher and outcome
    problems: dict[str, list[str]] = {}  # the names of the files that each concerns

    def note(self, problem: str, path: Path) -> None:
        self.problems.setdefault(problem, []).append(path.name)


def take_lessons(
    training: Database, config: Config, waiting: deque[tuple[float, Path]], journal: JournalLookups
) -> IntakeReport:
    """Teach from the first of these files, for about a second. Each goes only once its lesson is stored."""
    end = time.monotonic() + SECONDS_PER_ROUND
    with closing(_Intake(training, config, journal)) as intake:
        while waiting and time.monotonic() < end:
            intake.read(*waiting.popleft())
    batches = {
        name: teach(training, config.site, lessons, NOTE).batch for name, lessons in intake.lessons.items()
    }
    intake.moves.store(batches, NOTE)
    for path in intake.done:
        path.unlink(missing_ok=True)
    return intake.report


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


class _Intake:
    def __init__(self, training: Database, config: Config, journal: JournalLookups) -> None:
        self.report = IntakeReport(Counter())
        self.lessons: defaultdict[str, list[Lesson]] = defaultdict(list)
        self.done: list[Path] = []
        self._training = training
        self._config = config
        self._find_delivery = journal.find_delivery
        self.moves = Moves(training, config.state_dir, journal)
        self._taught_today: dict[str, int] = {}
        # Apart, so that a body is read only for a lesson that counts and that the journal lacks.
        self._header_reader = ReaderProcess(self._read_headers)
        self._body_reader = ReaderProcess(self._read_body)

    def close(self) -> None:
        self._header_reader.close()
        self._body_reader.close()

    def read(self, written: float, path: Path) -> None:
        try:
            spooled = read_lesson(path)
        except FileNotFoundError:
            return
        except (NewerLessonError, OSError) as error:
            cause = f"{error.strerror}; run `bayesmilter check`" if isinstance(error, OSError) else error
            self.report.note(f"set aside until the next start: {cause}", path)
            set_aside(path, retry=True)
            return
        except InvalidLessonError as error:
            self.report.note(f"removed from the spool: {error}", path)
            teacher, outcome = "-", "invalid"
        else:
            teacher = teacher_of(spooled, self._config.feedback)
            if teacher != printable(spooled.user):
                self.report.note(
                    f"counted for {teacher} (uid {spooled.owner}), whatever user is named. "
                    "If that account holds your users' mail, add it to feedback.mail_accounts",
                    path,
                )
            outcome = self._consider(spooled, teacher, written, path)
            if outcome == "invalid":
                set_aside(path, retry=False)
        self.report.outcomes[teacher, outcome] += 1
        self.done.append(path)

    def _consider(self, spooled: SpooledLesson, teacher: str, written: float, path: Path) -> str:
        settings = self._config.feedback
        if settings.excludes(teacher) or settings.excludes(spooled.user):
            return "excluded"
        copy = self._attempt(self._header_reader, spooled.raw, path)
        if copy is None:
            return "invalid"
        delivered = self._find_delivery(copy)
        if delivered and delivered.entry.identity != copy.identity:
            with self._training.writing():
                join_identities(self._training, delivered.entry.identity, copy.identity)
        identity = originals(self._training, [copy.identity]).get(copy.identity, copy.identity)
        spam, earlier = spooled.label == "spam", self._label_given(teacher, identity)
        is_personal = earlier is None and self._has_junked(teacher, copy)
        if earlier == spam or (spooled.label == "back" and earlier is None and not is_personal):
            return "ignored"
        if teacher not in self._taught_today:
            self._taught_today[teacher] = count_corrections(self._training, teacher, written - DAY)
        # Whoever used up the limit on a slip of the mouse must be able to move it all back.
        is_reversal = earlier is not None or (is_personal and not spam)
        if self._taught_today[teacher] >= settings.daily_limit * (2 if is_reversal else 1):
            if copy.sender and self._taught_today[teacher] < settings.daily_limit * PERSONAL_LIMIT_FACTOR:
                self._taught_today[teacher] += 1
                self.moves.note(teacher, copy, delivered, spam, written, is_lesson=False)
            return "over_limit"
        if delivered:  # a mailbox's copy has lost the DNS answers and part of the envelope
            if delivered.entry.gtube:
                return "ignored"
            lesson = lesson_from(delivered.entry, delivered.evidence, spam, teacher)
        elif message := self._attempt(self._body_reader, spooled.raw, path):
            if message.is_gtube or message.is_empty:
                return "ignored"
            lesson = Lesson(
                identity, message.blob, spam, teacher, LessonKind.CORRECTION, dated=message.arrival
            )
        else:
            return "invalid"
        self._taught_today[teacher] += 1
        is_lesson = self.moves.is_lesson(teacher, copy, delivered, spam)
        self.moves.note(teacher, copy, delivered, spam, written, is_lesson)
        if is_lesson:
            self.lessons[teacher].append(replace(lesson, identity=identity, taught=written))
        elif earlier is not None:  # their lesson goes, and its opposite is only their own taste
            self.lessons[teacher] = [each for each in self.lessons[teacher] if each.identity != identity]
            withdraw_corrections(self._training, teacher, identity)
        return "spam" if spam else "ham"

    def _attempt(self, reader: ReaderProcess[bytes, T], raw: bytes, path: Path) -> T | None:
        [attempt] = reader.map([raw])
        if attempt.problem:
            fate = "set aside" if attempt.value is None else "learned from its headers and plain text"
            self.report.note(f"{fate}: {attempt.problem}", path)
        return attempt.value

    def _read_headers(self, raw: bytes, _: Fault | None) -> DeliveredCopy:
        with TimeLimit(PATIENCE_SECONDS):
            return copy_of(stored_message(raw, self._config.site), self._config.site)

    def _read_body(self, raw: bytes, fault: Fault | None) -> LabelledMessage:
        with TimeLimit(PATIENCE_SECONDS):
            site = self._config.site
            return labelled_message(MessageLocation(""), stored_message(raw, site, fault), site)

    def _has_junked(self, teacher: str, copy: DeliveredCopy) -> bool:
        return bool(copy.sender) and self.moves.latest(copy.sender).get(teacher, False)

    def _label_given(self, teacher: str, identity: bytes) -> bool | None:
        """The teacher's latest correction of a message."""
        for lesson in reversed(self.lessons.get(teacher, [])):
            if lesson.identity == identity:
                return lesson.spam
        kind, spam = votes_of(histories_of(self._training, [identity])[identity]).get(teacher, (None, None))
        return bool(spam) if kind == LessonKind.CORRECTION else None
