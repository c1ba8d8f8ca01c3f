"""Carries out the administrator's decisions on messages of the journal: it teaches, releases and deletes."""

import os
import socket
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Literal

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.feedback.intake import lesson_from
from bayesmilter.mta.hold_queues import HeldMessage, HoldQueue, local_queue
from bayesmilter.quarantine.release import ReleaseOrder, carry_out, held_here, record_results
from bayesmilter.store.corrections import require_own_model
from bayesmilter.store.database import Database
from bayesmilter.store.journal import JournalEntry, evidence_of
from bayesmilter.store.publication import open_for_change
from bayesmilter.store.review_queue import STILL_HELD, queued_as, set_hold
from bayesmilter.store.search import entry_with
from bayesmilter.store.teaching import teach
from bayesmilter.store.votes import ADMINISTRATOR
from bayesmilter.text import printable

ReviewAction = Literal["ham", "spam", "delete"]


class Reviewer:
    def __init__(
        self, journal: Database, config: Config, say: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        self._journal = journal
        self._config = config
        self._say = say
        self._warn = warn
        self.has_taught = False
        self.has_failed = False

    @cached_property
    def _queue(self) -> HoldQueue | None:
        return None if os.geteuid() else local_queue()

    def unjournalled(self) -> dict[str, HeldMessage]:
        """By reference, what this host holds for us that the journal has lost or never had."""
        if not self._queue:
            return {}
        known = {queued.entry.queue_id for queued in held_here(self._journal)}
        unknown = (held for held in self._queue.listing() if held.queue_id not in known)
        return {reference: held for held in unknown if (reference := self._queue.reference_of(held))}

    def settle(self, actions: Mapping[str, ReviewAction]) -> None:
        """Carry out an action for each reference. If one cannot be obeyed, nothing is done."""
        entries = {wanted: entry for wanted in actions if (entry := entry_with(self._journal, wanted))}
        strays = {} if len(entries) == len(actions) else self.unjournalled()
        for reference, action in actions.items():
            if reference not in entries and reference not in strays:
                raise UserError(
                    f'no message has the reference "{reference}"; `bayesmilter find` looks one up'
                )
            if action == "delete" and reference in entries and not self._is_held(entries[reference]):
                raise UserError(f"{reference} is not held, so it cannot be deleted; teach it with --spam")
        orders: dict[str, ReleaseOrder] = {}
        for reference, action in actions.items():
            if entry := entries.get(reference):
                orders |= self._order(entry, action)
            else:
                self._warn(f"{reference} is not in the journal, so nothing is learned from it")
                orders |= (
                    {}
                    if action == "spam"
                    else {reference: ReleaseOrder(action == "delete", strays[reference].queue_id)}
                )
        self._carry_out(orders)
        self._teach([(entry, actions[reference] != "ham") for reference, entry in entries.items()])

    def _is_held(self, entry: JournalEntry) -> bool:
        queued = queued_as(self._journal, entry)
        return queued is not None and queued.hold in STILL_HELD

    def _order(self, entry: JournalEntry, action: ReviewAction) -> dict[str, ReleaseOrder]:
        """Leave the order for the host that holds the message. Returns it if we can carry it out here."""
        if action == "spam":
            if set_hold(self._journal, entry, "held"):
                self._say(f"{entry.reference}: stays held until it is due; --delete would delete it")
        elif set_hold(self._journal, entry, "delete" if action == "delete" else "release"):
            if entry.host == socket.gethostname() and self._queue:
                return {entry.reference: ReleaseOrder(action == "delete", entry.queue_id)}
            verb = "delete" if action == "delete" else "release"
            self._say(
                f"{entry.reference}: held on {printable(entry.host)}, whose release timer will {verb} it"
            )
        return {}

    def _carry_out(self, orders: dict[str, ReleaseOrder]) -> None:
        if not orders or not self._queue:
            return
        results = list(carry_out(self._queue, orders))
        for result in results:
            self._say(printable(str(result), 1000))
            self.has_failed |= bool(result.problem)
        for reference in orders.keys() - {result.reference for result in results}:
            self._say(f"{reference}: not in the hold queue")
        record_results(self._journal, held_here(self._journal), results)

    def _teach(self, labelled: list[tuple[JournalEntry, bool]]) -> None:
        evidence = evidence_of(self._journal, [entry for entry, _ in labelled])
        lessons = []
        for entry, spam in labelled:
            if entry.gtube:
                self._warn(f"{entry.reference} has the GTUBE test string, which is never learned")
            elif entry.id in evidence:
                lessons.append(lesson_from(entry, evidence[entry.id], spam, ADMINISTRATOR))
        if not lessons:
            return
        with open_for_change(self._config) as training:
            require_own_model(training, self._config.state_dir)
            tally = teach(training, self._config.site, lessons, "review")
        self.has_taught = True
        overruled = f", of which other people's labels overrule {tally.overruled}" if tally.overruled else ""
        self._say(f"{len(lessons)} taught{overruled}" + (f" (batch {tally.batch})" if tally.batch else ""))
