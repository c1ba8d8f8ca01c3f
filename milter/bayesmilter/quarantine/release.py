"""Releases and deletes this host's held mail. Only a person's order deletes; time alone releases."""

import socket
import time
from collections.abc import Iterator, Mapping

from msgspec import Struct

from bayesmilter.mta.hold_queues import HoldQueue, QueueError, mark_as_ham
from bayesmilter.store.database import Database
from bayesmilter.store.review_queue import Hold, QueuedMessage, held_at, set_hold

# The mail server commits a message to its queue only after our answer, and after later milters' too.
ARRIVING_SECONDS = 600


class ReleaseOrder(Struct, frozen=True):
    delete: bool
    queue_id: str = ""  # where to look, if known


class ReleaseResult(Struct, frozen=True):
    reference: str
    queue_id: str
    hold: Hold  # "released", "deleted", "gone", or "held" after a failure
    problem: str = ""

    def __str__(self) -> str:
        outcome = {"gone": "no longer in the hold queue", "held": f"still held: {self.problem}"}
        return f"{self.reference} (queue id {self.queue_id}): {outcome.get(self.hold, self.hold)}"


def held_here(journal: Database) -> list[QueuedMessage]:
    return held_at(journal, socket.gethostname())


def orders_in(known: list[QueuedMessage]) -> dict[str, ReleaseOrder]:
    ordered = (queued for queued in known if queued.hold != "held")
    return {q.entry.reference: ReleaseOrder(q.hold == "delete", q.entry.queue_id) for q in ordered}


def carry_out(
    queue: HoldQueue, orders: Mapping[str, ReleaseOrder], held_before: float = 0
) -> Iterator[ReleaseResult]:
    """Obey `orders`, which go by reference, and release whatever else of ours came before that time."""
    places = {order.queue_id for order in orders.values()}
    for held in queue.listing():
        is_due = held.since < held_before
        if is_due or held.reference in orders or places & {held.queue_id, ""}:
            reference = "-"
            try:
                reference = queue.reference_of(held)
                order = orders.get(reference)
                if order and order.delete:
                    queue.delete(held)
                    yield ReleaseResult(reference, held.queue_id, "deleted")
                elif order or (reference and is_due):
                    if order:
                        mark_as_ham(queue, held, reference)
                    queue.release(held)
                    yield ReleaseResult(reference, held.queue_id, "released")
            except QueueError as error:
                yield ReleaseResult(reference, held.queue_id, "held", str(error))


def vanished(
    queue: HoldQueue, known: list[QueuedMessage], results: list[ReleaseResult]
) -> list[ReleaseResult]:
    """What somebody else has taken out of the hold queue."""
    handled = {result.reference for result in results}
    settled = time.time() - ARRIVING_SECONDS
    suspects = [q for q in known if q.entry.reference not in handled and q.entry.judged < settled]
    present = {held.queue_id for held in queue.listing()} if suspects else set()
    return [
        ReleaseResult(queued.entry.reference, queued.entry.queue_id, "gone")
        for queued in suspects
        # An order that came to nothing means that another message has the queue id now.
        if queued.entry.queue_id not in present or queued.hold != "held"
    ]


def record_results(journal: Database, known: list[QueuedMessage], results: list[ReleaseResult]) -> None:
    entries = {queued.entry.reference: queued.entry for queued in known}
    for result in results:
        if result.reference in entries and not result.problem:
            set_hold(journal, entries[result.reference], result.hold)
