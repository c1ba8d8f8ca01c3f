"""Writes the journal. A message only joins a bounded queue, which a thread writes in batches,
so a locked, full or unreachable journal never delays mail."""

import socket
import threading
from collections import deque
from functools import partial
from time import monotonic, time

from msgspec import msgpack

from bayesmilter.config.settings import Config
from bayesmilter.feedback.self_training import is_confident
from bayesmilter.mail.message import Message
from bayesmilter.mail.received import own_queue_ids
from bayesmilter.monitoring import metrics
from bayesmilter.monitoring.failures import FailureLog
from bayesmilter.network import replies
from bayesmilter.scoring import Judgement
from bayesmilter.service.child import ControlChannel
from bayesmilter.service.front.outcome import Outcome
from bayesmilter.store.connection import SERVICE_PATIENCE_SECONDS, DatabaseConnection
from bayesmilter.store.database import Database
from bayesmilter.store.journal import (
    JournalEntry,
    append,
    append_sent,
    deliveries,
    open_journal,
    trim_to_size,
)

WRITE_SECONDS = 0.5
RELAYED_SECONDS = 2.0  # for the host that relayed a message to write its own entry
MAX_QUEUED = 5000
MAX_HEADER_BYTES = 400
MAX_ADDRESS_LENGTH = 256
MAX_RECIPIENTS = 10

_HOST = socket.gethostname()
_pack = msgpack.Encoder().encode
_judged: deque[tuple[JournalEntry, bytes]] = deque()
_relayed: deque[tuple[float, set[str], tuple[JournalEntry, bytes]]] = deque()  # when each is due
_sent: deque[tuple[float, int]] = deque()


def note(outcome: Outcome, config: Config) -> None:
    """Runs in a libmilter callback, so it never waits."""
    message = outcome.message
    if message and outcome.result and config.journal.enabled:
        judged = _entry(outcome, message, outcome.result.judgement, config), outcome.result.evidence
        if len(_judged) + len(_relayed) >= MAX_QUEUED:
            metrics.JOURNAL_DROPPED.add()
        elif config.store and message.envelope.own_lines and outcome.decision.action == "accept":
            queue_ids = {queue_id for queue_id, _ in own_queue_ids(message.values("received"), config.site)}
            _relayed.append((monotonic() + RELAYED_SECONDS, queue_ids, judged))
        else:
            _judged.append(judged)
    if message and outcome.authenticated and config.replies.enabled and outcome.decision.action != "reject":
        now = time()
        for digest in replies.digests_of(message):
            replies.remember(digest, now)
            if len(_sent) < MAX_QUEUED:
                _sent.append((now, digest))
            else:
                metrics.JOURNAL_DROPPED.add()


def _entry(outcome: Outcome, message: Message, judgement: Judgement, config: Config) -> JournalEntry:
    decision, score = outcome.decision, judgement.score
    fields = message.fields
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
        (message.envelope.sender or "")[:MAX_ADDRESS_LENGTH],
        "\n".join(message.envelope.recipients[:MAX_RECIPIENTS])[: MAX_RECIPIENTS * MAX_ADDRESS_LENGTH],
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
        judgement.gtube,
        self_train,
    )


class JournalWriter:
    """Writes the queue from when it is made until `stop`."""

    def __init__(self, control: ControlChannel) -> None:
        self._control = control
        self._journal = DatabaseConnection(partial(open_journal, control.config))
        self._failures = FailureLog("write the journal", "journal")
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="journal", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(SERVICE_PATIENCE_SECONDS / 2)

    def _work(self) -> None:
        while not self._stopping.wait(WRITE_SECONDS):
            self._write()
        self._write()
        self._journal.close()

    def _take_relayed(self, journal: Database) -> None:
        """Mail that another host has journalled with the same verdict needs no second entry."""
        due = [each for each in list(_relayed) if each[0] <= monotonic() or self._stopping.is_set()]
        earlier = deliveries(journal, {entry.identity for _, _, (entry, _) in due}) if due else []
        known = {(entry.identity, entry.queue_id, entry.verdict) for entry in earlier}
        for _, queue_ids, (entry, evidence) in due:
            if known.isdisjoint((entry.identity, queue_id, entry.verdict) for queue_id in queue_ids):
                _judged.append((entry, evidence))
            _relayed.popleft()

    def _write(self) -> None:
        """What fails stays queued for the next time."""
        if not (_judged or _sent or _relayed):
            return
        with self._failures.attempt(), self._journal.use() as journal:
            self._take_relayed(journal)
            with journal.writing():
                trim_to_size(journal, self._control.config)  # here, so that a freed page is written only once
                judged, sent = list(_judged), list(_sent)
                if judged:
                    append(journal, judged)
                if sent:
                    append_sent(journal, sent)
            for _ in judged:
                _judged.popleft()
            for _ in sent:
                _sent.popleft()
