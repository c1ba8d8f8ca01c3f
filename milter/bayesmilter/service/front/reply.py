"""The header edits and the reply to the mail server that a decision means."""

from time import time
from typing import Any

import milter

from bayesmilter.config.settings import Policy
from bayesmilter.monitoring import metrics
from bayesmilter.policy import Decision
from bayesmilter.service.front.session import (
    FLAG_HEADER,
    HOLD_HEADER,
    PROBABILITY_HEADER,
    RESULTS_HEADER,
    VERDICT_HEADER,
    Session,
    Transaction,
)
from bayesmilter.service.worker.protocol import ScoringResult

Context = Any  # pymilter has no type stubs
TEMPFAIL_REPLY = ("451", "4.3.0", "The mail filter failed; please try again later")


def carry_out(
    context: Context,
    session: Session,
    transaction: Transaction,
    decision: Decision,
    result: ScoringResult | None,
    reference: str,
    policy: Policy,
) -> int:
    if decision.action == "reject":
        reply = policy.reject_reply.replace("{reference}", reference).replace("%", "%%")
        context.setreply(*reply.split(" ", 2))
        return int(milter.REJECT)
    if decision.action == "tempfail":
        context.setreply(*TEMPFAIL_REPLY)
        return int(milter.TEMPFAIL)
    # From the last, as Postfix renumbers after each deletion.
    for name, index in reversed(transaction.forged):
        if name != FLAG_HEADER or policy.spam_flag:  # otherwise that one is another filter's
            metrics.FORGED_HEADERS.add()
            context.chgheader(name, index, None)
    space = " " * session.has_leading_space
    if result:
        if authentication := result.judgement.authentication:
            # Above the mail server's own Received line, where no sender can put one.
            context.addheader(RESULTS_HEADER, space + authentication.header(), 0)
        context.addheader(PROBABILITY_HEADER, f"{space}{result.judgement.probability:.6f}")
    context.addheader(VERDICT_HEADER, space + decision.verdict)
    if policy.spam_flag and decision.verdict == "spam":
        context.addheader(FLAG_HEADER, f"{space}YES")
    if decision.action == "hold":
        context.addheader(HOLD_HEADER, space + reference)
        context.quarantine(f"bayesmilter {reference} {int(time())}")
    return int(milter.CONTINUE)
