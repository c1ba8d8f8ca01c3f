"""Adds lessons to the training set. Teaching the same thing again changes nothing."""

import time
import zlib
from collections.abc import Iterable

from msgspec import Struct, json
from msgspec.structs import astuple, replace

from bayesmilter.features.evidence import Evidence
from bayesmilter.mail.site import Site
from bayesmilter.store.aliases import originals
from bayesmilter.store.counters import advance, counter, set_counter
from bayesmilter.store.database import Database, chunks
from bayesmilter.store.integrity import is_whole
from bayesmilter.store.samples import effective_labels, histories_of, update_samples
from bayesmilter.store.votes import LessonKind, LessonRow, adds_something, effective_label
from bayesmilter.text import printable

# Few enough that users' corrections get their turn during a long training.
LESSONS_PER_TRANSACTION = 4096


class Lesson(Struct, frozen=True, gc=False):
    """One teacher's label on one message. Never make one of a GTUBE message."""

    identity: bytes
    evidence: bytes  # from Evidence.to_bytes
    spam: bool
    teacher: str
    kind: LessonKind
    taught: float | None = None  # when the teacher acted, if not just now
    dated: float | None = None  # when the message came, if known
    live: bool = False  # the evidence is from delivery


class Tally(Struct):
    """Each lesson counts under one of the first four."""

    learned: int = 0
    duplicate: int = 0
    relabelled: int = 0
    overruled: int = 0  # recorded, but other teachers' label stands
    refreshed: int = 0  # known messages whose evidence was brought up to date
    batch: int | None = None  # for undoing; None if nothing was recorded


def teach(database: Database, site: Site, lessons: Iterable[Lesson], note: str) -> Tally:
    """Record the lessons as one batch, which `note` describes. The model is not rebuilt."""
    teaching = _Teaching(database, site, note)
    for some in chunks(lessons, LESSONS_PER_TRANSACTION):
        with database.writing():
            teaching.add(some)
    return teaching.tally


def add_batch(database: Database, batch: int, note: str) -> None:
    database.execute(
        "INSERT INTO batches VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING", [batch, time.time(), note]
    )


class _Teaching:
    def __init__(self, database: Database, site: Site, note: str) -> None:
        self.tally = Tally()
        self._database = database
        self._site = zlib.crc32(json.encode(site))
        self._note = printable(note)

    def add(self, lessons: list[Lesson]) -> None:
        database = self._database
        if known := originals(database, {lesson.identity for lesson in lessons}):
            lessons = [replace(each, identity=known.get(each.identity, each.identity)) for each in lessons]
        histories = histories_of(database, {lesson.identity for lesson in lessons})
        before = effective_labels(histories)
        after = dict(before)
        refreshed: set[bytes] = set()
        added: list[tuple[LessonRow, bytes]] = []
        last_id = counter(database, "lesson")
        now = time.time()
        for lesson in lessons:
            history = histories[lesson.identity]
            record = self._record(lesson, last_id + len(added) + 1, now)
            for old in history:
                if old.taught > now and old.teacher == record.teacher:  # by a clock that was fast
                    old.taught = record.taught
                    database.execute("UPDATE lessons SET taught = ? WHERE id = ?", [old.taught, old.id])
                if old.id <= last_id and _is_outdated(old, record):
                    self._refresh(old, lesson)
                    refreshed.add(lesson.identity)
            if not history or adds_something(record, history):
                history.append(record)
                added.append((record, lesson.evidence))
            earlier = after.get(lesson.identity)
            after[lesson.identity] = label = effective_label(history)
            self._count(lesson.spam, earlier.spam if earlier else None, label.spam)
        self.tally.refreshed += len(refreshed)
        if added:
            self._insert(added)
        update_samples(database, before, after, refreshed)

    def _record(self, lesson: Lesson, number: int, now: float) -> LessonRow:
        taught = min(lesson.taught or now, now)
        return LessonRow(
            id=number,
            batch=0,  # known once there is something to record
            identity=lesson.identity,
            teacher=printable(lesson.teacher),
            kind=int(lesson.kind),
            spam=lesson.spam,
            taught=taught,
            dated=min(lesson.dated or taught, taught),  # a forged date must not keep a message for ever
            live=lesson.live,
            extractor=_extractor_of(lesson.evidence),
            site=self._site,
            digest=zlib.crc32(lesson.evidence),
        )

    def _refresh(self, record: LessonRow, lesson: Lesson) -> None:
        data = lesson.evidence
        if record.live:
            old = self._database.value("SELECT data FROM evidence WHERE lesson = ?", [record.id])
            if is_whole(old, record.digest):
                data = Evidence.from_bytes(old).refreshed(Evidence.from_bytes(data)).to_bytes()
        record.extractor, record.site, record.digest = _extractor_of(data), self._site, zlib.crc32(data)
        self._database.execute("UPDATE evidence SET data = ? WHERE lesson = ?", [data, record.id])
        self._database.execute(
            "UPDATE lessons SET extractor = ?, site = ?, digest = ? WHERE id = ?",
            [record.extractor, record.site, record.digest, record.id],
        )

    def _count(self, taught: bool, stood: bool | None, stands: bool) -> None:
        if stood is None:
            self.tally.learned += 1
        elif stands != taught:
            self.tally.overruled += 1
        elif stands != stood:
            self.tally.relabelled += 1
        else:
            self.tally.duplicate += 1

    def _insert(self, added: list[tuple[LessonRow, bytes]]) -> None:
        database = self._database
        if self.tally.batch is None:
            self.tally.batch = advance(database, "batch")
        # Each time, because an undo beside us may have removed it.
        add_batch(database, self.tally.batch, self._note)
        for record, _ in added:
            record.batch = self.tally.batch
        database.insert("lessons", [astuple(record) for record, _ in added])
        database.insert("evidence", [(record.id, data) for record, data in added])
        set_counter(database, "lesson", added[-1][0].id)


def _is_outdated(old: LessonRow, new: LessonRow) -> bool:
    """Evidence is read again by a later extractor or, if from a mailbox, under other [site] settings."""
    if new.live:
        return False  # what delivery knew must go when its own lesson is undone
    if new.extractor != old.extractor:
        return new.extractor > old.extractor
    return not old.live and new.site != old.site


def _extractor_of(evidence: bytes) -> int:
    return int.from_bytes(evidence[:4], "little")
