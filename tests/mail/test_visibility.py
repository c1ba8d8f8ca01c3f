"""Generated pages, with Chromium as the judge of what can be read."""

import random

import pytest
import regex
import tinycss2

from bayesmilter.mail.disguises import INVISIBLE
from bayesmilter.mail.html.css import parse_style
from bayesmilter.mail.html.page import read_html
from rigs.browser import texts_in_browser, words_in

DECLARATIONS = [
    "display:none", "display:block", "display:inline", "display:inline-block", "DISPLAY : NONE",
    "display:/**/none", "d\\69splay:none", "display:nonsense", "dis/**/play:none",
    "display:var(--gone)", "display:var(--unset, none)", "visibility:hidden", "visibility:visible",
    "visibility:inherit", "backface-visibility:hidden", "font-size:0", "font-size:1px",
    "font-size:14px", "font-size:.1em", "font-size:10%", "font-size:200%", "font-size:1rem",
    "font-size:0pt", "font-size:12", "font-size:-1px", "font-size:small", "font:0/0 serif",
    "font:bold 15px serif", "font:1px", "mso-bidi-font-size:0", "font-size:var(--tiny)", "color:#fff",
    "color:white", "color:#FEFEFE", "color:#123", "color:rgb(17 34 51)", "color:hsl(0,0%,100%)",
    "color:transparent", "color:rgba(0,0,0,0)", "color:#0000", "color:inherit", "color:var(--paper)",
    "color:nonsense", "color:black", "background:#123", "background-color:#112233", "background:white",
    "background:#000", "background:transparent", "background:rgba(0,0,0,.5)", "background:var(--paper)",
    "background:currentcolor", "opacity:0", "opacity:.2", "opacity:1", "opacity:0%",
    "max-height:0;overflow:hidden", "height:2px;overflow:hidden", "width:0;overflow:hidden",
    "overflow:hidden", "content:'a;display:none'", "border:0 url(a;display:none)",
    "position:absolute;left:-9999px;background:#fff", "transform:scale(0)", "clip-path:inset(50%)",
    "--paper:#123", "--tiny:15px",
]  # fmt: skip
SELECTORS = [
    ".a", ".b", "#c", "div", "span", "div.a", ".a .b", ".a > span", "p, .b", "[title]",
    "span:first-child", ".b:hover", ".a:not(.b)", ".A", ".a + .b", "td", ".b::before",
]  # fmt: skip
WRAPPERS = [
    "{}", "{}", "{}", "{}", "{}", "{}", "@media screen{{{}}}", "@media print{{{}}}",
    "@media (max-width:600px){{{}}}", "/*{}*/", "@media only screen and (min-width:480px){{{}}}",
    "<!--{}-->", "@supports (color:red){{{}}}", "@import 'a{{b';{}",
    "@media (prefers-color-scheme:dark){{{}}}",
]  # fmt: skip
ELEMENTS = [
    "<div {}>{}</div>", "<div {}>{}</div>", "<div {}>{}</div>", "<span {}>{}</span>",
    "<span {}>{}</span>", "<span {}>{}</span>", "<table><tr><td {}>{}</td></tr></table>",
    "<font color=white {}>{}</font>", "<font size=2 {}>{}</font>", "<div hidden {}>{}</div>",
    "<table bgcolor=112233><tr><td {}>{}</td></tr></table>", "<video {}>{}</video>",
]  # fmt: skip


def generated_page(seed):
    chance, words = random.Random(seed), (f"word{number}" for number in range(9999))

    def declarations():
        chosen = chance.sample(DECLARATIONS, chance.randint(1, 2))
        return ";".join(each + chance.choice(["", "", "", " !important"]) for each in chosen)

    def element(depth):
        attributes = chance.choice(["", "class=a", "class=b", "class='a b'", "id=c", "title=t"])
        attributes += f' style="{declarations()}"' * (chance.random() < 0.5)
        inside = "".join(element(depth - 1) for _ in range(chance.randint(0, depth)))
        return chance.choice(ELEMENTS).format(attributes, f" {next(words)} {inside} {next(words)} ")

    rules = (f"{chance.choice(SELECTORS)}{{{declarations()}}}" for _ in range(chance.randint(0, 4)))
    sheet = "".join(chance.choice(WRAPPERS).format(rule) for rule in rules)
    head = (
        chance.choice(["", "<!DOCTYPE html>"])
        + f"<style>:root{{--gone:none;--paper:#fff;--tiny:0px}}{sheet}</style>"
    )
    return head + "".join(element(2) for _ in range(3))


def test_generated_pages_read_as_in_chromium():
    pages = [generated_page(seed) for seed in range(400)]
    differing, hiding_more = [], []
    for page, theirs in zip(pages, texts_in_browser(pages), strict=True):
        ours, theirs = words_in(read_html(page, page.count("<")).text), words_in(theirs)
        differing += [(page, ours - theirs, theirs - ours)] * (ours != theirs)
        hiding_more += [(page, theirs - ours)] * bool(theirs - ours)
    print(*sorted(differing, key=lambda each: len(each[0]))[:12], sep="\n\n")
    assert len(differing) <= 0.03 * len(pages)
    assert len(hiding_more) <= 0.005 * len(pages)


@pytest.mark.parametrize("seed", range(5))
def test_declarations_are_told_apart_as_by_tinycss2(seed):
    pieces = [
        "display:none;",
        "display:block;",
        ";",
        "/*",
        "*/",
        '"',
        "'",
        "(",
        ")",
        "[",
        "]",
        "a:",
        "\\;",
        "a:url(",
        " ",
    ]
    chance = random.Random(seed)
    for _ in range(400):
        style = "x:" + "".join(chance.choices(pieces, k=8))
        parsed = tinycss2.parse_blocks_contents(style, skip_comments=True, skip_whitespace=True)
        values = [
            tinycss2.serialize(each.value).strip()
            for each in parsed
            if getattr(each, "name", "") == "display"
        ]
        valid = [value for value in values if value in ("none", "block")]
        assert parse_style(style, False).get("display") == (valid[-1] if valid else None), style


def test_the_invisible_characters_are_unicodes():
    everything = "".join(map(chr, range(0x110000)))
    assert "".join(INVISIBLE.findall(everything)) == "".join(regex.findall(r"\p{DI}", everything))
