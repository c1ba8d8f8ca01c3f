"""What people have corrected, as feedback needs to know it."""

from collections.abc import Iterable
from pathlib import Path

from bayesmilter.errors import UserError
from bayesmilter.model.info import model_path, serving_info
from bayesmilter.store.database import Database
from bayesmilter.store.training_set import counter
from bayesmilter.store.votes import LessonKind

_CORRECTED = f"kind = {LessonKind.CORRECTION:d}"


def corrected_labels(database: Database, identities: Iterable[bytes] | None = None) -> dict[bytes, bool]:
    """Whether it is spam, for each of these messages, or of all, that a person has labelled."""
    query = f"SELECT identity, spam FROM samples WHERE {_CORRECTED}"
    rows = (
        database.rows(query)
        if identities is None
        else database.rows_for(f"{query} AND identity IN (?)", identities)
    )
    return {identity: bool(spam) for identity, spam in rows}


def count_corrections(database: Database, teacher: str, since: float) -> int:
    query = f"SELECT count(*) FROM lessons WHERE {_CORRECTED} AND teacher = ? AND taught >= ?"
    return int(database.value(query, [teacher, since]))


def last_correction(database: Database) -> float:
    """When it was taught, or 0."""
    return float(database.value(f"SELECT max(taught) FROM lessons WHERE {_CORRECTED}") or 0)


def require_own_model(database: Database, state_dir: Path) -> None:
    """Refuse to let one lesson in an empty training set replace a model that was built elsewhere."""
    if not counter(database, "revision") and not serving_info(state_dir).is_starter:
        raise UserError(
            f"nothing is learned here, because {model_path(state_dir)} was not built from "
            f"{database.location}; teach where it was built, or run `bayesmilter migrate`"
        )
