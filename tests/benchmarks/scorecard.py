"""What the benchmark commands share: the choice of sections, and the Markdown table of their figures."""

import argparse
import operator
import sys
import time
from typing import NamedTuple

COMPARISONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


class Target(NamedTuple):
    comparison: str
    limit: float


def at_most(limit):
    return Target("at most", limit)


def at_least(limit):
    return Target("at least", limit)


def under(limit):
    return Target("under", limit)


def row(measure, value, form, target=None, detail=""):
    """`form` formats both the value and the target's limit."""
    if target is None:
        return measure, form.format(value), "", "", detail
    met = COMPARISONS[target.comparison](value, target.limit)
    wanted = f"{target.comparison} {form.format(target.limit)}"
    return measure, form.format(value), wanted, "yes" if met else "**no**", detail


def ratio_row(measure, ours, theirs, unit, target=None):
    detail = f"{ours:,.4g} against {theirs:,.4g} {unit}"
    return row(measure, ours / theirs, "{:.2f}", target, detail)


def parser_for(description, sections):
    """`sections` are functions that yield rows. The first line of a docstring is its help."""
    listing = "".join(f"\n  {name:12}{run.__doc__.splitlines()[0]}" for name, run in sections.items())
    parser = argparse.ArgumentParser(
        description=description, epilog=f"sections:{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections), metavar="SECTION")
    return parser


def print_table(sections, names, *context):
    """Each row is printed once it is known. Timings go to standard error, when the table is whole."""
    print("| Measure | Result | Target | Met | Beside it |\n|---|--:|---|---|---|", flush=True)
    timings = []
    for name in names:
        began = time.monotonic()
        for cells in sections[name](*context):
            print("|", " | ".join(cells), "|", flush=True)
        timings.append(f"{name} {time.monotonic() - began:.0f} s")
    print("\nTook:", ", ".join(timings), file=sys.stderr)
