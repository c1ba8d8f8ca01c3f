"""How `find` and `review` print an entry of the journal."""

import json
from collections.abc import Mapping

from msgspec import to_builtins

from bayesmilter.cli.explanation import Explanation
from bayesmilter.cli.output import shown_time
from bayesmilter.quarantine.views import JournalView
from bayesmilter.text import printable


def as_json(view: JournalView) -> str:
    return json.dumps(to_builtins(view))  # in ASCII, since a C1 control in a subject steers a terminal


def line(view: JournalView) -> str:
    recipients = view.recipients[0] + ",..." * (len(view.recipients) > 1) if view.recipients else "-"
    fate = view.hold or {"reject": "rejected"}.get(view.action, "")
    mail = f"{printable(view.from_header, 50)} to {printable(recipients, 40)}: {printable(view.subject, 70)}"
    parts = (view.reference, shown_time(view.time), f"{view.verdict:6}", fate and f"[{fate}]", mail)
    return "  ".join(filter(None, parts))


def brief(view: JournalView) -> list[str]:
    """For the queue."""
    state = filter(None, [view.hold_in_words(), view.label and f"labelled {view.label}"])
    head = [view.reference, shown_time(view.time), f"{view.probability_now:.3f}", *state]
    fields = {"from": view.from_header, "to": ", ".join(view.recipients), "subject": view.subject}
    return ["  ".join(head), *_fields(fields | {"why": view.why})]


def full(view: JournalView) -> list[str]:
    found = ", ".join(f"{name}={value}".lower() for name, value in view.findings.items())
    fields = {
        "from": view.from_header,
        "subject": view.subject,
        "message id": view.message_id,
        "envelope": f"<{view.sender}> to {', '.join(view.recipients)}",
        "client": view.client,
        "queue id": f"{view.queue_id or '-'} on {view.host}",
        "judged": f"{view.probability:.6f} by model {view.model}: {view.verdict}",
        "action": f"{view.action} ({view.reason})",
        "why": view.why,
        "findings": found,
        "now": view.probability_now is not None and f"{view.probability_now:.6f}",
        "hold": view.hold_in_words(),
        "taught as": view.label,
        "user moved it": view.moved,
    }
    why = Explanation(view.prior, view.nodes, view.stage2, []).lines()
    return [f"{view.reference}  {shown_time(view.time)}", *_fields(fields), *why]


def _fields(fields: Mapping[str, object]) -> list[str]:
    return [f"  {name + ':':16}{printable(str(text), 400)}" for name, text in fields.items() if text]
