"""An entry of the journal as the commands and the console show it."""

import struct
from contextlib import suppress

from msgspec import Struct, msgpack

from bayesmilter.errors import UserError
from bayesmilter.features.evidence import Evidence
from bayesmilter.features.layout import NODES
from bayesmilter.mail.charsets import decode_header_value
from bayesmilter.model.reasons import in_words
from bayesmilter.network.checks import shown_results
from bayesmilter.store.corrections import corrected_labels
from bayesmilter.store.database import Database
from bayesmilter.store.journal import JournalEntry, evidence_of
from bayesmilter.store.preferences import personal_moves
from bayesmilter.store.review_queue import QueuedMessage, queued_as
from bayesmilter.text import printable

_HOLDS = {
    "held": "held on {}",
    "release": "held on {}, to be released",
    "delete": "held on {}, to be deleted",
    "released": "released on {}",
    "deleted": "deleted on {}",
    "gone": "no longer in the hold queue of {}",
}


class JournalView(Struct, rename={"from_header": "from"}):
    """Its fields are the JSON keys."""

    reference: str
    time: float
    host: str
    queue_id: str
    client: str
    sender: str
    recipients: list[str]
    from_header: str
    subject: str
    message_id: str
    probability: float
    verdict: str
    action: str
    reason: str
    model: str
    prior: float
    nodes: dict[str, float]
    stage2: float
    probability_now: float | None  # for mail in the review queue
    hold: str | None
    label: str | None  # what people have taught
    findings: dict[str, str | bool] = {}
    why: str = ""
    moved: str | None = None  # where a user has moved it, if that was their own taste and taught nothing

    def hold_in_words(self) -> str | None:
        return self.hold and _HOLDS[self.hold].format(printable(self.host))


def view_of(
    entry: JournalEntry, queued: QueuedMessage | None, spam: bool | None, evidence: bytes | None
) -> JournalView:
    findings = {}
    with suppress(ValueError, struct.error, UserError):  # damaged, or from a newer release
        findings = shown_results(Evidence.from_bytes(evidence or b"").results)
    prior, *scores, stage2 = msgpack.decode(entry.parts, type=list[float])
    nodes = dict(zip(NODES, scores, strict=True))
    return JournalView(
        reference=entry.reference,
        time=entry.judged,
        host=entry.host,
        queue_id=entry.queue_id,
        client=entry.client,
        sender=entry.sender,
        recipients=entry.recipients.splitlines(),
        from_header=decode_header_value(entry.from_header),
        subject=decode_header_value(entry.subject),
        message_id=entry.message_id.decode(errors="replace"),
        probability=entry.probability,
        verdict=entry.verdict,
        action=entry.action,
        reason=entry.reason,
        model=entry.model,
        prior=prior,
        nodes=nodes,
        stage2=stage2,
        probability_now=queued.probability if queued else None,
        hold=queued.hold or None if queued else None,
        label=None if spam is None else "spam" if spam else "ham",
        findings=findings,
        why=in_words(entry.reason, findings, nodes),
    )


def views_of(journal: Database, training: Database, entries: list[JournalEntry]) -> list[JournalView]:
    identities = {entry.identity for entry in entries}
    labels = corrected_labels(training, identities)
    moves, evidence = personal_moves(training, identities), evidence_of(journal, entries)
    views = [view_of(e, queued_as(journal, e), labels.get(e.identity), evidence.get(e.id)) for e in entries]
    for entry, view in zip(entries, views, strict=True):
        if entry.identity in moves:
            view.moved = "to Junk" if moves[entry.identity] else "out of Junk"
    return views
