"""A subject's words are few, so their own counts are thin. They borrow from the same words in any text."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bayesmilter.features.evidence import Features
from bayesmilter.features.layout import SUBJECT, TEXT
from bayesmilter.model.stage1 import SLOT_SHIFT, Weights

OWN_SHARE, TEXT_SHARE = np.float32(0.55), np.float32(0.4)

_SPAN = 1 << 32 - SUBJECT.hash_shift
# Both fields hold the top bits of the same hash, and the subject has enough of them to name the text's slot.
_TO_TEXT_SLOT = SLOT_SHIFT + TEXT.hash_shift - SUBJECT.hash_shift


def look_up(table: Weights, features: Features) -> Weights:
    """The weight of each feature."""
    weights = table.take(features >> SLOT_SHIFT)
    blend_subject(features, weights, table.take)
    return weights


def blend_subject(
    features: Features, weights: Weights, in_text: Callable[[NDArray[np.integer]], Weights]
) -> None:
    """Change the subject's `weights` in place. `in_text` gives those of some slots of the text."""
    hashes = features - np.uint32(SUBJECT.start)
    places = (hashes < _SPAN).nonzero()[0]
    borrowed = TEXT_SHARE * in_text(hashes[places] >> _TO_TEXT_SLOT)
    weights[places] = np.add(OWN_SHARE * weights[places], borrowed)
