"""Readable names for the features of a message that is at hand."""

import numpy as np

from bayesmilter.features.layout import BLOCK_SHIFT, FACTS, FIELDS, MARKS, NODES, Fact, Kind
from bayesmilter.features.reading import BOUNDARY, Reading, step_amount

_FIELD_OF_BLOCK = {block: field for field in FIELDS for block in range(field.blocks.start, field.blocks.stop)}


def feature_labels(reading: Reading) -> dict[int, tuple[str, str]]:
    """Each feature's node and its text, which comes from the mail and is not yet safe to print."""
    labels = {}
    for feature, text in (_word_texts(reading) | reading.names).items():
        field = _FIELD_OF_BLOCK[feature >> BLOCK_SHIFT]
        labels[feature] = field.node, f"{field.name}: {text}"
    for fact in FACTS:
        for feature in set(fact.features).intersection(reading.exact):
            labels[feature] = NODES[feature % MARKS], _fact_text(fact, fact.features.index(feature))
    return labels


def _word_texts(reading: Reading) -> dict[int, str]:
    text = reading.text()
    starts, features = reading.word_features()
    edges = np.append(starts, [len(text)] * 2).tolist()
    return {
        feature: " ".join(text[edges[place] : edges[place + length]].replace(BOUNDARY.strip(), " ").split())
        for length in (2, 1)
        for place, feature in enumerate(features[length - 1].tolist())
    }


def _fact_text(fact: Fact, value: int) -> str:
    if fact.kind is Kind.FLAG:
        return f"{fact.name}: {'yes' if value else 'no'}"
    if fact.kind is Kind.NUMBER:
        return f"{fact.name}: about {step_amount(value):.0f}"
    return f"{fact.name}: {value}"
