"""Signs that a name or a link poses as something else."""

import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

from bayesmilter.mail.disguises import TO_LATIN, undisguised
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
# Where anyone can get an address, so that the domain says nothing of its user.
FREE_MAIL = frozenset(
    """126.com 163.com aol.com att.net comcast.net daum.net fastmail.com foxmail.com free.fr gmail.com gmx.com
    gmx.de gmx.net googlemail.com hotmail.co.uk hotmail.com hotmail.de hotmail.fr icloud.com inbox.ru
    laposte.net libero.it live.com live.fr mail.com mail.ru me.com msn.com naver.com orange.fr outlook.com
    outlook.de outlook.fr pm.me proton.me protonmail.com qq.com rambler.ru rediffmail.com seznam.cz sina.com
    t-online.de tuta.io tutanota.com web.de wp.pl yahoo.co.jp yahoo.co.uk yahoo.com yahoo.de yahoo.fr
    yandex.com yandex.ru ymail.com zoho.com""".split()
)
SHORTENERS = frozenset(
    """bit.do bit.ly buff.ly clck.ru cutt.ly goo.gl is.gd ow.ly rb.gy rebrand.ly s.id shorturl.at t.co t.ly
    tiny.cc tinyurl.com u.to urlz.fr v.gd""".split()
)
# Where anyone can put a page under the host's good name.
FREE_HOSTS = tuple(
    f".{each}"
    for each in """000webhostapp.com appspot.com azurewebsites.net blogspot.com cloudflare-ipfs.com
    cloudfunctions.net duckdns.org dweb.link firebaseapp.com firebasestorage.googleapis.com glitch.me
    godaddysites.com herokuapp.com ipfs.io netlify.app ngrok.io onrender.com page.link pages.dev r2.dev
    repl.co run.app script.google.com sites.google.com storage.googleapis.com telegra.ph vercel.app web.app
    web.core.windows.net webflow.io weebly.com wixsite.com workers.dev""".split()
)
_PROGRAMS = tuple(
    f".{each}"
    for each in "apk bat cmd com cpl exe hta img iso jar js jse lnk msi pif ps1 reg scr vbe vbs wsf".split()
)
_DOUBLE_EXTENSION = re.compile(
    rf"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|jpe?g|png|gif|tiff?|mp[34]|wav|mov|zip|html?)"
    rf"[\s_.]*\.(?:{'|'.join(each[1:] for each in _PROGRAMS)})\Z"
)
_BURIED_DOMAIN = re.compile(r"[a-z]{3}\.(?:com|org|net|gov)[.-][a-z0-9-]{4,}\.")


def shows_other_domain(text: str, organisation: str) -> bool:
    """Whether `text` names domains, and the real one is not among them."""
    if "." not in text:
        return False
    names = map(canonical_domain, _SHOWN_DOMAIN.findall(text, 0, _MAX_SHOWN))
    shown = {registered_domain(name) for name in names if has_known_suffix(name)}
    return bool(shown) and organisation not in shown


def is_disguised_program(filename: str) -> bool:
    """A program whose name ends as a document's would, but for its last extension."""
    name = undisguised(filename)[0].rstrip(". ").lower()
    return bool(_DOUBLE_EXTENSION.search(name)) or ("\u202e" in filename and name.endswith(_PROGRAMS))


@lru_cache(maxsize=4096)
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
