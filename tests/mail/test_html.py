import pytest

from bayesmilter.mail.links import Link
from rigs.reading import html, message_of, words_of


def test_inline_tags_join_words_and_blocks_part_them():
    page = "<P>V<b>i</b><!-- x -->agra<BR>caf&eacute;</P><table><tr><td>a</td><td>b</td></tr></table>"
    assert words_of(html(page)) == ["Viagra", "café", "a", "b"]


@pytest.mark.parametrize(
    "hidden",
    [
        '<div style="display: none">secret <b>words</b></div>',
        '<div style="VISIBILITY:HIDDEN">secret</div>',
        '<p style="font-size:0px">secret <i>words</i></p>',
        '<p style="font-size:1px">secret</p>',
        '<p style="opacity:0">secret</p>',
        '<p style="color:transparent">secret</p>',
        '<p style="position:absolute;left:-9999px">secret</p>',
        '<div style="max-height:0;overflow:hidden">secret</div>',
        "<p hidden>secret</p>",
        '<font color="#FFFFFF">secret</font>',
        '<div style="background:#fff"><span style="color:white">secret</span></div>',
        '<style>.a, #b { display:none }</style><p class="a">secret</p><p id="b">secret</p>',
        "<!-- secret --><script>secret</script><title>secret</title>",
    ],
)
def test_hidden_text_is_not_part_of_the_text(hidden):
    assert words_of(html(f"<p>shown</p>{hidden}")) == ["shown"]


@pytest.mark.parametrize(
    "page",
    [
        '<div style="font-size:0"><p style="font-size:14px">shown</p></div>',
        '<table><tr><td bgcolor="#003366"><a style="color:#ffffff">shown</a></td></tr></table>',
        '<body bgcolor=white background="dark.gif"><font color=white>shown</font>',
        '<p style="background:#fff;opacity:0.8;font-size:0.9em;line-height:0;overflow:hidden">shown</p>',
        '<p style="font-size:10px;margin-left:-10px">shown</p>',
        '<style>@media (max-width:400px) { .wide { display:none } }</style><p class="wide">shown</p>',
    ],
)
def test_visible_text_is_kept(page):
    assert words_of(html(page)) == ["shown"]


def test_from_after_a_tag_is_no_mbox_quoting():
    assert words_of(html("<b>From</b> <i>From us</i>\n>From them")) == ["From", "From", "us", "From", "them"]


def test_links_come_with_their_text():
    content = message_of(html('<a href="https://example.net/?a=1&amp;b">our <b>shop</b></a><a>x</a>')).content
    assert content.links == [Link("example.net", "example.net/?a=1&b", "our shop")]
