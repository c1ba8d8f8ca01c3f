"""Stage 1: from the weights of a message's features to a naive Bayes score for each node.

Words in one field are far from independent. So a field's sum is divided by the root of its feature
count, and all fields but the text level off, so that none decides alone.
"""

from collections.abc import Sequence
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
WEIGHT_UNIT = 1 / 32  # a stored weight is an int8 of these
IMAGINED_FEATURES = 10.0  # added to each count, so that a few words say little
MAX_DILUTION = 2.2  # unknown words raise the count by this factor at most, so nonsense can't drown the rest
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
CELLS = _FIRST_ATTRIBUTE_CELL + len(NODES)
_BLOCK_CELLS = np.zeros(1 << (32 - BLOCK_SHIFT), np.intp)
for _cell, _field in enumerate(FIELDS[1:], MARKS):
    _BLOCK_CELLS[_field.blocks] = _cell
_BLOCK_CELLS[ATTRIBUTES_BLOCK] = _FIRST_ATTRIBUTE_CELL
CELL_GROUPS = np.eye(len(FIELDS) + 1)[[0] * MARKS + list(range(1, len(FIELDS))) + [-1] * len(NODES)]

# A view is the cells that are scored together: the visible text, then each passage, then each other cell.
# Hidden text is only ever a passage, so it can speak for spam and never for ham.
_RUNS = [(0, TEXT_PARTS), (HIDDEN_MARK, MARKS)]
_RUNS += [(first, first + size) for size in range(1, TEXT_PARTS) for first in range(TEXT_PARTS - size + 1)]
_SPANS = np.array(_RUNS + [(cell, cell + 1) for cell in range(MARKS, CELLS)])
_VIEWS = ((np.arange(CELLS)[:, None] >= _SPANS[:, 0]) & (np.arange(CELLS)[:, None] < _SPANS[:, 1])) * 1.0
_FIELD_COLUMNS = [HEADERS if field is layout.HEADERS else NODES.index(field.node) for field in FIELDS[1:]]
_TO_COLUMNS = FIELD_CEILING * np.eye(COLUMNS)[_FIELD_COLUMNS + list(range(len(NODES)))]
_SCALES = np.array([FIELD_SCALES.get(field.name, 1) for field in FIELDS[1:]] + [ATTRIBUTE_SCALE] * len(NODES))
# The constant factors ride on the matrices, since each numpy call on one message costs as much as its work.
_SUM_VIEWS = _VIEWS * WEIGHT_UNIT * np.concatenate((np.ones(len(_RUNS)), _SCALES / FIELD_CEILING))
_KNOWN_VIEWS = _VIEWS * MAX_DILUTION


def cells_of(features: Features) -> NDArray[np.intp]:
    cells = _BLOCK_CELLS.take(features >> BLOCK_SHIFT)
    cells += features & (MARKS - 1)
    return cells


def column_scores(cells: NDArray[np.intp], weights: Weights, messages: int = 1) -> Floats:
    """A row of COLUMNS scores for each message. The n-th message's cells are raised by n * CELLS."""
    size = messages * CELLS
    scores = np.bincount(cells, weights, size).reshape(messages, CELLS).dot(_SUM_VIEWS)
    known = np.bincount(cells, weights.astype(np.bool_), size).reshape(messages, CELLS).dot(_KNOWN_VIEWS)
    counts = np.bincount(cells, None, size).reshape(messages, CELLS).dot(_VIEWS)
    scores /= np.sqrt(np.minimum(counts, known) + IMAGINED_FEATURES)
    columns: Floats = np.tanh(scores[:, len(_RUNS) :]).dot(_TO_COLUMNS)
    # Spam stays spam with harmless text around it, so a plainly spammy passage speaks for the whole.
    worst = np.maximum.reduce(scores[:, 1 : len(_RUNS)], 1)
    passage = np.minimum(worst - PASSAGE_PENALTY, PASSAGE_SLOPE * (worst - PASSAGE_ONSET))
    columns[:, KEYWORDS] += np.maximum(scores[:, 0], passage)
    return columns


def components(columns: Sequence[Column]) -> tuple[Column, Column]:
    """Stage 2's two inputs, (envelope and headers, content), from one message's columns or from many's."""
    content = columns[KEYWORDS]
    return sum(columns) - content, content
