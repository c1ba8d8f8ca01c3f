"""The model file's envelope: a version line, a JSON line, the senders' history and the weights.

It needs no numpy, for `status`. The id is a digest of all the rest, so it is the checksum too.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec
from xxhash import xxh3_64

from bayesmilter.errors import UserError
from bayesmilter.files import as_owner, replacing
from bayesmilter.model.coverage import Coverage

FORMAT_VERSION = 1
# Raise it when the same samples should give another model. The old one serves until that is built.
METHOD_VERSION = 4
TRUSTED_HAM = 50
MIN_HAM_TO_BLOCK = 1000
STARTER_ID = "starter"
_MAGIC = b"bayesmilter model"
_BLOCK_BYTES = 1 << 16

T = TypeVar("T")


class ModelError(UserError):
    """The model file can't be used."""


class NewerModelError(ModelError):
    """The model file is from a later release."""


class ModelInfo(msgspec.Struct, frozen=True):
    """`ham` and `spam` count the site's samples alone."""

    id: str
    ham: int
    spam: int

    @property
    def is_starter(self) -> bool:
        return self.id == STARTER_ID

    @property
    def least_for_spam(self) -> float:
        """The background may be wrong about a site's own kind of ham, until it has seen some."""
        return 1 - 0.1 * (self.ham / TRUSTED_HAM) ** 2 if self.ham < TRUSTED_HAM else 0.0

    @property
    def may_block(self) -> bool:
        return self.ham >= MIN_HAM_TO_BLOCK

    @property
    def shortfall(self) -> str:
        if self.is_starter:
            return (
                "the starter model is in use, and words alone give `unsure` at most: train some of your ham"
            )
        if not self.may_block:
            return f"train {MIN_HAM_TO_BLOCK - self.ham} more ham before mail can be held or rejected"
        return ""

    def serving(self) -> "ModelInfo":
        """Itself, or the starter's if it has no samples."""
        return self if self.ham + self.spam else STARTER


STARTER = ModelInfo(STARTER_ID, 0, 0)


class Head(msgspec.Struct, frozen=True):
    ham: int
    spam: int
    parameters: msgspec.Raw


class _WithCoverage(msgspec.Struct):
    coverage: Coverage | None = None


def model_path(state_dir: Path) -> Path:
    return state_dir / "model"


def content_id(head: bytes, weights: Iterable[bytes | memoryview]) -> str:
    digest = xxh3_64(head)
    for block in weights:
        digest.update(block)
    return digest.hexdigest()


def pack(head: bytes, *tables: memoryview) -> bytes:
    first_line = b"%b %d %b" % (_MAGIC, FORMAT_VERSION, content_id(head, tables).encode())
    return b"".join((first_line, b"\n", head, b"\n", *tables))


def verify(file: BinaryIO, name: object = "the model") -> tuple[ModelInfo, msgspec.Raw]:
    """Read a model file to its end, and return its info and its parameters as JSON."""
    first_line = file.readline(100)
    words = first_line.removeprefix(_MAGIC).split()
    if not first_line.startswith(_MAGIC) or not words or not words[0].isdigit():
        raise ModelError(f"{name} is not a model file: run `bayesmilter train` to build it again")
    if (version := int(words[0])) > FORMAT_VERSION:
        raise NewerModelError(f"{name} has format {version}, from a newer bayesmilter: upgrade this host")
    head = file.readline().removesuffix(b"\n")
    if words[1:] != [content_id(head, iter(partial(file.read, _BLOCK_BYTES), b"")).encode()]:
        raise ModelError(f"{name} is damaged (wrong checksum): run `bayesmilter train` to build it again")
    decoded = msgspec.json.decode(head, type=Head)
    return ModelInfo(words[1].decode(), decoded.ham, decoded.spam), decoded.parameters


def read_model(state_dir: Path) -> bytes | None:
    """None if no model has been built."""
    return _with_model_file(state_dir, lambda file: file.read())


def serving_info(state_dir: Path) -> ModelInfo:
    stored = _with_model_file(state_dir, lambda file: verify(file, file.name)[0])
    return (stored or STARTER).serving()


def narrow_ham_advice(state_dir: Path) -> str:
    """What the model's ham lacks, or ""."""
    parameters = _with_model_file(state_dir, lambda file: verify(file, file.name)[1])
    coverage = parameters and msgspec.json.decode(parameters, type=_WithCoverage).coverage
    return coverage.advice() if coverage else ""


def _with_model_file(state_dir: Path, read: Callable[[BinaryIO], T]) -> T | None:
    try:
        with as_owner(state_dir), model_path(state_dir).open("rb") as file:
            return read(file)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ModelError(f"can't read {model_path(state_dir)}: {error.strerror}") from error


def write_model(data: bytes, path: Path) -> None:
    with as_owner(path.parent), replacing(path) as file:
        file.write(data)
