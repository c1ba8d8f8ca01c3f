"""The keeper's round of jobs. All that they must remember is in the spool and the database, so a job that
fails, or a keeper that is killed, only tries again."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bayesmilter.config.settings import Config
from bayesmilter.feedback import spool
from bayesmilter.feedback.intake import take_lessons, with_delivery_evidence
from bayesmilter.feedback.self_training import MESSAGES_PER_BATCH, teach_confident
from bayesmilter.model.file import load_serving
from bayesmilter.monitoring import log, metrics
from bayesmilter.network import replies
from bayesmilter.quarantine.review_queue import rescore
from bayesmilter.service.connection import DatabaseConnection, FailureLog
from bayesmilter.service.front.journal_writer import WRITE_SECONDS
from bayesmilter.service.maintenance.model_updates import ModelUpdater
from bayesmilter.store.corrections import require_own_model
from bayesmilter.store.database import StoreError
from bayesmilter.store.journal import JOURNAL, sent_after, trim
from bayesmilter.store.review_queue import judged_by_another
from bayesmilter.store.teaching import Lesson
from bayesmilter.store.training_set import TRAINING, counter

SETTLE_SECONDS = 2 * WRITE_SECONDS  # by then a lesson's message is in the journal, however new it is
TRIM_SECONDS = 10.0  # the workers trim as they write, so this is for times without mail
SENT_PER_ROUND = 20_000
JUDGED_PER_ROUND = 500


class Jobs:
    def __init__(self, config: Config) -> None:
        self._training = DatabaseConnection(config, TRAINING)
        self._journal = DatabaseConnection(config, JOURNAL)
        self._model = ModelUpdater()
        self._unusable: set[tuple[float, Path]] = set()
        self._last_sent = 0
        self._self_training_due = self._trim_due = 0.0
        self._reaching = FailureLog("use the database", "keeper")
        self._jobs: dict[Callable[[Config], None], FailureLog] = {
            self._take_lessons: FailureLog("learn from the spool", "keeper"),
            self._self_train: FailureLog("self-train", "keeper"),
            self._attend_model: FailureLog("keep the model up to date", "keeper"),
            self._attend_journal: FailureLog("keep the journal", "journal"),
            self._judge_again: FailureLog("judge the queued mail again", "keeper"),
        }

    def do_round(self, config: Config) -> None:
        with self._reaching.attempt(), self._training.use() as training:
            counter(training, "revision")
        metrics.STORE_UP.set(not self._reaching.trouble)
        if self._reaching.trouble:
            with suppress(OSError):
                self._waiting_lessons(config)
            return
        for job, attempts in self._jobs.items():
            with attempts.attempt():
                job(config)

    def _waiting_lessons(self, config: Config) -> list[tuple[float, Path]]:
        folder = config.feedback.spool
        waiting = []
        if spool.is_ours(folder):
            spool.clear_drafts(folder, time.time())
            waiting = spool.waiting(folder)
        metrics.SPOOL_WAITING.set(len(waiting))
        return waiting

    def _take_lessons(self, config: Config) -> None:
        waiting = set(self._waiting_lessons(config))
        self._unusable &= waiting
        now = time.time()
        ripe = {path: at for at, path in sorted(waiting - self._unusable) if abs(now - at) > SETTLE_SECONDS}
        if not ripe:
            return
        with self._training.use() as training:
            require_own_model(training, config.state_dir)
            taken = take_lessons(training, config, ripe, self._as_delivered)
        self._unusable |= {(ripe[path], path) for path in taken.left}
        for problem in dict.fromkeys(taken.problems):
            log.warning(problem)
        for (teacher, outcome), count in taken.outcomes.items():
            metrics.LESSONS.add(outcome, count)
            log.info(f"feedback outcome={outcome} messages={count} user={teacher}")

    def _as_delivered(self, lessons: list[Lesson]) -> list[Lesson]:
        """A broken journal, which its own job reports, must not stop the learning."""
        with suppress(StoreError), self._journal.use() as journal:
            return with_delivery_evidence(journal, lessons)
        return lessons

    def _self_train(self, config: Config) -> None:
        if not config.self_training.enabled or time.monotonic() < self._self_training_due:
            return
        with self._training.use() as training, self._journal.use() as journal:
            taught = teach_confident(training, journal, config)
        if taught:
            metrics.LESSONS.add("self_training", taught)
            log.info(f"self-training learned {taught} messages")
        if taught < MESSAGES_PER_BATCH:
            self._self_training_due = time.monotonic() + config.self_training.interval

    def _attend_model(self, config: Config) -> None:
        with self._training.use() as training:
            self._model.attend(training, config)

    def _attend_journal(self, config: Config) -> None:
        with self._journal.use() as journal:
            for number, sent, digest in sent_after(journal, self._last_sent, SENT_PER_ROUND):
                replies.remember(digest, sent)
                self._last_sent = number
            if time.monotonic() >= self._trim_due:
                with journal.writing():
                    trim(journal, config, time.time())
                self._trim_due = time.monotonic() + TRIM_SECONDS

    def _judge_again(self, config: Config) -> None:
        model_id = self._model.local_id(config)
        with self._training.use() as training, self._journal.use() as journal:
            if model_id and (
                queue := judged_by_another(journal, socket.gethostname(), model_id, JUDGED_PER_ROUND)
            ):
                for queued in rescore(journal, training, config, load_serving(config.state_dir), queue):
                    log.info(f"held message {queued.entry.reference} is now judged ham, and will be released")
