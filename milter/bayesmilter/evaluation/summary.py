"""A trial's results as words and tables, which the terminal and the report's page both show.

Every cell is printable text, whatever the mail held.
"""

from collections import Counter
from collections.abc import Sequence
from math import isinf, isnan

from msgspec import Struct

from bayesmilter.config.settings import Thresholds
from bayesmilter.evaluation.advice import LOWEST_REJECT, suggestions
from bayesmilter.evaluation.cases import Case, given_as_both
from bayesmilter.evaluation.measures import (
    COSTS,
    THRESHOLDS,
    Scored,
    lower_bound,
    threshold_for,
    upper_bound,
)
from bayesmilter.evaluation.trials import Judged, Trial, scored
from bayesmilter.model.coverage import Coverage
from bayesmilter.model.kinds import kind_of
from bayesmilter.text import MAX_NAME_LENGTH, printable
from bayesmilter.training.dates import date_mismatch

MISTAKES_SHOWN = 5  # of each class


class Table(Struct, frozen=True):
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    sides: str  # "<" or ">" for each column

    def as_text(self) -> str:
        lines = [self.head, *self.rows] if self.head else self.rows
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        layout = "".join(f"  {{:{side}{width}}}" for side, width in zip(self.sides, widths, strict=True))
        return "\n".join([self.title, *(layout.format(*line).rstrip() for line in lines)])


class Summary(Struct, frozen=True):
    scored: Scored
    opening: str
    notes: list[str]
    measures: Table
    costs: Table
    thresholds: Table
    suggested: Table
    mistakes: Table

    def as_text(self) -> str:
        tables = (self.suggested, self.thresholds, self.mistakes, self.measures, self.costs)
        opening = "\n".join([self.opening, *(f"Note: {note}" for note in self.notes)])
        return "\n\n".join([opening, *(table.as_text() for table in tables if table.rows)])


def summarise(cases: Sequence[Case], trial: Trial, configured: Thresholds) -> Summary:
    """At least one judged case must count."""
    results = scored(trial.judged)
    return Summary(
        scored=results,
        opening=f"{results.ham:,} ham and {results.spam:,} spam. {trial.method}",
        notes=_notes(cases),
        measures=_measures(results),
        costs=_costs(results),
        thresholds=_thresholds(results, configured),
        suggested=_suggested(results, configured),
        mistakes=_mistakes(trial.judged),
    )


def _notes(cases: Sequence[Case]) -> list[str]:
    ham, spam = (
        [case.message.arrival for case in cases if case.counts and case.message.spam == label]
        for label in (False, True)
    )
    notes = []
    if mismatch := date_mismatch(ham, spam):
        notes.append(f"{mismatch} Age alone can tell them apart, so these figures may be far off.")
    kinds = Counter[str](), Counter[str]()
    for case in cases:
        if case.counts:
            kinds[case.message.spam][kind_of(case.message.evidence.features)] += 1
    if advice := Coverage(*kinds).advice():
        notes.append(f"{advice[0].upper()}{advice[1:]}. These figures say nothing of such mail.")
    if uncounted := len(cases) - len(ham) - len(spam):
        notes.append(f"Repeats, empty files and GTUBE tests are neither learned nor counted: {uncounted:,}.")
    if both := given_as_both(cases):
        notes.append(f"Messages that were given as both ham and spam count as ham: {both:,}.")
    return notes


def _measures(results: Scored) -> Table:
    rows = [
        ("Ranking error, (1-ROCA)%", _percent(results.ranking_error(), 4)),
        ("Spam missed at 0.1% false positives", _percent(results.missed_at_few_false_positives())),
        ("On the wrong side of 0.5", _percent(results.wrong_share())),
        ("Brier score", f"{results.brier():.5f}"),
        (f"Ham at or above {LOWEST_REJECT}", f"{results.lost(LOWEST_REJECT):,}"),
        (f"Spam at or above {LOWEST_REJECT}", _share(results.caught(LOWEST_REJECT), results.spam)),
    ]
    return Table("Measures", (), rows, "<>")


def _costs(results: Scored) -> Table:
    rows = [
        (
            str(cost),
            f"{threshold_for(cost):g}",
            _percent(results.weighted_accuracy(cost), 3),
            _ratio(results.total_cost_ratio(cost)),
        )
        for cost in COSTS
    ]
    head = ("lambda", "threshold", "weighted accuracy", "total cost ratio")
    return Table("If a lost ham costs lambda missed spam", head, rows, ">>>>")


def _thresholds(results: Scored, configured: Thresholds) -> Table:
    settings = {key: getattr(configured, key) for key in configured.__struct_fields__}
    rows = []
    for threshold in sorted({*THRESHOLDS, *settings.values()} - {None}):
        caught, lost = results.caught(threshold), results.lost(threshold)
        of_spam = (f"{caught:,}", _share(caught, results.spam), _percent(lower_bound(caught, results.spam)))
        of_ham = (f"{lost:,}", _share(lost, results.ham), _percent(upper_bound(lost, results.ham)))
        keys = ", ".join(key for key, value in settings.items() if value == threshold)
        rows.append((str(threshold), *of_spam, *of_ham, keys))
    head = ("threshold", "spam caught", "share", "at least", "ham lost", "share", "at most", "now set as")
    return Table("Thresholds, with 95% bounds", head, rows, "<>>>>>><")


def _suggested(results: Scored, configured: Thresholds) -> Table:
    rows = []
    for each in suggestions(results):
        value = each.value or getattr(configured, each.key)
        effect = (
            f"keep it {f'at {value}' if value else 'unset'}" if each.value is None else f"set it to {value}"
        )
        if value:
            effect += f", which catches {_share(results.caught(value), results.spam)} of the spam"
            verb = "flags" if each.key == "unsure" else "loses"
            effect += f" and {verb} {results.lost(value):,} of {results.ham:,} ham"
        rows.append((each.key, "none" if each.value is None else str(each.value), f"{effect}; {each.reason}"))
    return Table("Suggested thresholds", (), rows, "<<<")


def _mistakes(judged: Judged) -> Table:
    rows = []
    for label, spam in (("ham", False), ("spam", True)):
        wrong = [(c, s) for c, s in judged if c.counts and c.message.spam == spam != (s.probability > 0.5)]
        wrong.sort(key=lambda pair: -abs(pair[1].log_odds))
        rows += [
            (label, f"{s.probability:.6f}", printable(c.message.name, MAX_NAME_LENGTH), printable(c.subject))
            for c, s in wrong[:MISTAKES_SHOWN]
        ]
    head = ("label", "probability", "message", "subject")
    return Table("Worst mistakes, which are often wrong labels", head, rows, "<><<")


def _percent(share: float, decimals: int = 2) -> str:
    return "-" if isnan(share) else f"{share:.{decimals}%}"


def _share(count: int, total: int) -> str:
    return _percent(count / total) if total else "-"


def _ratio(value: float) -> str:
    return "-" if isnan(value) else "no mistakes" if isinf(value) else f"{value:.2f}"
