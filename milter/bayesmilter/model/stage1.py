"""Stage 1: from the weights of a message's features to a naive Bayes score for each node.

Words in one field are far from independent. So a field's sum is divided by the root of its feature
count, and all fields but the text level off, so that none decides alone.

It is compiled, with the types in stage1.pxd.
"""

from collections.abc import Sequence
from math import tanh
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bayesmilter.features import layout
from bayesmilter.features.evidence import Features
from bayesmilter.features.layout import (
    ATTRIBUTES_BLOCK,
    BLOCK_SHIFT,
    FIELDS,
    HIDDEN_MARK,
    MARKS,
    NODES,
    TEXT_PARTS,
)
from bayesmilter.model.likelihoods import Floats

SLOT_SHIFT = 9
SLOTS = 1 << (32 - SLOT_SHIFT)
WEIGHT_UNIT = _UNIT = 1 / 32  # a stored weight is an int8 of these
_IMAGINED_FEATURES = 10.0  # added to each count, so that a few words say little
_MAX_DILUTION = 2.2  # unknown words raise the count by this factor at most, so nonsense can't drown the rest
FIELD_CEILING = 4.0
# These fields repeat each other, or say more of the sender's software than of the sender.
FIELD_SCALES = {"link": 0.7, "route": 0.7, "sender's network": 0.7, "header": 0.5, "markup": 0.4}
ATTRIBUTE_SCALE = 0.6
PASSAGE_PENALTY = 2.0
PASSAGE_ONSET = 1.8
PASSAGE_SLOPE = 4.0

# The columns of a score are the nodes, but with the keywords' header field apart, at the end.
KEYWORDS = NODES.index("keywords")
HEADERS = len(NODES)
COLUMNS = len(NODES) + 1

Weights = NDArray[np.int8]
Column = TypeVar("Column", float, Floats)

# A cell is a field with a mark: one for each part of the text, each other field, and each node's attributes.
_FIRST_ATTRIBUTE_CELL = MARKS + len(FIELDS) - 1
_CELLS = _FIRST_ATTRIBUTE_CELL + len(NODES)
_BLOCK_CELLS = bytearray(1 << (32 - BLOCK_SHIFT))
for _cell, _field in enumerate(FIELDS[1:], MARKS):
    _BLOCK_CELLS[_field.blocks] = [_cell] * (_field.blocks.stop - _field.blocks.start)
_BLOCK_CELLS[ATTRIBUTES_BLOCK] = _FIRST_ATTRIBUTE_CELL
# The column and the scale of each cell after the text's.
_LEVELLED = [
    (HEADERS if field is layout.HEADERS else NODES.index(field.node), FIELD_SCALES.get(field.name, 1))
    for field in FIELDS[1:]
] + [(node, ATTRIBUTE_SCALE) for node in range(len(NODES))]
_SUM, _KNOWN, _COUNT = range(3)


def column_scores(features: Features, weights: Weights, lengths: Sequence[int]) -> Floats:
    """A row of COLUMNS scores for each message. Their features, and the weights of those, are end to end."""
    result = np.zeros((len(lengths), COLUMNS))
    columns, tallies = result, np.empty((_CELLS, 3), np.int32)
    block_cells, block_shift, mark_mask, end = _BLOCK_CELLS, BLOCK_SHIFT, MARKS - 1, 0
    for row, length in enumerate(lengths):
        tallies[:, :] = 0
        start, end = end, end + length
        for place in range(start, end):
            cell = block_cells[features[place] >> block_shift] + (features[place] & mark_mask)
            tallies[cell, _SUM] += weights[place]
            tallies[cell, _KNOWN] += weights[place] != 0
            tallies[cell, _COUNT] += 1
        columns[row, KEYWORDS] = _text_score(tallies)
        for cell, (column, scale) in enumerate(_LEVELLED, MARKS):
            if tallies[cell, _SUM]:
                score = scale * _score(tallies, cell, cell + 1)
                columns[row, column] += FIELD_CEILING * tanh(score / FIELD_CEILING)
    return result


def _text_score(tallies: NDArray[np.int32]) -> float:
    """Spam stays spam with harmless text around it, so a plainly spammy passage speaks for the whole.

    Hidden text is only ever a passage, so it can speak for spam and never for ham.
    """
    parts, worst = TEXT_PARTS, _score(tallies, HIDDEN_MARK, MARKS)
    for size in range(1, parts):
        for first in range(parts - size + 1):
            worst = max(worst, _score(tallies, first, first + size))
    passage = min(worst - PASSAGE_PENALTY, PASSAGE_SLOPE * (worst - PASSAGE_ONSET))
    return max(_score(tallies, 0, parts), passage)


def _score(tallies: NDArray[np.int32], first: int, end: int) -> float:
    """Of these cells together."""
    total = known = count = 0.0
    for cell in range(first, end):
        total += tallies[cell, _SUM]
        known += tallies[cell, _KNOWN]
        count += tallies[cell, _COUNT]
    return float(_UNIT * total / (min(count, _MAX_DILUTION * known) + _IMAGINED_FEATURES) ** 0.5)


def components(columns: Sequence[Column]) -> tuple[Column, Column]:
    """Stage 2's two inputs, (envelope and headers, content), from one message's columns or from many's."""
    content = columns[KEYWORDS]
    return sum(columns) - content, content
