"""What every page of the console has at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import current_app
from msgspec import Struct

from bayesmilter.checks.result import CheckResult
from bayesmilter.config.settings import Config
from bayesmilter.store.database import Database
from bayesmilter.store.journal import open_journal
from bayesmilter.store.training_set import open_training_set


class Console(Struct):
    config: Config
    config_path: Path | None
    token: str
    proxy: str  # a reverse proxy's name, or ""
    findings: list[CheckResult] | None = None  # None until the first check has ended


def console() -> Console:
    found: Console = current_app.extensions["console"]
    return found


@contextmanager
def stores() -> Iterator[tuple[Database, Database]]:
    """The journal and the training set. Neither is made if it is missing."""
    config = console().config
    with open_journal(config, create=False) as journal, open_training_set(config, create=False) as training:
        yield journal, training
