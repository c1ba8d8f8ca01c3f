"""Signs that a name or a link poses as something else."""

import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

from bayesmilter.mail.disguises import TO_LATIN
from bayesmilter.mail.domains import canonical_domain, has_known_suffix, registered_domain

_SHOWN_DOMAIN = re.compile(r"(?<![\w.-])(?:[\w-]{1,63}\.)+[^\W\d_]{2,24}(?![\w@-]|\.\w)")
_MAX_SHOWN = 200
# What is read as a letter at a glance. Both "i" and "1" stand for "l".
_AT_A_GLANCE = str.maketrans("0i135", "olles")
_DIGITS_WITHIN_WORD = re.compile(r"[a-z]{2}0[a-z]|[a-z]0[a-z]{2}|[a-z]00[a-z]{2}|[a-z]{2}11?[a-z]{2}")
# The names that phishing borrows most.
_BRANDS = """adobe airbnb alibaba amazon americanexpress apple bankofamerica barclays binance booking
    capitalone chase citibank coinbase dhl docusign dropbox ebay facebook fedex github gmail google hotmail
    hsbc icloud instagram linkedin mastercard metamask microsoft netflix office onedrive outlook paypal
    revolut santander sharepoint spotify stripe telegram twitter usps visa walmart wellsfargo wetransfer
    whatsapp yahoo youtube zoom""".split()
_BURIED_DOMAIN = re.compile(r"[a-z]{3}\.(?:com|org|net|gov)[.-][a-z0-9-]{4,}\.")


def shows_other_domain(text: str, organisation: str) -> bool:
    """Whether `text` names domains, and the real one is not among them."""
    if "." not in text:
        return False
    names = map(canonical_domain, _SHOWN_DOMAIN.findall(text, 0, _MAX_SHOWN))
    shown = {registered_domain(name) for name in names if has_known_suffix(name)}
    return bool(shown) and organisation not in shown


def skeleton(label: str) -> str:
    """The same for labels of a domain that look the same."""
    letters = unicodedata.normalize("NFD", _in_unicode(label).translate(TO_LATIN))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return plain.translate(_AT_A_GLANCE).replace("rn", "m").replace("vv", "w")


@lru_cache(maxsize=4096)
def is_look_alike(host: str) -> bool:
    """Foreign letters or digits in place of Latin letters, or a whole domain as a subdomain."""
    label = registered_domain(host).partition(".")[0]
    if _BURIED_DOMAIN.search(host):
        return True
    if label.startswith("xn--") and len(label) < 64 and _in_unicode(label).translate(TO_LATIN).isascii():
        return True
    for word in _in_unicode(label).split("-"):
        brand = _brand_skeletons().get(skeleton(word))
        is_one_number = len(re.findall(r"\d+", word)) <= 2 and not re.search("[2-9]|10|01", word)
        if (brand and brand != word) or (is_one_number and _DIGITS_WITHIN_WORD.search(word)):
            return True
    return False


@cache
def _brand_skeletons() -> dict[str, str]:
    return {skeleton(brand): brand for brand in _BRANDS}


def _in_unicode(label: str) -> str:
    with suppress(UnicodeError):
        return (
            label[4:].encode().decode("punycode") if label.startswith("xn--") and len(label) < 64 else label
        )
    return label
