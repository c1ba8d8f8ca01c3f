"""Collects what the nodes read from a message, and hashes it all at once."""

from math import log2
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bayesmilter.features.evidence import Features
from bayesmilter.features.layout import ATTRIBUTE_VALUES, MARK_BITS, MARKS, TEXT, Attribute, Field
from bayesmilter.features.tokens import MAX_CHARACTERS, hash_words

_STEPS_PER_DOUBLING = 3
BOUNDARY = " \u00b6 "  # a word of its own, so that no pair joins two fields
_NO_MARK = np.uint32((1 << 32) - MARKS)


def number_step(amount: float) -> int:
    """Numbers are kept on a log scale, where counts and delays are nearer to Gaussian."""
    return min(round(_STEPS_PER_DOUBLING * log2(1 + amount)), ATTRIBUTE_VALUES - 1)


def step_amount(step: int) -> float:
    return 2 ** (step / _STEPS_PER_DOUBLING) - 1


def name_feature(field: Field, name: str) -> int:
    return field.start | crc32(name.encode(errors="replace")) >> field.hash_shift & -MARKS


class FeatureCollector:
    """Words are split and paired. A name is one feature, and so is the value of an attribute."""

    __slots__ = ("_length", "_offsets", "_pieces", "_places", "exact", "names")

    def __init__(self) -> None:
        self._pieces = [""]
        self._length = len(BOUNDARY)
        self._offsets = [0]
        self._places = [(TEXT.hash_shift, TEXT.start)]
        self.exact: list[int] = []
        self.names: dict[int, str] = {}

    def words(self, field: Field, text: str, marks: range = range(1)) -> None:
        """The text is shared equally among the marks."""
        if not text:
            return
        start, shift = field.start, field.hash_shift
        for part, mark in enumerate(marks):
            # The boundary before the text goes with it, since it makes a pair with the first word.
            self._offsets.append(self._length + (len(text) * part // len(marks) if part else -len(BOUNDARY)))
            self._places.append((shift, start | mark))
        self._pieces.append(text)
        self._length += len(text) + len(BOUNDARY)

    def name(self, field: Field, *names: str) -> None:
        for name in names:
            self.names[name_feature(field, name)] = name

    def attribute(self, attribute: Attribute, value: int) -> None:
        self.exact.append(attribute.features[value])

    def number(self, attribute: Attribute, amount: float) -> None:
        self.exact.append(attribute.features[number_step(amount)])

    def text(self) -> str:
        return BOUNDARY.join([*self._pieces, ""])[:MAX_CHARACTERS] or BOUNDARY

    def word_features(self) -> tuple[NDArray[np.intp], Features]:
        """As `hash_words` on `text()`, with each hash moved into its field."""
        starts, hashes = hash_words(self.text())
        edges = starts.searchsorted([*self._offsets, MAX_CHARACTERS])
        places = np.array(self._places, np.uint32).T.repeat(edges[1:] - edges[:-1], axis=1)
        hashes >>= places[0]
        hashes &= _NO_MARK
        hashes |= places[1]
        return starts, hashes

    def features(self) -> Features:
        """Each feature once. A repeated word keeps the mark of its first place."""
        words = self.word_features()[1][:, :-1]
        exact = np.array([*self.exact, *self.names], np.uint32)
        features: Features = np.concatenate((words[0], words[1], exact))
        features.sort()
        unmarked = features >> MARK_BITS
        is_first = np.empty(len(features), np.bool_)
        is_first[0] = True
        np.not_equal(unmarked[1:], unmarked[:-1], out=is_first[1:])
        return features[is_first]
