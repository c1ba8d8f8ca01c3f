"""The model that the training set has published, and this host's copy of it. It needs no numpy."""

from functools import lru_cache
from io import BytesIO
from pathlib import Path

from msgspec import Struct, json

from bayesmilter.model.info import ModelError, NewerModelError, model_path, verify, write_model
from bayesmilter.store.database import Database
from bayesmilter.store.training_set import counter


class Publication(Struct, frozen=True):
    model: str | None = None  # its id
    built: int = 0  # the revision of the last exact build, whether published or refused
    corrected: int = 0  # the model knows the corrections up to this revision
    refusal: str | None = None  # why that build is not served
    excused: float = 0.0  # the share of known ham called spam that an administrator has accepted


def read_publication(database: Database) -> Publication:
    record = database.value("SELECT record FROM publication")
    return json.decode(record, type=Publication) if record else Publication()


def needs_build(database: Database) -> bool:
    """Whether the samples have changed since the last exact build. It is cheap enough to ask every second."""
    return read_publication(database).built != counter(database, "revision")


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
    """None if the file is missing or damaged. Raises NewerModelError: such a file must be left whole."""
    path = model_path(state_dir)
    try:
        status = path.stat()
        return _checked_id(path, (status.st_ino, status.st_size, status.st_ctime_ns))
    except FileNotFoundError:
        return None


@lru_cache(maxsize=1)
def _checked_id(path: Path, _version: object) -> str | None:
    try:
        with path.open("rb") as file:
            return verify(file, path)[0].id
    except NewerModelError:
        raise
    except ModelError:
        return None


def _write_local_copy(data: bytes, state_dir: Path) -> None:
    path = model_path(state_dir)
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    # All writers of the model hold the write lock, so these were left by one that was killed.
    for leftover in state_dir.glob(f".{path.name}.*"):
        leftover.unlink()
    try:
        write_model(data, path)
    except OSError as error:
        raise ModelError(f"can't write {path}: {error.strerror}; the model before it stays in use") from error
