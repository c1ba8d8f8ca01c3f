"""Lists past lessons and takes them back. What is left is exactly as if they had never been taught."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from bayesmilter.errors import UserError
from bayesmilter.store.aliases import originals
from bayesmilter.store.database import Database, chunks
from bayesmilter.store.integrity import damaged_lessons
from bayesmilter.store.preferences import LISTED, remove_preferences
from bayesmilter.store.samples import count_samples, effective_labels, histories_of, update_samples
from bayesmilter.store.votes import LessonKind

MESSAGES_PER_STEP = 4096


class LargeUndoError(UserError):
    """Nothing was undone."""


class LessonFilter(Struct, frozen=True):
    """The lessons that meet every condition given."""

    batch: int | None = None
    teacher: str | None = None
    since: float | None = None
    kind: LessonKind | None = None
    damaged: bool = False  # only those whose evidence is
    after_batch: int | None = None

    def as_sql_for_preferences(self) -> tuple[str, list[object]]:
        if self.damaged or self.kind not in (None, LessonKind.CORRECTION):
            return "1 = 0", []
        condition, parameters = replace(self, kind=None).as_sql()
        return f"{condition} AND lessons.batch != {LISTED}", parameters

    def as_sql(self) -> tuple[str, list[object]]:
        conditions = {
            "lessons.batch = ?": self.batch,
            "lessons.batch > ?": self.after_batch,
            "lessons.teacher = ?": self.teacher,
            "lessons.taught >= ?": self.since,
            "lessons.kind = ?": None if self.kind is None else int(self.kind),
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        return " AND ".join(given) or "1 = 1", list(given.values())


class BatchSummary(Struct, frozen=True):
    """What one teacher taught in one batch."""

    batch: int
    taught: float
    teacher: str
    kind: LessonKind
    ham: int
    spam: int
    note: str


def list_lessons(database: Database, selection: LessonFilter) -> list[BatchSummary]:
    condition, parameters = selection.as_sql()
    personal, more = selection.as_sql_for_preferences()
    rows = database.rows(
        f"""SELECT batch, min(moves.taught), teacher, kind, count(*), sum(spam), note FROM (
                SELECT batch, taught, teacher, kind, spam FROM lessons WHERE {condition} UNION ALL
                SELECT batch, taught, teacher, {LessonKind.CORRECTION:d}, spam FROM preferences AS lessons
                WHERE has_lesson = 0 AND {personal}
            ) AS moves JOIN batches ON batches.id = batch
            GROUP BY batch, teacher, kind, note ORDER BY batch, teacher, kind""",
        parameters + more,
    )
    return [
        BatchSummary(batch, taught, teacher, LessonKind(kind), total - int(spam), int(spam), note)
        for batch, taught, teacher, kind, total, spam, note in rows
    ]


def in_latest_batches(database: Database, count: int) -> LessonFilter:
    earlier = database.value("SELECT id FROM batches ORDER BY id DESC LIMIT 1 OFFSET ?", [count])
    return LessonFilter(after_batch=earlier)


def undo(database: Database, selection: LessonFilter, *, force: bool = True) -> int:
    """Remove the selected lessons, all or none, and return their number. The model is not rebuilt.

    Without `force`, raises LargeUndoError if that would take more than half of a class.
    """
    condition, parameters = selection.as_sql()
    with database.writing():
        chosen: dict[int, bytes] = dict(
            database.stream(f"SELECT id, identity FROM lessons WHERE {condition}", parameters)
        )
        if selection.damaged:
            chosen = dict(chosen.items() & damaged_lessons(database).items())
        personal = remove_preferences(database, *selection.as_sql_for_preferences())
        before = count_samples(database)
        gone = remove(database, set(chosen.values()), set(chosen))
        after = count_samples(database)
        # A sample that only gets its earlier label back is not taken.
        if not force and any(
            2 * min(had - left, gone) > had for had, left in zip(before, after, strict=True)
        ):
            raise LargeUndoError(
                f"this would leave {after[0]} of {before[0]} ham and {after[1]} of {before[1]} spam"
            )
    return len(chosen) + personal


def withdraw_corrections(database: Database, teacher: str, identity: bytes) -> None:
    with database.writing():
        history = histories_of(database, [identity])[identity]
        own = {each.id for each in history if (each.teacher, each.kind) == (teacher, LessonKind.CORRECTION)}
        remove(database, [identity], own)


def forget(database: Database, identities: Iterable[bytes]) -> int:
    """Remove all that anyone taught about these messages, and return how many of them were known."""
    distinct = set(identities)
    with database.writing():
        known = originals(database, distinct)
        return remove(database, {known.get(identity, identity) for identity in distinct})


def remove(database: Database, identities: Iterable[bytes], lessons: set[int] | None = None) -> int:
    """Within `writing`, remove those `lessons` about the messages, or all. Returns how many samples went."""
    gone = 0
    for some in chunks(sorted(identities), MESSAGES_PER_STEP):
        histories = histories_of(database, some)
        before = effective_labels(histories)
        removed = []
        for identity, history in histories.items():
            removed += [(record.id,) for record in history if lessons is None or record.id in lessons]
            histories[identity] = [r for r in history if lessons is not None and r.id not in lessons]
        database.execute_many("DELETE FROM lessons WHERE id = ?", removed)
        database.execute_many("DELETE FROM evidence WHERE lesson = ?", removed)
        after = effective_labels(histories)
        update_samples(database, before, after)
        database.execute_many(
            "DELETE FROM aliases WHERE original = ?", [(key,) for key in before.keys() - after.keys()]
        )
        gone += len(before) - len(after)
    database.execute(
        """DELETE FROM batches WHERE id IN (SELECT id FROM batches EXCEPT SELECT batch FROM lessons)
           AND NOT EXISTS (SELECT 1 FROM preferences WHERE batch = batches.id)"""
    )
    return gone
