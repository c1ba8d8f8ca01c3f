"""A long-lived connection to the database, and the reporting of faults that last or come back."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.monitoring import log, metrics
from bayesmilter.store.connection import connect
from bayesmilter.store.database import Database, Schema, StoreError

PATIENCE_SECONDS = 2.0
CACHE_KIB = 2048  # the service stays small; the system caches the file anyway


class DatabaseConnection:
    """For one thread. It connects when first used, and again after a failure."""

    def __init__(self, config: Config, schema: Schema) -> None:
        self._config = config
        self._schema = schema
        self._database: Database | None = None

    @contextmanager
    def use(self) -> Iterator[Database]:
        try:
            if self._database is None:
                self._database = connect(self._config, self._schema, patience=PATIENCE_SECONDS)
                if not self._database.is_shared:
                    self._database.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
            yield self._database
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None


class FailureLog:
    """Attempts at one job. Each failure is counted, but only a change gets a log line."""

    def __init__(self, job: str, error_kind: str) -> None:
        self.trouble = ""
        self._job = job
        self._error_kind = error_kind

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except Exception as problem:
            cause = str(problem) if isinstance(problem, UserError | OSError) else log.described(problem)
            metrics.ERRORS.add(self._error_kind)
            if cause != self.trouble:
                log.error(f"cannot {self._job}, and will keep trying: {cause}")
            self.trouble = cause
        else:
            if self.trouble:
                log.info(f"can {self._job} again")
            self.trouble = ""
