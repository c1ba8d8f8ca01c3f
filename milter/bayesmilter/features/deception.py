"""Signs that a name or a link poses as something else."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from bayesmilter.mail.domains import canonical_domain, has_known_suffix, registered_domain

_SHOWN_DOMAIN = re.compile(r"(?<![\w.-])(?:[\w-]{1,63}\.)+[^\W\d_]{2,24}(?![\w@-]|\.\w)")
_MAX_SHOWN = 200
# Cyrillic, Greek and other letters that are drawn like Latin ones.
_LATIN_TWINS = frozenset("асеорхуіјѕԁԛԝһӏԍкмтвнαικνορτυχϲıɑɡ")
_DIGIT_FOR_LETTER = re.compile(r"[a-z]{2}[01]{1,2}[a-z]{2}|[a-z]{4}[01](?=-)|^[a-z]00[a-z]{3}")
_BURIED_DOMAIN = re.compile(r"[a-z]{3}\.(?:com|org|net|gov)[.-][a-z0-9-]{4,}\.")


def shows_other_domain(text: str, organisation: str) -> bool:
    """Whether `text` names domains, and the real one is not among them."""
    if "." not in text:
        return False
    names = map(canonical_domain, _SHOWN_DOMAIN.findall(text, 0, _MAX_SHOWN))
    shown = {registered_domain(name) for name in names if has_known_suffix(name)}
    return bool(shown) and organisation not in shown


@lru_cache(maxsize=4096)
def is_look_alike(host: str) -> bool:
    """Foreign letters or digits in place of Latin letters, or a whole domain as a subdomain."""
    label = registered_domain(host).partition(".")[0]
    if not label.startswith("xn--"):
        return bool(_DIGIT_FOR_LETTER.search(label) or _BURIED_DOMAIN.search(host))
    with suppress(UnicodeError):
        letters = {c for c in label[4:].encode().decode("punycode") if c.isalpha()}
        scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
        mixed = "LATIN" in scripts and not scripts.isdisjoint(("CYRILLIC", "GREEK", "ARMENIAN"))
        return mixed or all(letter.isascii() or letter in _LATIN_TWINS for letter in letters)
    return True
