"""A worker's part of the journal. A message only joins a bounded queue, which a thread writes in batches,
so a locked, full or unreachable journal never delays mail."""

import socket
import threading
from collections import deque
from time import time
from typing import TYPE_CHECKING

from msgspec import msgpack

from bayesmilter.config.settings import Config
from bayesmilter.features.evidence import Evidence
from bayesmilter.feedback.self_training import is_confident
from bayesmilter.monitoring import metrics
from bayesmilter.network import replies
from bayesmilter.service.child import ControlChannel
from bayesmilter.service.connection import PATIENCE_SECONDS, DatabaseConnection, FailureLog
from bayesmilter.service.worker.scorer import Judgement
from bayesmilter.store.journal import JOURNAL, JournalEntry, append, append_sent, trim

if TYPE_CHECKING:
    from bayesmilter.service.front.record import Outcome

WRITE_SECONDS = 0.5
MAX_QUEUED = 5000
MAX_HEADER_BYTES = 400
MAX_ADDRESS_LENGTH = 256
MAX_RECIPIENTS = 10

_HOST = socket.gethostname()
_pack = msgpack.Encoder().encode
_judged: deque[tuple[JournalEntry, Evidence]] = deque()
_sent: deque[tuple[float, int]] = deque()


def note(outcome: "Outcome", config: Config) -> None:
    """Runs in a libmilter callback: no numpy, and no waiting."""
    if outcome.judgement and config.journal.enabled:
        if len(_judged) < MAX_QUEUED:
            _judged.append((_entry(outcome, outcome.judgement, config), outcome.judgement.evidence))
        else:
            metrics.JOURNAL_DROPPED.add()
    if outcome.transaction.authenticated and config.replies.enabled and outcome.decision.action != "reject":
        now = time()
        for digest in replies.digests_of(outcome.transaction):
            replies.remember(digest, now)
            if len(_sent) < MAX_QUEUED:
                _sent.append((now, digest))
            else:
                metrics.JOURNAL_DROPPED.add()


def _entry(outcome: "Outcome", judgement: Judgement, config: Config) -> JournalEntry:
    message, decision, score = judgement.message, outcome.decision, judgement.score
    fields = message.fields
    gtube = judgement.probability == 1.0 and message.is_gtube
    self_train = (
        config.self_training.enabled
        and decision.verdict != "unsure"
        and decision.reason.startswith("score")
        and is_confident(judgement.probability, config.self_training, judgement.model)
    )
    return JournalEntry(
        message.identity,
        time(),
        _HOST,
        outcome.queue_id,
        outcome.reference,
        outcome.client,
        outcome.transaction.sender[:MAX_ADDRESS_LENGTH],
        "\n".join(outcome.transaction.recipients[:MAX_RECIPIENTS])[: MAX_RECIPIENTS * MAX_ADDRESS_LENGTH],
        message.author[:MAX_ADDRESS_LENGTH],
        fields.get("from", b"")[:MAX_HEADER_BYTES],
        fields.get("subject", b"")[:MAX_HEADER_BYTES],
        fields.get("message-id", b"")[:MAX_HEADER_BYTES].strip(b"<> \t\r\n"),
        judgement.probability,
        decision.verdict,
        decision.action,
        decision.reason,
        judgement.model.id,
        _pack((score.prior_log_odds, *score.nodes, score.adjustment)),
        gtube,
        self_train,
    )


class JournalWriter:
    """Writes the queue from when it is made until `stop`."""

    def __init__(self, line: ControlChannel) -> None:
        self._line = line
        self._journal = DatabaseConnection(line.config, JOURNAL)
        self._attempts = FailureLog("write the journal", "journal")
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="journal", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(PATIENCE_SECONDS / 2)

    def _work(self) -> None:
        while not self._stopping.wait(WRITE_SECONDS):
            self._write()
        self._write()
        self._journal.close()

    def _write(self) -> None:
        """What fails stays queued for the next time."""
        if not _judged and not _sent:
            return
        with self._attempts.attempt(), self._journal.use() as journal:
            with journal.writing():
                trim(journal, self._line.config, time())  # here, so that a freed page is written only once
                judged, sent = list(_judged), list(_sent)
                if judged:
                    append(journal, [(entry, evidence.to_bytes()) for entry, evidence in judged])
                if sent:
                    append_sent(journal, sent)
            for _ in judged:
                _judged.popleft()
            for _ in sent:
                _sent.popleft()
