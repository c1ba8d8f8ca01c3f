"""What people have corrected, as feedback needs to know it."""

import time
from collections.abc import Iterable
from pathlib import Path

from bayesmilter.errors import UserError
from bayesmilter.model.info import model_path, serving_info
from bayesmilter.store.counters import counter
from bayesmilter.store.database import Database
from bayesmilter.store.votes import LessonKind
from bayesmilter.units import HOUR

_CORRECTED = f"kind = {LessonKind.CORRECTION:d}"


def corrected_labels(database: Database, identities: Iterable[bytes] | None = None) -> dict[bytes, bool]:
    """Whether it is spam, for each of these messages, or of all, that a person has labelled."""
    own = f"SELECT identity, spam FROM samples WHERE {_CORRECTED}"
    aliased = f"""SELECT aliases.identity, spam FROM aliases JOIN samples ON samples.identity = original
                  WHERE {_CORRECTED}"""
    if identities is None:
        rows = database.rows(own) + database.rows(aliased)
    else:
        keys = list(identities)
        rows = database.rows_for(f"{own} AND identity IN (?)", keys)
        rows += database.rows_for(f"{aliased} AND aliases.identity IN (?)", keys)
    return {identity: bool(spam) for identity, spam in rows}


def count_corrections(database: Database, teacher: str, since: float) -> int:
    """Those that a fast clock has put in the future must not use up a limit until then."""
    query = f"SELECT count(*) FROM lessons WHERE {_CORRECTED} AND teacher = ? AND taught BETWEEN ? AND ?"
    personal = (
        "SELECT count(*) FROM preferences WHERE has_lesson = 0 AND teacher = ? AND taught BETWEEN ? AND ?"
    )
    return sum(int(database.value(each, [teacher, since, time.time() + HOUR])) for each in (query, personal))


def last_correction(database: Database) -> float:
    """When it was taught, or 0."""
    query = f"SELECT max(taught) FROM lessons WHERE {_CORRECTED} AND taught <= ?"
    return float(database.value(query, [time.time()]) or 0)


def require_own_model(database: Database, state_dir: Path) -> None:
    """Refuse to let one lesson in an empty training set replace a model that was built elsewhere."""
    if not counter(database, "revision") and not serving_info(state_dir).is_starter:
        raise UserError(
            f"nothing is learned here, because {model_path(state_dir)} was not built from "
            f"{database.location}; teach where it was built, or replace it with `bayesmilter train --force`"
        )


def recently_rescued(database: Database, since: float, limit: int) -> list[bytes]:
    """The identities of the messages that people have corrected to ham, the newest first."""
    query = f"""SELECT identity FROM samples WHERE {_CORRECTED} AND spam = 0 AND dated >= ?
                ORDER BY revision DESC LIMIT ?"""
    return [identity for (identity,) in database.rows(query, [since, limit])]
