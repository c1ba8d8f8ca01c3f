"""Bounds the work that a page can cause. Several steps of the HTML5 algorithm take quadratic time."""

import re

_MAX_CLONED_BYTES = 3_000_000
_FENCE_DISTANCE = 8 << 10
# Unclosed formatting elements are made again in every later block, and repeats of html and body merge
# their attributes. Under unknown names they are plain elements.
_COSTLY_NAMES = "a|b|big|body|code|em|font|html|i|nobr|s|small|strike|strong|tt|u"
_COSTLY_NAME = rf"(?=(?i:{_COSTLY_NAMES})[\s>/])"
_ATTRIBUTES = r"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+"""
_INLINE_TAG = rf"</?(?:{_COSTLY_NAMES}|span|img|br|sup)\b{_ATTRIBUTES}>"
# The second group is such a tag that is not closed before the next block.
_COSTLY_TAG = re.compile(
    rf"<({_COSTLY_NAMES})(?=[\s>/])(?:{_ATTRIBUTES}>(?=[^<]*+(?:{_INLINE_TAG}[^<]*+){{0,10}}?</\1>)|({_ATTRIBUTES}))",
    re.IGNORECASE | re.ASCII,
)
# Each attribute is compared with all before it. This shows nothing between tags, and ends a tag from inside.
_FENCE = """<wbr a='">' b="'>">"""


def both_ends(text: str, length: int) -> str:
    """Cut out the middle, so that a long preamble can't hide what follows it."""
    return f"{text[: length // 2]} {text[len(text) - length // 2 :]}"


def outer_tags(html: str, count: int) -> str:
    """As `both_ends`, by tags."""
    pieces = html.split("<")
    return "<".join(pieces[: count // 2 + 1] + pieces[len(pieces) - count // 2 :])


def limit_parsing_cost(html: str, tag_count: int) -> str:
    if tag_count * len(html) > _MAX_CLONED_BYTES and tag_count * _unclosed_bytes(html) > _MAX_CLONED_BYTES:
        html = re.sub(f"</{_COSTLY_NAME}", "</x-", re.sub(f"<{_COSTLY_NAME}", "<x-", html))
    pieces, start = [], 0
    while len(html) - start > 2 * _FENCE_DISTANCE:
        end = html.rfind("<", start + _FENCE_DISTANCE, start + 2 * _FENCE_DISTANCE)
        end = end if end > 0 else start + 2 * _FENCE_DISTANCE
        pieces.append(html[start:end])
        start = end
    return _FENCE.join([*pieces, html[start:]])


def _unclosed_bytes(html: str) -> int:
    return sum(len(found[0]) + 20 for found in _COSTLY_TAG.finditer(html) if found[2] is not None)
