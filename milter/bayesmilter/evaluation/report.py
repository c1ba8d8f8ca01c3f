"""The report: one HTML page that loads nothing and runs nothing. All of its text is escaped."""

from base64 import b64encode
from html import escape
from importlib.resources import files
from io import BytesIO
from string import Template

from matplotlib.figure import Figure

from bayesmilter.evaluation import figures
from bayesmilter.evaluation.learning_curve import LearningCurve
from bayesmilter.evaluation.summary import Summary, Table

SCATTER_DPI = 200


def report_page(summary: Summary, curve: LearningCurve | None) -> str:
    pictures = _pictures(summary, curve)
    template = Template((files(__package__) / "report.html").read_text("utf-8"))
    return template.substitute(
        opening=escape(summary.opening),
        notes="".join(f'<p class="note">{escape(note)}</p>' for note in summary.notes),
        measures="".join(
            f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>"
            for name, value in summary.measures.rows
        ),
        pictures="".join(pictures) or '<p class="note">The pictures need more mail of both classes.</p>',
        thresholds=_table(summary.thresholds),
        suggested=_table(summary.suggested),
        costs=_table(summary.costs),
        mistakes=_table(summary.mistakes),
    )


def _pictures(summary: Summary, curve: LearningCurve | None) -> list[str]:
    pictures = []
    if curve:
        held_out = len(curve.plane.ham) + len(curve.plane.spam)
        pictures += [
            _picture(
                "Decision boundary",
                figures.decision_boundary(curve.plane),
                f"A model of {max(curve.results):,} messages places {held_out:,} that it has not seen. "
                "Along each line it gives the same probability of spam.",
            ),
            _picture(
                "Weighted accuracy against training size",
                figures.accuracy_by_size(curve),
                f"Models of more and more mail, tried on the same {held_out:,} messages. "
                "Where the curves still rise, more training will help.",
            ),
        ]
    if summary.scored.ham and summary.scored.spam:
        pictures += [
            _picture(
                "ROC curve",
                figures.roc_curve(summary.scored),
                "What each threshold catches, and what it costs. The top left corner is perfect.",
            ),
            _picture(
                "Reliability",
                figures.reliability(summary.scored),
                "Messages grouped by their probability. Below the diagonal, the probability was too high.",
            ),
        ]
    return pictures


def _picture(title: str, figure: Figure, caption: str) -> str:
    svg = BytesIO()
    figure.savefig(svg, format="svg", dpi=SCATTER_DPI, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
    return (
        f'<figure><h2>{title}</h2><img alt="{title}" src="{source}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    classes = ["number" if side == ">" else "text" for side in table.sides]
    lines = [("th", table.head)] * bool(table.head) + [("td", row) for row in table.rows]
    rows = "\n".join(
        "<tr>"
        + "".join(f'<{tag} class="{c}">{escape(cell)}</{tag}>' for c, cell in zip(classes, line, strict=True))
        + "</tr>"
        for tag, line in lines
    )
    return f"<section><h2>{escape(table.title)}</h2><table>\n{rows}\n</table></section>"
