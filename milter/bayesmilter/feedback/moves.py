"""What a user's move says about a sender: whom it is for, and whether it is only that user's taste."""

from functools import cached_property
from pathlib import Path

from bayesmilter.features.correspondents import address_key
from bayesmilter.feedback.delivery import Delivered, DeliveredCopy, JournalLookups
from bayesmilter.mail.domains import mailbox_of
from bayesmilter.model.file import load_serving
from bayesmilter.model.history import History
from bayesmilter.model.info import ModelError
from bayesmilter.store.counters import advance
from bayesmilter.store.database import Database
from bayesmilter.store.preferences import PreferenceRow, add_preferences, latest_moves
from bayesmilter.store.teaching import add_batch


class Moves:
    """Gathers those of one visit to the spool."""

    def __init__(self, training: Database, state_dir: Path, journal: JournalLookups) -> None:
        self._training, self._state_dir, self._journal = training, state_dir, journal
        self._rows: dict[str, list[PreferenceRow]] = {}

    def is_lesson(self, teacher: str, copy: DeliveredCopy, delivered: Delivered | None, spam: bool) -> bool:
        """Whether the site's model is to learn from a move too."""
        recipients = _recipients_of(teacher, copy, delivered)
        return not copy.sender or not self._others_disagree(teacher, copy, recipients, spam)

    def note(
        self,
        teacher: str,
        copy: DeliveredCopy,
        delivered: Delivered | None,
        spam: bool,
        taught: float,
        is_lesson: bool,
    ) -> None:
        if copy.sender:
            identity = delivered.entry.identity if delivered else copy.identity
            self._rows.setdefault(teacher, []).extend(
                PreferenceRow(
                    0, 0, teacher, taught, recipient, copy.sender, spam, 0, is_lesson or place > 0, identity
                )
                for place, recipient in enumerate(sorted(_recipients_of(teacher, copy, delivered)))
            )

    def latest(self, sender: str) -> dict[str, bool]:
        """Whether each user's latest move of this sender's mail was to Junk."""
        new = {row.teacher: row.spam for rows in self._rows.values() for row in rows if row.sender == sender}
        return latest_moves(self._training, sender) | new

    def store(self, batches: dict[str, int | None], note: str) -> None:
        """Each teacher's go into the batch of their lessons, if there is one."""
        for teacher, rows in self._rows.items():
            with self._training.writing():
                batch = batches.get(teacher) or advance(self._training, "batch")
                add_batch(self._training, batch, note)
                for row in rows:
                    row.batch = batch
                add_preferences(self._training, rows)

    def _others_disagree(self, teacher: str, copy: DeliveredCopy, recipients: set[str], spam: bool) -> bool:
        others = self.latest(copy.sender)
        has_moved_before = others.pop(teacher, None) is not None
        ham, junked = self._history.counts(address_key(copy.author))
        if (not spam) in others.values():
            return True
        if not spam:
            return junked > ham and not has_moved_before
        return ham > 0 or self._journal.others_have_had(copy.author, recipients)

    @cached_property
    def _history(self) -> History:
        try:
            return load_serving(self._state_dir).history
        except ModelError:  # which the supervisor reports
            return History()


def _recipients_of(teacher: str, copy: DeliveredCopy, delivered: Delivered | None) -> set[str]:
    """The user's own name, and the envelope recipient that led to them."""
    own = mailbox_of(teacher)
    envelope = set(map(mailbox_of, delivered.entry.recipients.splitlines())) if delivered else set()
    if len(envelope) > 1:
        named = {each for each in envelope if own in (each, each.partition("@")[0])}
        envelope = named or envelope & {mailbox_of(copy.recipient)}
    return envelope | {own} if "@" in own or not envelope else envelope
