"""The maintenance process's round of jobs.

All that they must remember is in the spool and the database, so after a failure they only try again.
"""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bayesmilter.config.settings import Config
from bayesmilter.feedback.delivery import Delivered, DeliveredCopy, JournalLookups, find_delivery
from bayesmilter.feedback.self_training import MESSAGES_PER_BATCH, teach_confident
from bayesmilter.model.file import load_serving
from bayesmilter.monitoring import log, metrics
from bayesmilter.monitoring.failures import MAINTENANCE, FailureLog
from bayesmilter.network import replies
from bayesmilter.quarantine.review_queue import rescore
from bayesmilter.service.maintenance.lessons import SpoolWatcher
from bayesmilter.service.maintenance.model_updates import ModelUpdater
from bayesmilter.service.maintenance.preference_file import update_preference_file
from bayesmilter.store.connection import DatabaseConnection
from bayesmilter.store.counters import counter
from bayesmilter.store.database import StoreError
from bayesmilter.store.journal import (
    ROWS_PER_TRIM,
    open_journal,
    others_have_had,
    sent_after,
    trim_to_age,
    trim_to_size,
)
from bayesmilter.store.publication import local_model_info
from bayesmilter.store.review_queue import judged_by_another
from bayesmilter.store.search import index_entries
from bayesmilter.store.training_set import TrainingSetMissingError, open_training_set
from bayesmilter.text import counted

TRIM_SECONDS = 10.0
SENT_PER_ROUND = 20_000
RESCORED_PER_ROUND = 500

Job = Callable[[Config], None]


class Jobs:
    def __init__(self, config: Config) -> None:
        self._training = DatabaseConnection(partial(open_training_set, config))
        self._journal = DatabaseConnection(partial(open_journal, config))
        self._spool = SpoolWatcher()
        self._model = ModelUpdater()
        self._last_sent = 0
        self._self_training_due = self._trim_due = 0.0
        self._trimmed_at = time.monotonic() - TRIM_SECONDS
        self._reaching = FailureLog("use the database", MAINTENANCE)
        self._independent_jobs: dict[Job, FailureLog] = {
            self._spool.look: FailureLog("list the spool", MAINTENANCE),
            self._keep_journal: FailureLog("keep the journal", "journal"),
        }
        self._training_jobs: dict[Job, FailureLog] = {
            self._take_lessons: FailureLog("learn from the spool", MAINTENANCE),
            self._copy_preferences: FailureLog("keep the preferences up to date", MAINTENANCE),
            self._self_train: FailureLog("self-train", MAINTENANCE),
            self._update_model: FailureLog("keep the model up to date", MAINTENANCE),
            self._rescore_queue: FailureLog("judge the queued mail again", MAINTENANCE),
        }

    def do_round(self, config: Config) -> None:
        with self._reaching.attempt():
            self._reach_training_set()
        metrics.STORE_UP.set(not self._reaching.trouble)
        jobs = self._independent_jobs | ({} if self._reaching.trouble else self._training_jobs)
        for job, failures in jobs.items():
            with failures.attempt():
                job(config)
        if config.store is None:
            # Closed, it is one whole file, which an administrator may move away or copy another over.
            with suppress(StoreError):
                self._training.close()

    def _reach_training_set(self) -> None:
        is_missing = False
        try:
            with self._training.use() as training:
                counter(training, "revision")
        except TrainingSetMissingError:
            is_missing = True
            raise
        finally:
            metrics.TRAINING_SET_FAULT.set(is_missing, "missing")

    def _take_lessons(self, config: Config) -> None:
        with self._training.use() as training:
            self._spool.learn(training, config, JournalLookups(self._find_delivery, self._others_have_had))

    def _copy_preferences(self, config: Config) -> None:
        with self._training.use() as training:
            update_preference_file(training, config.state_dir)

    def _others_have_had(self, author: str, recipients: set[str]) -> bool:
        with suppress(StoreError), self._journal.use() as journal:
            return others_have_had(journal, author, recipients)
        return False

    def _find_delivery(self, copy: DeliveredCopy) -> Delivered | None:
        """A broken journal, which its own job reports, must not stop the learning."""
        with suppress(StoreError), self._journal.use() as journal:
            return find_delivery(journal, copy)
        return None

    def _self_train(self, config: Config) -> None:
        if not config.self_training.enabled or time.monotonic() < self._self_training_due:
            return
        with self._training.use() as training, self._journal.use() as journal:
            taught = teach_confident(training, journal, config)
        if taught:
            metrics.LESSONS.add("self_training", taught)
            log.info(f"self-training learned {counted(taught, 'message')}")
        if taught < MESSAGES_PER_BATCH:
            self._self_training_due = time.monotonic() + config.self_training.interval

    def _update_model(self, config: Config) -> None:
        with self._training.use() as training:
            self._model.update(training, config)

    def _keep_journal(self, config: Config) -> None:
        with self._journal.use() as journal:
            for number, sent, digest in sent_after(journal, self._last_sent, SENT_PER_ROUND):
                replies.remember(digest, min(sent, time.time()))
                self._last_sent = number
            index_entries(journal)
            if (now := time.monotonic()) >= self._trim_due:
                with journal.writing():
                    gone = trim_to_size(journal, config) + trim_to_age(
                        journal, config, now - self._trimmed_at
                    )
                self._trimmed_at = now
                self._trim_due = now + (TRIM_SECONDS if gone < ROWS_PER_TRIM else 0)

    def _rescore_queue(self, config: Config) -> None:
        model = local_model_info(config.state_dir)
        with self._training.use() as training, self._journal.use() as journal:
            if model and (
                queue := judged_by_another(
                    journal, socket.gethostname(), model.serving().id, RESCORED_PER_ROUND
                )
            ):
                for queued in rescore(journal, training, config, load_serving(config.state_dir), queue):
                    log.info(f"held message {queued.entry.reference} is now judged ham, and will be released")
