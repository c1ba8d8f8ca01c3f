"""Text to the hashes of its words and adjacent word pairs, with no Python loop over words.

A word is a run of letters and digits, a run of punctuation, or one CJK character or emoji.
Training sets hold these hashes, so the function must never change.
"""

import numpy as np
from numpy.typing import NDArray

MAX_CHARACTERS = 1 << 14
SPACE, LETTER, PUNCTUATION, SOLITARY = 0, 1, 2, 4
_BASE = 0x9E3779B1
_MIX = np.uint32(0x85EBCA6B)
_PAIR = np.uint32(0xC2B2AE35)


def _character_classes() -> NDArray[np.uint8]:
    """The last entry stands for every character past it."""
    classes = np.full(1 << 16, LETTER, np.uint8)
    for kind, first, last in (
        (PUNCTUATION, 0x21, 0xBF), (LETTER, 0x30, 0x39), (LETTER, 0x41, 0x5A), (LETTER, 0x61, 0x7A),
        (SPACE, 0, 0x20), (SPACE, 0x7F, 0xA0), (SPACE, 0x2000, 0x200F), (PUNCTUATION, 0x2010, 0x25FF),
        (SOLITARY, 0x2600, 0x27BF), (SOLITARY, 0x2E80, 0x9FFF), (SPACE, 0x3000, 0x3000),
        (SOLITARY, 0xAC00, 0xD7FF), (SOLITARY, 0xF900, 0xFFFF),
        (SOLITARY, 0x0E00, 0x0EFF),  # Thai and Lao have no spaces either
    ):  # fmt: skip
        classes[first : last + 1] = kind
    return classes


def _powers(base: int) -> NDArray[np.uint32]:
    return np.cumprod(np.full(MAX_CHARACTERS, base, np.uint32), dtype=np.uint32)


CLASSES = _character_classes()
_POWERS = _powers(_BASE)
_INVERSE_POWERS = _powers(pow(_BASE, -1, 1 << 32))


def hash_words(text: str) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Return where each word starts, and two rows of hashes: each word, and it with the next.

    The text must begin with a space, hold a word and be at most MAX_CHARACTERS long.
    """
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    classes = CLASSES.take(codes, mode="clip")
    current = classes[1:]
    continued = current & classes[:-1] & (LETTER | PUNCTUATION)
    starts = (current > continued).nonzero()[0]

    # A polynomial over the whole text, summed by word, then shifted back to each word's start.
    terms = codes[1:] * _POWERS[: len(current)]
    terms *= current != SPACE
    hashes = np.empty((2, len(starts)), np.uint32)
    words, pairs = hashes[0], hashes[1]
    np.add.reduceat(terms, starts, out=words)
    words *= _INVERSE_POWERS.take(starts)
    words *= _MIX
    words ^= words >> 15
    words *= _MIX
    np.multiply(words, _PAIR, out=pairs)
    pairs[:-1] += words[1:]
    return starts + 1, hashes
