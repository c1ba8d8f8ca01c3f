"""Text to the hashes of its words and adjacent word pairs. It is compiled, with the types in tokens.pxd.

A word is a run of letters and digits, a run of punctuation, or one CJK character or emoji.
Training sets hold these hashes, so the function must never change.
"""

import numpy as np
from numpy.typing import NDArray

from bayesmilter.features.layout import MARK_BITS

_SPACE, _LETTER, _PUNCTUATION, _SOLITARY = 0, 1, 2, 3
_BASE, _MIX, _PAIR = 0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35
_32_BITS = 0xFFFFFFFF

Hashes = NDArray[np.uint32]
# From an offset in the text on: how far a hash is shifted down, and the bits that it is joined to.
Place = tuple[int, int, int]


def _character_classes() -> bytes:
    """The last entry stands for every character past it."""
    classes = np.full(1 << 16, _LETTER, np.uint8)
    for kind, first, last in (
        (_PUNCTUATION, 0x21, 0xBF), (_LETTER, 0x30, 0x39), (_LETTER, 0x41, 0x5A), (_LETTER, 0x61, 0x7A),
        (_SPACE, 0, 0x20), (_SPACE, 0x7F, 0xA0), (_SPACE, 0x2000, 0x200F), (_PUNCTUATION, 0x2010, 0x25FF),
        (_SOLITARY, 0x2600, 0x27BF), (_SOLITARY, 0x2E80, 0x9FFF), (_SPACE, 0x3000, 0x3000),
        (_SOLITARY, 0xAC00, 0xD7FF), (_SOLITARY, 0xF900, 0xFFFF),
        (_SOLITARY, 0x0E00, 0x0EFF),  # Thai and Lao have no spaces either
    ):  # fmt: skip
        classes[first : last + 1] = kind
    return classes.tobytes()


CLASSES = _character_classes()


def hash_words(text: str) -> tuple[Hashes, Hashes]:
    """Where each word starts, and its hash."""
    codes = memoryview(f"{text} ".encode("utf-32-le", "replace")).cast("I")
    found = np.empty((2, len(codes)), np.uint32)
    starts, hashes, classes = found[0], found[1], CLASSES
    count = polynomial = power = 0
    previous = _SPACE
    for offset in range(len(codes)):
        kind = classes[min(codes[offset], len(classes) - 1)]
        if kind != previous or kind == _SOLITARY:
            if previous != _SPACE:
                mixed = polynomial * _MIX & _32_BITS
                hashes[count] = (mixed ^ mixed >> 15) * _MIX & _32_BITS
                count += 1
            starts[count], polynomial, power, previous = offset, 0, 1, kind
        polynomial = polynomial + codes[offset] * power & _32_BITS
        power = power * _BASE & _32_BITS
    return found[0, :count], found[1, :count]


def place_words(starts: Hashes, hashes: Hashes, places: list[Place]) -> Hashes:
    """Two features for each word but the last: the word, and it with the next. `places` are in order."""
    result = np.empty(2 * max(len(hashes) - 1, 0), np.uint32)
    features, words, mark_bits = result, hashes.data, MARK_BITS
    end = len(words) - 1
    for offset, shift, bits in reversed(places):
        while end > 0 and starts[end - 1] >= offset:
            end -= 1
            pair = words[end] * _PAIR + words[end + 1] & _32_BITS
            features[2 * end] = words[end] >> shift >> mark_bits << mark_bits | bits
            features[2 * end + 1] = pair >> shift >> mark_bits << mark_bits | bits
    return result


def drop_repeats(features: Hashes) -> int:
    """Keep, in place, the first of sorted features that differ only in their marks. Returns the count."""
    count, mark_bits = 0, MARK_BITS
    for place in range(len(features)):
        if not count or features[place] >> mark_bits != features[count - 1] >> mark_bits:
            features[count] = features[place]
            count += 1
    return count
