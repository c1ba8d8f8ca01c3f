"""Readable names for the features of a message that is at hand."""

import numpy as np

from bayesmilter.features.collector import BOUNDARY, FeatureCollector, step_amount
from bayesmilter.features.layout import ATTRIBUTES, BLOCK_SHIFT, FIELDS, MARKS, NODES, Attribute, Likelihood

_FIELD_OF_BLOCK = {block: field for field in FIELDS for block in range(field.blocks.start, field.blocks.stop)}


def feature_labels(collector: FeatureCollector) -> dict[int, tuple[str, str]]:
    """Each feature's node and its text, which comes from the mail and is not yet safe to print."""
    labels = {}
    for feature, text in (_word_texts(collector) | collector.names).items():
        field = _FIELD_OF_BLOCK[feature >> BLOCK_SHIFT]
        labels[feature] = field.node, f"{field.name}: {text}"
    for attribute in ATTRIBUTES:
        for feature in set(attribute.features).intersection(collector.exact):
            labels[feature] = (
                NODES[feature % MARKS],
                _attribute_text(attribute, attribute.features.index(feature)),
            )
    return labels


def _word_texts(collector: FeatureCollector) -> dict[int, str]:
    text = collector.text()
    starts, features = collector.word_features()
    edges = np.append(starts, [len(text)] * 2).tolist()
    return {
        feature: " ".join(text[edges[place] : edges[place + length]].replace(BOUNDARY.strip(), " ").split())
        for length in (2, 1)
        for place, feature in enumerate(features[length - 1 :: 2].tolist())
    }


def _attribute_text(attribute: Attribute, value: int) -> str:
    if attribute.kind is Likelihood.FLAG:
        return f"{attribute.name}: {'yes' if value else 'no'}"
    if attribute.kind is Likelihood.NUMBER:
        return f"{attribute.name}: about {step_amount(value):.0f}"
    return f"{attribute.name}: {value}"
