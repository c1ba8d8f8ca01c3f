"""The report's four pictures. They hold numbers only, never text from mail."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from bayesmilter.evaluation.learning_curve import LearningCurve, Plane
from bayesmilter.evaluation.measures import COSTS, Scored, lower_bound, threshold_for, upper_bound
from bayesmilter.model.likelihoods import log_odds_of

HAM, SPAM, INK, RULE = "#1f6fb2", "#d9531e", "#27313b", "#dde2e7"  # blue and orange suit colour-blind eyes
SHADES = LinearSegmentedColormap.from_list("shades", ["#dfecf7", "#ffffff", "#fbe5d8"])
COST_LINES: tuple[Literal["solid", "dashed", "dotted"], ...] = ("solid", "dashed", "dotted")
COST_COLOURS = (HAM, "#2a9d74", SPAM)
INCHES = (6.0, 4.4)
GRID_POINTS = 120
SHADED_LOG_ODDS = 9
BIN_EDGES = (0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999)
RELIABILITY_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)
RELIABILITY_MARGIN = 0.0001  # the axes end this far from 0 and 1
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")


def decision_boundary(plane: Plane) -> Figure:
    figure, axes = _canvas("Content score", "Envelope and header score")
    axes.grid(False)
    points = np.concatenate((plane.ham, plane.spam))
    margin = 0.05 * np.ptp(points, axis=0) + 0.5
    envelopes, contents = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, GRID_POINTS).T
    log_odds = plane.prior_log_odds + np.array(
        [[plane.stage2.log_ratio(y, x) for x in contents.tolist()] for y in envelopes.tolist()]
    )
    shades = np.linspace(-SHADED_LOG_ODDS, SHADED_LOG_ODDS, 10)
    axes.contourf(contents, envelopes, log_odds, shades, cmap=SHADES, extend="both")
    for label, colour, members in (("ham", HAM, plane.ham), ("spam", SPAM, plane.spam)):
        y, x = members.T
        axes.scatter(x, y, s=9, color=colour, alpha=0.6, linewidths=0, label=label, rasterized=True)
    for cost, style in zip(COSTS, COST_LINES, strict=True):
        threshold = threshold_for(cost)
        level = [log_odds_of(threshold)]
        axes.contour(contents, envelopes, log_odds, level, colors=INK, linestyles=style, linewidths=1.2)
        axes.add_line(Line2D([], [], color=INK, linestyle=style, linewidth=1.2, label=f"P = {threshold:g}"))
    _legend(axes, markerscale=2)
    return figure


def accuracy_by_size(curve: LearningCurve) -> Figure:
    figure, axes = _canvas("Messages learned", "Weighted accuracy")
    sizes = list(curve.results)
    for cost, colour in zip(COSTS, COST_COLOURS, strict=True):
        accuracy = [results.weighted_accuracy(cost) for results in curve.results.values()]
        axes.plot(sizes, accuracy, color=colour, marker="o", markersize=4, label=f"λ = {cost}", clip_on=False)
    axes.set_xscale("log")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_ylim(top=1)
    axes.yaxis.set_major_formatter(_PERCENT)
    _legend(axes)
    return figure


def roc_curve(results: Scored) -> Figure:
    figure, axes = _canvas("Ham lost", "Spam caught")
    lost, missed = results.roc()
    axes.step([1, *lost], [1, *(1 - missed)], where="pre", color=HAM, label="every threshold", clip_on=False)
    for cost, colour in zip(COSTS, (INK, *COST_COLOURS[1:]), strict=True):
        threshold = threshold_for(cost)
        point = results.lost(threshold) / results.ham, results.caught(threshold) / results.spam
        axes.plot(*point, "o", color=colour, label=f"P = {threshold:g}", clip_on=False)
    # Logarithmic, since all that matters is close to zero, but with zero itself on the axis.
    axes.set_xscale("symlog", linthresh=10.0 ** -max(1, np.floor(np.log10(results.ham))), linscale=0.5)
    axes.set_xlim(0, 1)
    axes.set_ylim(top=1)
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.yaxis.set_major_formatter(_PERCENT)
    _legend(axes)
    return figure


def reliability(results: Scored) -> Figure:
    figure, axes = _canvas("Probability given", "Share that was spam")
    limits = (RELIABILITY_MARGIN, 1 - RELIABILITY_MARGIN)
    axes.plot(limits, limits, color=INK, linestyle="dashed", linewidth=1, label="perfect")
    bins = np.digitize(results.probability, BIN_EDGES)
    rows = []
    for members in (bins == each for each in np.unique(bins)):
        spam, total = int(results.is_spam[members].sum()), int(members.sum())
        mean = results.probability[members].mean()
        rows.append((mean, spam / total, lower_bound(spam, total), upper_bound(spam, total)))
    given, found, low, high = np.clip(rows, *limits).T
    axes.vlines(given, low, high, color=HAM, alpha=0.35, linewidth=4, label="95% bounds", clip_on=False)
    axes.plot(given, found, "o", color=HAM, markersize=5, label="measured", clip_on=False)
    axes.set(xscale="logit", yscale="logit", xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(RELIABILITY_TICKS, [str(tick) for tick in RELIABILITY_TICKS])
        axis.set_minor_locator(NullLocator())
    _legend(axes)
    return figure


def _canvas(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(INCHES, layout="constrained")
    axes = figure.add_subplot(axisbelow=True)
    axes.set_xlabel(across, color=INK)
    axes.set_ylabel(up, color=INK)
    axes.grid(color=RULE, linewidth=0.6)
    axes.tick_params(which="both", length=0, pad=6, labelcolor=INK, labelsize=9)
    for spine in axes.spines.values():
        spine.set_color(RULE)
    return figure, axes


def _legend(axes: Axes, markerscale: float = 1) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.01),
        ncols=5,
        frameon=False,
        fontsize=9,
        labelcolor=INK,
        borderaxespad=0,
        columnspacing=1.4,
        markerscale=markerscale,
    )
