"""Words that are written so that a reader sees them and a filter does not."""

import re
from unicodedata import normalize

# Unicode's Default_Ignorable_Code_Point: what is drawn as nothing.
_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
INVISIBLE = re.compile(f"[{_INVISIBLE}]+")
# A soft hyphen has an honest use within a word, but not after every letter or two.
_WITHIN_WORD = re.compile(f"[a-zA-Z](?:(?!\u00ad)[{_INVISIBLE}]++|\u00ad[a-z]\u00ad)(?=[a-zA-Z])")
_MATHEMATICAL = re.compile("[\U0001d400-\U0001d6a3]{3}")

# Letters of other scripts, each before the Latin letter that it is drawn like.
_CYRILLIC = "аaеeоoрpсcуyхxіiјjѕsԁdԛqԝwһhӏlѵvүyкkпnгrьbмmтtАAВBЕEКKМMНHОOРPСCТTУYХXІIЈJЅSԚQԜWҮYӀI"
_GREEK = "αaιiκkνvοoρpτtυuχxϲcϳjεeηnωwΑAΒBΕEΖZΗHΙIΚKΜMΝNΟOΡPΤTΥYΧXϹC"
_OTHERS = (
    "օoոnսuհhցgզqՍUՕOՏSԼLᎪAᏴBᏟCᎠDᎬEᏀGᎻHᎫJᏦKᏞLᎷMᏢPᏒRᏚSᎢTᏙVᎳWᏃZꓮAꓐBꓚCꓓDꓰEꓝFꓖGꓧHꓲIꓗKꓡLꓟMꓠNꓳOꓑPꓣRꓢSꓔTꓴUꓦVꓪWꓬY"
)
_LATIN_VARIANTS = "ɑaɡgᴀaʙbᴄcᴅdᴇeɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢz"


def _table(pairs: str) -> dict[int, int]:
    return str.maketrans(pairs[::2], pairs[1::2])


TO_LATIN = _table(_CYRILLIC + _GREEK + _OTHERS + _LATIN_VARIANTS)
_FROM_LATIN = [
    {latin: own for own, latin in reversed(_table(pairs).items())} for pairs in (_CYRILLIC, _GREEK)
]
_FOREIGN = _LATIN_VARIANTS[::2] + "\u0370-\u058f\u13a0-\u13f5\u1d00-\u1d22\ua4d0-\ua4f7\ua731"
_HAS_FOREIGN = re.compile(f"[{_FOREIGN}]")
_MIXED = re.compile(f"[a-zA-Z][{_FOREIGN}]|[{_FOREIGN}][a-zA-Z]")
_WORD = re.compile(r"[^\W\d_]+")
_LATIN_LETTER = re.compile("[a-zA-Z]")
_COMPOUND = re.compile(f"[a-zA-Z]{{2,}}[{_FOREIGN}]{{2,}}|[{_FOREIGN}]{{3,}}[a-zA-Z]{{2,}}")


def without_invisible(text: str) -> tuple[str, int]:
    """With how many of them stood within words."""
    if text.isascii():
        return text, 0
    visible = INVISIBLE.sub("", text)
    return visible, len(_WITHIN_WORD.findall(text, 0, 20_000)) if len(visible) < len(text) else 0


def in_own_letters(text: str) -> tuple[str, int]:
    """In Unicode's plainest letters, and each word in one script. With how many words were not."""
    if text.isascii():
        return text, 0
    written, text = text, normalize("NFKC", text)
    count = len(_MATHEMATICAL.findall(written)) if text != written else 0
    if not _HAS_FOREIGN.search(text) or not _MIXED.search(text):
        return text, count
    is_latin = len(_LATIN_LETTER.findall(text)) > len(_HAS_FOREIGN.findall(text))
    disguised = 0

    def mend(found: re.Match[str]) -> str:
        nonlocal disguised
        word = found[0]
        if word.isascii() or len(word) < 3 or not _MIXED.search(word):
            return word
        latin = word.translate(TO_LATIN)
        own = word.translate(_FROM_LATIN[any("\u0370" <= letter < "\u0400" for letter in word)])
        choices = [latin] * (not _HAS_FOREIGN.search(latin))
        if not _LATIN_LETTER.search(own) and not _COMPOUND.fullmatch(word):  # such as a brand with an ending
            choices.insert(is_latin, own)
        disguised += bool(choices)
        return choices[0] if choices else word

    text = _WORD.sub(mend, text)
    if disguised > 1 and is_latin:  # then a word of nothing but look-alikes is one too
        text = _WORD.sub(
            lambda found: latin if (latin := found[0].translate(TO_LATIN)).isascii() else found[0], text
        )
    return text, count + disguised


def undisguised(text: str) -> tuple[str, int]:
    visible, invisible = without_invisible(text)
    plain, count = in_own_letters(visible)
    return plain, invisible + count
