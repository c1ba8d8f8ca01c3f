"""The model that the training set has published, and this host's copy of it. It needs no numpy."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO
from pathlib import Path

from msgspec import Struct, json

from bayesmilter.config.settings import Config
from bayesmilter.files import as_owner, stamp_of
from bayesmilter.model.info import (
    METHOD_VERSION,
    ModelError,
    ModelInfo,
    NewerModelError,
    model_path,
    verify,
    write_model,
)
from bayesmilter.store.counters import counter
from bayesmilter.store.database import Database
from bayesmilter.store.training_set import open_training_set


class Publication(Struct, frozen=True):
    model: str | None = None  # its id
    built: int = 0  # the revision of the last exact build, whether published or refused
    corrected: int = 0  # the model knows the corrections up to this revision
    refusal: str | None = None  # why that build is not served
    excused: float = 0.0  # the share of known ham called spam that an administrator has accepted
    method: int = 1  # the METHOD_VERSION of the last exact build
    damaged: int = 0  # the samples that it left out


def read_publication(database: Database) -> Publication:
    record = database.value("SELECT record FROM publication")
    return json.decode(record, type=Publication) if record else Publication()


def needs_build(database: Database) -> bool:
    """Whether the samples or the release have changed since the last exact build. It is cheap to ask."""
    last, revision = read_publication(database), counter(database, "revision")
    return last.built != revision or (revision > 0 and last.method < METHOD_VERSION)


def write_publication(database: Database, publication: Publication) -> None:
    database.execute(
        "INSERT INTO publication VALUES (1, ?, NULL) ON CONFLICT (id) DO UPDATE SET record = excluded.record",
        [json.encode(publication).decode()],
    )


def install_model(database: Database, state_dir: Path, publication: Publication, data: bytes) -> None:
    """Within `writing`. Should we die before the commit, the build still counts as needed."""
    write_publication(database, publication)
    if database.is_shared:
        database.execute("UPDATE publication SET model = ?", [data])
    _write_local_copy(data, state_dir)


def sync_model(database: Database, state_dir: Path) -> bool:
    """Fetch the fleet's model if this host has another, and say whether we did. Not for SQLite."""
    if not database.is_shared or read_publication(database).model in (None, local_model_id(state_dir)):
        return False
    with database.writing():  # or we could put an older model over one that a command here has just built
        data = database.value("SELECT model FROM publication")
        verify(BytesIO(data), f"the model in {database.location}")
        _write_local_copy(data, state_dir)
    return True


def local_model_id(state_dir: Path) -> str | None:
    info = local_model_info(state_dir)
    return info.id if info else None


def local_model_info(state_dir: Path) -> ModelInfo | None:
    """None if the file is missing or damaged. Raises NewerModelError: such a file must be left whole."""
    path = model_path(state_dir)
    try:
        return _checked_info(path, stamp_of(path))
    except FileNotFoundError:
        return None


@lru_cache(maxsize=1)
def _checked_info(path: Path, _stamp: object) -> ModelInfo | None:
    try:
        with as_owner(path.parent), path.open("rb") as file:
            return verify(file, path)[0]
    except NewerModelError:
        raise
    except ModelError:
        return None


def _write_local_copy(data: bytes, state_dir: Path) -> None:
    path = model_path(state_dir)
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        write_model(data, path)
    except OSError as error:
        raise ModelError(f"can't write {path}: {error.strerror}; the model before it stays in use") from error


@contextmanager
def open_for_change(config: Config, *, anew: bool = False) -> Iterator[Database]:
    """While any command holds the lock "change", the service builds no model of its half-done work."""
    local_model_id(config.state_dir)  # a newer release's model is refused before anything changes
    with open_training_set(config, anew=anew) as database, database.lock("change", shared=True):
        yield database
