"""The job that empties the spool. However many files fail, its work and its log lines end with them."""

import time
from collections import deque
from pathlib import Path

from bayesmilter.config.settings import Config
from bayesmilter.feedback import spool
from bayesmilter.feedback.delivery import JournalLookups
from bayesmilter.feedback.intake import take_lessons
from bayesmilter.monitoring import log, metrics
from bayesmilter.store.corrections import require_own_model
from bayesmilter.store.database import Database
from bayesmilter.units import HOUR

REST_FACTOR = 20  # times as long as the last listing took


class SpoolWatcher:
    def __init__(self) -> None:
        self._waiting: deque[tuple[float, Path]] = deque()
        self._seen: object = None  # what the folder was like when it was listed
        self._next_listing = 0.0
        self._retried: set[Path] = set()

    def look(self, config: Config) -> None:
        """List the spool if it has changed."""
        folder = config.feedback.spool
        if not spool.is_ours(folder):
            self._waiting.clear()
        elif time.monotonic() >= self._next_listing:
            if folder not in self._retried:
                self._retried.add(folder)
                spool.put_back(folder)
            changed = folder.stat().st_mtime
            # A file that comes within the same tick of the clock would not change the time again.
            is_settled = abs(time.time() - changed) > spool.SETTLE_SECONDS
            if (state := (folder, changed, is_settled, time.monotonic() // HOUR)) != self._seen:
                began = time.monotonic()
                self._waiting = deque(spool.waiting(folder, tidy=True))
                self._seen = state
                self._next_listing = began + min(REST_FACTOR * (time.monotonic() - began), 5)
        metrics.SPOOL_WAITING.set(len(self._waiting))

    def learn(self, training: Database, config: Config, journal: JournalLookups) -> None:
        if not self._waiting or self._waiting[0][0] > time.time() - spool.SETTLE_SECONDS:
            return
        require_own_model(training, config.state_dir)
        fresh: deque[tuple[float, Path]] = deque()
        while self._waiting and self._waiting[-1][0] > time.time() - spool.SETTLE_SECONDS:
            fresh.appendleft(self._waiting.pop())
        self._seen = None  # after a failure, what was not stored is found again
        report = take_lessons(training, config, self._waiting, journal)
        self._waiting += fresh
        for problem, (first, *others) in report.problems.items():
            log.warning(f"the spool's file {first}{f' and {len(others)} more' if others else ''}: {problem}")
        for (teacher, outcome), count in report.outcomes.items():
            metrics.LESSONS.add(outcome, count)
            log.info(f"feedback outcome={outcome} messages={count} user={teacher}")
