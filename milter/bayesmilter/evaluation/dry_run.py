"""What each threshold would have done to the journal's mail, and how much of that people corrected."""

from bisect import bisect_right
from collections.abc import Mapping

from msgspec import Struct

from bayesmilter.config.settings import Thresholds
from bayesmilter.evaluation.measures import THRESHOLDS
from bayesmilter.model.info import STARTER_ID
from bayesmilter.store.database import Database
from bayesmilter.store.journal import decisions_since


class Count(Struct):
    messages: int = 0
    rescued: int = 0  # people have marked these as ham
    confirmed: int = 0  # and these as spam

    def add(self, spam: bool | None) -> None:
        self.messages += 1
        self.rescued += spam is False
        self.confirmed += spam is True


class Report(Struct):
    """Its fields are the JSON keys."""

    messages: int = 0
    first: float | None = None
    last: float | None = None
    by_starter: int = 0  # not counted under the thresholds, as that model junks nothing for its words
    verdicts: dict[str, Count] = {}
    actions: dict[str, Count] = {}
    thresholds: dict[float, Count] = {}  # the mail at or above each


def report_on(
    journal: Database, labels: Mapping[bytes, bool], configured: Thresholds, since: float
) -> Report:
    """Test messages with the GTUBE string are left out."""
    levels = sorted({*THRESHOLDS, configured.unsure, configured.spam, configured.reject or configured.spam})
    at_or_above = [Count() for _ in levels]
    report = Report(thresholds=dict(zip(levels, at_or_above, strict=True)))
    with journal.reading():
        for judged, identity, probability, verdict, action, model in decisions_since(journal, since):
            spam, by_starter = labels.get(identity), model == STARTER_ID
            report.messages += 1
            report.first, report.last = report.first or judged, judged
            report.by_starter += by_starter
            report.verdicts.setdefault(verdict, Count()).add(spam)
            report.actions.setdefault(action, Count()).add(spam)
            for count in at_or_above[: 0 if by_starter else bisect_right(levels, probability)]:
                count.add(spam)
    return report
