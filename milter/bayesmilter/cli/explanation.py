"""Why a message got its score: the parts that add up to it, and its strongest features."""

from msgspec import Struct

from bayesmilter.features.extract import read_nodes
from bayesmilter.features.labels import feature_labels
from bayesmilter.features.layout import NODES
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.model.model import Model, Score
from bayesmilter.model.stage1 import SLOT_SHIFT, WEIGHT_UNIT
from bayesmilter.text import printable

SHOWN_FEATURES = 10  # towards each class
MAX_TEXT_LENGTH = 80


class Feature(Struct, frozen=True):
    node: str
    text: str
    log_ratio: float


class Explanation(Struct, frozen=True):
    """`prior`, `nodes` and `stage2` are log odds, and add up to the score's. Above 0 speaks for spam."""

    prior: float
    nodes: dict[str, float]
    stage2: float
    features: list[Feature]

    def lines(self) -> list[str]:
        parts = {"prior": self.prior, **self.nodes, "stage 2": self.stage2}
        parts["log odds"] = sum(parts.values())
        lines = [f"  {name:<16}{value:+8.2f}" for name, value in parts.items()]
        if self.features:
            lines.append("  strongest features:")
        return lines + [f"    {each.log_ratio:+.2f}  {each.text}" for each in self.features]


def explain(message: Message, site: Site, model: Model, score: Score) -> Explanation:
    reading = read_nodes(message, site)
    labels = feature_labels(reading)
    features = reading.features()
    weights = (model.weights.take(features >> SLOT_SHIFT) * WEIGHT_UNIT).tolist()
    ranked = sorted(zip(weights, features.tolist(), strict=True), reverse=True)
    strongest = [pair for pair in ranked[:SHOWN_FEATURES] if pair[0] > 0]
    strongest += [pair for pair in ranked[-SHOWN_FEATURES:] if pair[0] < 0]
    return Explanation(
        score.prior_log_odds,
        dict(zip(NODES, score.nodes, strict=True)),
        score.adjustment,
        [Feature(labels[f][0], printable(labels[f][1], MAX_TEXT_LENGTH), weight) for weight, f in strongest],
    )
