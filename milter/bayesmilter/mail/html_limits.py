"""Bounds the work that a page can cause. Several steps of the HTML5 algorithm take quadratic time."""

import re

_FEW_TAGS = 1500
_FENCE_DISTANCE = 8 << 10
# Unclosed formatting elements are made again in every later block, and repeats of html and body merge
# their attributes. Under unknown names they are plain elements.
_COSTLY_NAME = r"(?=(?i:b|big|body|code|em|font|html|i|nobr|s|small|strike|strong|tt|u)[\s>/])"
# Each attribute is compared with all before it. This shows nothing between tags, and ends a tag from inside.
_FENCE = """<wbr a='">' b="'>">"""
_INLINE_DATA = re.compile(r";base64,[A-Za-z0-9+/=\r\n]++(?=[\"')])")


def without_inline_data(html: str) -> str:
    """Drop the pictures that are written into a large page, so that they don't count against its limit."""
    return _INLINE_DATA.sub("", html) if len(html) > 2 * _FENCE_DISTANCE else html


def both_ends(text: str, length: int) -> str:
    """Cut out the middle, so that a long preamble can't hide what follows it."""
    return f"{text[: length // 2]} {text[len(text) - length // 2 :]}"


def outer_tags(html: str, count: int) -> str:
    """As `both_ends`, by tags."""
    pieces = html.split("<")
    return "<".join(pieces[: count // 2 + 1] + pieces[len(pieces) - count // 2 :])


def limit_parsing_cost(html: str, tag_count: int) -> str:
    if tag_count > _FEW_TAGS or len(html) > 16 * _FENCE_DISTANCE:
        html = re.sub(f"</{_COSTLY_NAME}", "</x-", re.sub(f"<{_COSTLY_NAME}", "<x-", html))
    pieces, start = [], 0
    while len(html) - start > 2 * _FENCE_DISTANCE:
        end = html.rfind("<", start + _FENCE_DISTANCE, start + 2 * _FENCE_DISTANCE)
        end = end if end > 0 else start + 2 * _FENCE_DISTANCE
        pieces.append(html[start:end])
        start = end
    return _FENCE.join([*pieces, html[start:]])
