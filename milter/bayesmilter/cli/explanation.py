"""Why a message got its score: the parts that add up to it, and its strongest features."""

from msgspec import Struct, to_builtins

from bayesmilter.features.extract import read_nodes
from bayesmilter.features.keywords import wording_of
from bayesmilter.features.labels import feature_labels
from bayesmilter.features.layout import NODES
from bayesmilter.features.links import site_of
from bayesmilter.features.sender import name_of
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.model.model import Model
from bayesmilter.model.reasons import in_words
from bayesmilter.model.stage1 import WEIGHT_UNIT
from bayesmilter.model.subject import look_up
from bayesmilter.network.checks import shown_results
from bayesmilter.scoring import Judgement
from bayesmilter.text import printable

SHOWN_FEATURES = 10  # towards each class
MAX_TEXT_LENGTH = 80


class Feature(Struct, frozen=True):
    node: str
    text: str
    log_ratio: float


class Read(Struct, frozen=True, rename={"author": "from"}):
    """What was read of the message."""

    author: str
    name: str
    subject: str
    text: str
    hidden: str
    links: list[str]
    attachments: list[str]

    def lines(self) -> list[str]:
        fields = to_builtins(self).items()
        shown = {
            name: ", ".join(value) if isinstance(value, list) else " ".join(value.split())
            for name, value in fields
        }
        return [
            "  what was read:",
            *(f"    {name + ':':13}{printable(text)}" for name, text in shown.items() if text),
        ]


class Explanation(Struct, frozen=True):
    """`prior`, `nodes` and `stage2` are log odds, and add up to the score's. Above 0 speaks for spam."""

    prior: float
    nodes: dict[str, float]
    stage2: float
    features: list[Feature]
    read: Read | None = None
    findings: dict[str, str | bool] = {}
    why: str = ""

    def lines(self) -> list[str]:
        parts = {"prior": self.prior, **self.nodes, "stage 2": self.stage2}
        parts["log odds"] = sum(parts.values())
        lines = [f"  {name:<16}{value:+8.2f}" for name, value in parts.items()]
        if self.why:
            lines.append(f"  why: {self.why}")
        if self.findings:
            lines.append(
                "  findings: " + ", ".join(f"{name}={value}".lower() for name, value in self.findings.items())
            )
        if self.features:
            lines.append("  strongest features:")
        lines += [f"    {each.log_ratio:+.2f}  {each.text}" for each in self.features]
        return lines + (self.read.lines() if self.read else [])


def explain(message: Message, site: Site, model: Model, judgement: Judgement) -> Explanation:
    score = judgement.score
    nodes, findings = dict(zip(NODES, score.nodes, strict=True)), shown_results(judgement.results)
    collector = read_nodes(message, site)
    labels = feature_labels(collector)
    features = collector.features()
    weights = (look_up(model.weights, features) * WEIGHT_UNIT).tolist()
    ranked = sorted(zip(weights, features.tolist(), strict=True), reverse=True)
    strongest = [pair for pair in ranked[:SHOWN_FEATURES] if pair[0] > 0]
    strongest += [pair for pair in ranked[-SHOWN_FEATURES:] if pair[0] < 0]
    return Explanation(
        score.prior_log_odds,
        nodes,
        score.adjustment,
        [Feature(labels[f][0], printable(labels[f][1], MAX_TEXT_LENGTH), weight) for weight, f in strongest],
        _read(message),
        {name: shown for name, shown in findings.items() if name in judgement.results},
        in_words(judgement.decision.reason, findings, nodes),
    )


def _read(message: Message) -> Read:
    content, wording = message.content, wording_of(message)
    links = list(dict.fromkeys(site_of(link.host) for link in content.links))
    return Read(
        message.author,
        name_of(message)[0],
        wording.subject,
        wording.text,
        wording.hidden,
        links,
        content.attachments,
    )
