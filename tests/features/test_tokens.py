from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from bayesmilter.features.evidence import Evidence
from bayesmilter.features.tokens import CLASSES, hash_words, place_words
from bayesmilter.network.sender_domain import DomainCheck
from rigs.reading import evidence_of

MASK = 0xFFFFFFFF
SPACE, SOLITARY = CLASSES[ord(" ")], CLASSES[ord("发")]


def plain_words(text):
    words, previous = [], SPACE
    for character in text:
        kind = CLASSES[min(ord(character), len(CLASSES) - 1)]
        if kind != SPACE and (kind != previous or kind == SOLITARY):
            words.append("")
        if kind != SPACE:
            words[-1] += character
        previous = kind
    return words


def plain_hash(word):
    """Stored training sets depend on exactly this function."""
    value = sum(ord(character) * 0x9E3779B1**place for place, character in enumerate(word))
    value = value * 0x85EBCA6B & MASK
    return (value ^ value >> 15) * 0x85EBCA6B & MASK


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab1 \n.!é发票😀", max_size=30) | st.text(max_size=30))
def test_the_tokeniser_agrees_with_a_plain_loop(text):
    words = [plain_hash(word) for word in plain_words(text)]
    pairs = [(word, (word * 0xC2B2AE35 + after) & MASK) for word, after in pairwise(words)]
    starts, hashes = hash_words(text)
    assert hashes.tolist() == words
    assert place_words(starts, hashes, [(0, 0, 0)]).tolist() == [each & ~7 for pair in pairs for each in pair]


def test_evidence_survives_storage_and_a_refresh_keeps_what_delivery_found():
    live = evidence_of("From: a@example.net\n\nwords", results={"sender_domain": DomainCheck.FOREIGN})
    assert Evidence.from_bytes(live.to_bytes()) == live
    assert live.refreshed(evidence_of("From: a@example.net\n\nwords")) == live
