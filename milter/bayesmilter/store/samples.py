"""The samples that a model is built from, and how they are kept in step with the lessons."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import astuple

from bayesmilter.store.counters import advance, counter, set_counter
from bayesmilter.store.database import Database, Row
from bayesmilter.store.integrity import is_whole
from bayesmilter.store.votes import ADMINISTRATOR, EffectiveLabel, LessonKind, LessonRow, effective_label

DATES_DRAWN = 500
# The user on whose word alone a correction rests.
_LONE_USER = f"""CASE WHEN samples.kind = {LessonKind.CORRECTION:d} THEN (
    SELECT CASE WHEN min(teacher) = max(teacher) THEN nullif(min(teacher), '{ADMINISTRATOR}') END
    FROM lessons AS votes
    WHERE votes.identity = samples.identity AND votes.kind = samples.kind AND votes.spam = samples.spam
) END"""
_WITH_EVIDENCE = f"""SELECT data, digest, samples.spam, samples.kind, {_LONE_USER} FROM samples
    LEFT JOIN evidence ON evidence.lesson = samples.lesson LEFT JOIN lessons ON lessons.id = samples.lesson"""


def count_samples(database: Database) -> tuple[int, int]:
    """The numbers of ham and spam."""
    return counter(database, "ham"), counter(database, "spam")


def all_samples(database: Database) -> Iterator[Row]:
    """Evidence, label, kind and lone user, in the order of identities. Damaged samples are left out."""
    return _whole(database.stream(f"{_WITH_EVIDENCE} ORDER BY samples.identity"))


def corrections_since(database: Database, revision: int, limit: int) -> list[Row]:
    """Like `all_samples`, for the first corrections after a revision."""
    newer = f"samples.kind = {LessonKind.CORRECTION:d} AND revision > ?"
    query = f"{_WITH_EVIDENCE} WHERE {newer} ORDER BY revision, samples.identity LIMIT ?"
    return list(_whole(database.rows(query, [revision, limit])))


def known_ham(database: Database, limit: int) -> list[Row]:
    """Like `all_samples`, for a fair draw of the known ham: identities are digests, so the first will do."""
    query = f"{_WITH_EVIDENCE} WHERE known_ham = 1 ORDER BY samples.identity LIMIT ?"
    return list(_whole(database.rows(query, [limit])))


def _whole(rows: Iterable[Row]) -> Iterator[Row]:
    return ((data, *rest) for data, digest, *rest in rows if is_whole(data, digest))


def histories_of(database: Database, identities: Iterable[bytes]) -> defaultdict[bytes, list[LessonRow]]:
    histories = defaultdict(list)
    for row in database.rows_for("SELECT * FROM lessons WHERE identity IN (?)", identities):
        record = LessonRow(*row)
        histories[record.identity].append(record)
    return histories


def effective_labels(histories: Mapping[bytes, list[LessonRow]]) -> dict[bytes, EffectiveLabel]:
    return {identity: effective_label(history) for identity, history in histories.items() if history}


def update_samples(
    database: Database,
    before: Mapping[bytes, EffectiveLabel],
    after: Mapping[bytes, EffectiveLabel],
    refreshed: Collection[bytes] = (),
) -> None:
    """Write the difference between two sets of labels. If there is one, the model is now out of date."""
    gone = before.keys() - after.keys()
    changed = [key for key, label in after.items() if label != before.get(key) or key in refreshed]
    if not gone and not changed:
        return
    revision = advance(database, "revision")
    for name, spam in (("ham", False), ("spam", True)):
        came, went = (sum(each.spam == spam for each in side.values()) for side in (after, before))
        set_counter(database, name, counter(database, name) + came - went)
    outdated = [(key,) for key in (*gone, *changed) if key in before]
    database.execute_many("DELETE FROM samples WHERE identity = ?", outdated)
    database.insert("samples", [(key, *astuple(after[key]), revision) for key in sorted(changed)])


def drawn_dates(database: Database) -> list[list[float]]:
    """For ham and for spam, a fair draw of the dates of the samples that have one."""
    query = """SELECT samples.dated FROM samples JOIN lessons ON lessons.id = lesson
               WHERE samples.spam = ? AND samples.dated < taught ORDER BY samples.identity LIMIT ?"""
    return [[date for (date,) in database.rows(query, [spam, DATES_DRAWN])] for spam in (0, 1)]


def last_lesson(database: Database) -> float | None:
    """When it was taught."""
    taught: float | None = database.value("SELECT max(taught) FROM batches")
    return taught
