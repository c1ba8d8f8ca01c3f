"""How `find` and `review` show an entry of the journal."""

import json
import struct
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct, msgpack, to_builtins

from bayesmilter.cli.explanation import Explanation
from bayesmilter.cli.output import shown_time
from bayesmilter.errors import UserError
from bayesmilter.features.evidence import Evidence
from bayesmilter.features.layout import NODES
from bayesmilter.mail.charsets import decode_header_value
from bayesmilter.model.reasons import in_words
from bayesmilter.network.checks import shown_results
from bayesmilter.store.journal import JournalEntry
from bayesmilter.store.review_queue import QueuedMessage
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

    def as_json(self) -> str:
        return json.dumps(to_builtins(self))  # in ASCII, since a C1 control in a subject steers a terminal

    def line(self) -> str:
        recipients = self.recipients[0] + ",..." * (len(self.recipients) > 1) if self.recipients else "-"
        fate = self.hold or {"reject": "rejected"}.get(self.action, "")
        mail = (
            f"{printable(self.from_header, 50)} to {printable(recipients, 40)}: {printable(self.subject, 70)}"
        )
        parts = (self.reference, shown_time(self.time), f"{self.verdict:6}", fate and f"[{fate}]", mail)
        return "  ".join(filter(None, parts))

    def brief(self) -> list[str]:
        """For the queue."""
        state = filter(None, [self._hold(), self.label and f"labelled {self.label}"])
        head = [self.reference, shown_time(self.time), f"{self.probability_now:.3f}", *state]
        fields = {"from": self.from_header, "to": ", ".join(self.recipients), "subject": self.subject}
        return ["  ".join(head), *_fields(fields | {"why": self.why})]

    def full(self) -> list[str]:
        found = ", ".join(f"{name}={value}".lower() for name, value in self.findings.items())
        fields = {
            "from": self.from_header,
            "subject": self.subject,
            "message id": self.message_id,
            "envelope": f"<{self.sender}> to {', '.join(self.recipients)}",
            "client": self.client,
            "queue id": f"{self.queue_id or '-'} on {self.host}",
            "judged": f"{self.probability:.6f} by model {self.model}: {self.verdict}",
            "action": f"{self.action} ({self.reason})",
            "why": self.why,
            "findings": found,
            "now": self.probability_now is not None and f"{self.probability_now:.6f}",
            "hold": self._hold(),
            "taught as": self.label,
        }
        why = Explanation(self.prior, self.nodes, self.stage2, []).lines()
        return [f"{self.reference}  {shown_time(self.time)}", *_fields(fields), *why]

    def _hold(self) -> str | None:
        return self.hold and _HOLDS[self.hold].format(printable(self.host))


def view_of(
    entry: JournalEntry, queued: QueuedMessage | None, spam: bool | None, evidence: bytes | None
) -> JournalView:
    findings = {}
    with suppress(ValueError, struct.error, UserError):  # damaged, or from a newer release
        findings = shown_results(Evidence.from_bytes(evidence or b"").results)
    prior, *nodes, stage2 = msgpack.decode(entry.parts, type=list[float])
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
        nodes=dict(zip(NODES, nodes, strict=True)),
        stage2=stage2,
        probability_now=queued.probability if queued else None,
        hold=queued.hold or None if queued else None,
        label=None if spam is None else "spam" if spam else "ham",
        findings=findings,
        why=in_words(entry.reason, findings, dict(zip(NODES, nodes, strict=True))),
    )


def _fields(fields: Mapping[str, object]) -> list[str]:
    return [f"  {name + ':':16}{printable(str(text), 400)}" for name, text in fields.items() if text]
