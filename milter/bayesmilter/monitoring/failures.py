"""Reports on a job that is tried again and again."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayesmilter.monitoring import log, metrics

MAINTENANCE = "keeper"  # the documented label of that process's errors


class FailureLog:
    """Each failure is counted, but only a change gets a log line."""

    def __init__(self, job: str, error_kind: str) -> None:
        self.trouble = ""
        self._job = job
        self._error_kind = error_kind

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except Exception as problem:
            cause = log.cause_of(problem)
            metrics.ERRORS.add(self._error_kind)
            if cause != self.trouble:
                log.error(f"cannot {self._job}, and will keep trying: {cause}")
            self.trouble = cause
        else:
            if self.trouble:
                log.info(f"can {self._job} again")
            self.trouble = ""
