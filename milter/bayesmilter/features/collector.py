"""Collects what the nodes read from a message, and hashes it all at once."""

from math import log2
from zlib import crc32

import numpy as np

from bayesmilter.features.evidence import Features
from bayesmilter.features.layout import ATTRIBUTE_VALUES, MARKS, TEXT, Attribute, Field
from bayesmilter.features.tokens import Hashes, Place, drop_repeats, hash_words, place_words

MAX_CHARACTERS = 1 << 14
_STEPS_PER_DOUBLING = 3
BOUNDARY = " \u00b6 "  # a word of its own, so that no pair joins two fields


def number_step(amount: float) -> int:
    """Numbers are kept on a log scale, where counts and delays are nearer to Gaussian."""
    return min(round(_STEPS_PER_DOUBLING * log2(1 + amount)), ATTRIBUTE_VALUES - 1)


def step_amount(step: int) -> float:
    return 2 ** (step / _STEPS_PER_DOUBLING) - 1


def name_feature(field: Field, name: str) -> int:
    return field.start | crc32(name.encode(errors="replace")) >> field.hash_shift & -MARKS


class FeatureCollector:
    """Words are split and paired. A name is one feature, and so is the value of an attribute."""

    __slots__ = ("_length", "_pieces", "_places", "exact", "names")

    def __init__(self) -> None:
        self._pieces = [""]
        self._length = len(BOUNDARY)
        self._places: list[Place] = [(0, TEXT.hash_shift, TEXT.start)]
        self.exact: list[int] = []
        self.names: dict[int, str] = {}

    def words(self, field: Field, text: str, marks: range = range(1)) -> None:
        """The text is shared equally among the marks."""
        if not text:
            return
        start, shift = field.start, field.hash_shift
        for part, mark in enumerate(marks):
            # The boundary before the text goes with it, since it makes a pair with the first word.
            offset = self._length + (len(text) * part // len(marks) if part else -len(BOUNDARY))
            self._places.append((offset, shift, start | mark))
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

    def word_features(self) -> tuple[Hashes, Features]:
        """Where each word of `text()` starts, and what `place_words` makes of them."""
        starts, hashes = hash_words(self.text())
        return starts, place_words(starts, hashes, self._places)

    def features(self) -> Features:
        """Each feature once. A repeated word keeps the mark of its first place."""
        exact = np.array([*self.exact, *self.names], np.uint32)
        features: Features = np.concatenate((self.word_features()[1], exact))
        features.sort()
        return features[: drop_repeats(features)].copy()
