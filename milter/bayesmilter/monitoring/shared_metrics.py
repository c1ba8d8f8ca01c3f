"""Metrics in memory that the supervisor shares with its children, so they outlive any one process.

Each process writes only its own row, and a scrape adds the rows up. Declare metrics before the first fork.
An update needs no lock: CPython does not switch threads inside `row[cell] += 1`.
"""

import mmap
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from bayesmilter.config.settings import MAX_WORKERS

PREFIX = "bayesmilter_"
ROWS = MAX_WORKERS + 4  # the supervisor, the front and maintenance processes and the reserve have one each
ROW_CELLS = 512
MAX_TEXT_BYTES = 64

Series = tuple[str, dict[str, str], float]  # a suffix for the name, the labels and the value

DECLARED: list["Metric"] = []
_table = memoryview(mmap.mmap(-1, ROWS * ROW_CELLS * 8)).cast("d")
_row = _table[:ROW_CELLS]


def use_row(number: int) -> None:
    """Make this process write to a row that no living process has."""
    global _row
    _row = _table[number * ROW_CELLS : (number + 1) * ROW_CELLS]


def clear_gauges(number: int) -> None:
    """Forget the gauges of a process that has ended. Its counts stay."""
    for metric in DECLARED:
        if isinstance(metric, Gauge):
            for cell in metric.cells.values():
                _table[number * ROW_CELLS + cell] = 0.0


def _total(cell: int) -> float:
    return sum(_table[cell::ROW_CELLS])


class Metric:
    """Has at most one label, whose values are all declared, so nothing from mail can become one."""

    kind = "gauge"

    def __init__(self, name: str, description: str, label: str = "", values: Sequence[str] = ("",)) -> None:
        self.name = PREFIX + name
        self.description = description
        self.label = label
        first = sum(len(metric.cells) for metric in DECLARED)
        self.cells: dict[str, int] = {value: cell for cell, value in enumerate(values, first)}
        assert first + len(values) <= ROW_CELLS
        DECLARED.append(self)

    def samples(self) -> Iterator[Series]:
        for value, cell in self.cells.items():
            yield "", {self.label: value} if self.label else {}, _total(cell)


class Counter(Metric):
    kind = "counter"

    def add(self, value: str = "", amount: float = 1.0) -> None:
        _row[self.cells[value]] += amount


class Gauge(Metric):
    """Shows the sum over the living processes, so a fact about the whole service is set by one alone."""

    def set(self, amount: float, value: str = "") -> None:
        _row[self.cells[value]] = float(amount)


class Highest(Gauge):
    """Shows the highest value among the living processes."""

    def samples(self) -> Iterator[Series]:
        yield "", {}, max(_table[self.cells[""] :: ROW_CELLS])


class Age(Gauge):
    """Is set to a Unix time, and shows the seconds since. It shows 0 while it is 0."""

    def samples(self) -> Iterator[Series]:
        for suffix, labels, moment in super().samples():
            yield suffix, labels, time.time() - moment if moment else 0.0


class Text(Metric):
    """Shows a short text of ours as the label of a series that is always 1."""

    def __init__(self, name: str, description: str, label: str) -> None:
        super().__init__(name, description, label, ())
        self._text = mmap.mmap(-1, MAX_TEXT_BYTES)

    def set(self, text: str) -> None:
        self._text[:] = text.encode()[:MAX_TEXT_BYTES].ljust(MAX_TEXT_BYTES)

    def samples(self) -> Iterator[Series]:
        yield "", {self.label: self._text[:].rstrip(b" \0").decode()}, 1.0


class Histogram(Metric):
    kind = "histogram"

    def __init__(self, name: str, description: str, bounds: Sequence[float]) -> None:
        self._bounds = bounds
        self._buckets = [*(str(float(bound)) for bound in bounds), "+Inf"]
        super().__init__(name, description, "le", [*self._buckets, "sum"])
        self._first, self._sum = min(self.cells.values()), self.cells["sum"]

    def observe(self, amount: float) -> None:
        cell = self._first + bisect_left(self._bounds, amount)
        _row[cell] += 1.0
        _row[self._sum] += amount

    def samples(self) -> Iterator[Series]:
        counts = list(accumulate(_total(self.cells[bucket]) for bucket in self._buckets))
        for bucket, count in zip(self._buckets, counts, strict=True):
            yield "_bucket", {"le": bucket}, count
        yield "_count", {}, counts[-1]
        yield "_sum", {}, _total(self._sum)
