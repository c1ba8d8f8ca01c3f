"""The kind of a message, by its language and form."""

from functools import cache

import numpy as np

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector, number_step
from bayesmilter.features.evidence import Features

# Each language's commonest words, as far as they are its own. Each CJK character is a word.
_LANGUAGES = {
    "English": "the and you your this that with for have are",
    "German": "und der die das sie nicht mit ist für wir",
    "French": "les des et vous votre pour est une dans nous",
    "Spanish": "el los las del y su usted más pero sus",
    "Portuguese": "não você uma em seu sua os com ao são",
    "Italian": "il di che per non della sono gli tuo è",
    "Dutch": "het een van voor niet uw zijn ons wij naar",
    "Polish": "się nie jest że dla przez od jak czy oraz",
    "Turkish": "ve bir için bu ile daha olarak size çok veya",
    "Russian": "и в на не что для по вы это как",
    "Arabic": "في من على إلى أن هذا مع عن در به",
    "Chinese": "的 是 我 们 您 在 有 这 请 和",
    "Japanese": "の に は を が ま す で し た",
    "Korean": "이 다 는 을 에 하 니 의 를 가",
}
_NAMES = ["Other", *_LANGUAGES]
_FEWEST_WORDS = 1.5
_BULK_LINKS = layout.LINK_COUNT.features[number_step(5) :]
_FORM_PROBES = 3 + len(_BULK_LINKS)


def kind_of(features: Features) -> str:
    """Such as "French bulk". It is read from the features, so stored samples have one too."""
    probes = _probes()
    found = features.take(features.searchsorted(probes), mode="clip") >> layout.MARK_BITS
    is_there = found == probes >> layout.MARK_BITS
    is_bounce, html, hidden, *many_links = is_there[:_FORM_PROBES].tolist()
    if is_bounce:
        return "bounce"
    counts = [_FEWEST_WORDS, *is_there[_FORM_PROBES:].reshape(len(_LANGUAGES), -1).sum(axis=1).tolist()]
    form = "plain" if not (html or hidden) else "bulk" if any(many_links) else "html"
    return f"{_NAMES[counts.index(max(counts))]} {form}"


@cache
def _probes() -> Features:
    forms = [*layout.HIDDEN_TEXT.features, *_BULK_LINKS]
    words = [_word(word) for each in _LANGUAGES.values() for word in each.split()]
    return np.array([layout.NULL_SENDER.features[1], *forms, *words], np.uint32)


def _word(word: str) -> int:
    collector = FeatureCollector()
    collector.words(layout.TEXT, word)
    return int(collector.word_features()[1][2])
