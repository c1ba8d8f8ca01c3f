"""Removes the text of a page that its reader can't see, so that it never counts towards ham.

When in doubt, text is visible.
"""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bayesmilter.mail.html.cascade import ELEMENT_WORK, Cascade
from bayesmilter.mail.html.rendering import BLOCK_TAGS, Rendering
from bayesmilter.mail.html.suspects import Suspects
from bayesmilter.mail.html.values import KEYWORDS

BREAK = "\f"  # stands before each tag that ends a word. It is white space to the parser

_NO_TEXT = ("script", "style", "title", "noembed", "noframes", "iframe", "template")
_NEVER_SHOWN = (
    ",".join(_NO_TEXT) + ",video,audio,datalist,rp,progress,meter,desc,metadata,defs,details:not([open])"
)


def remove_hidden_text(tree: LexborHTMLParser, cascade: Cascade) -> str:
    """Return what was removed."""
    page = _HiddenText(cascade)
    for element in tree.css(_NEVER_SHOWN):
        if element.tag in _NO_TEXT:
            element.decompose(recursive=False)
        else:
            page.hide_content(element)
    suspects = Suspects(tree, cascade)
    for element in suspects.with_words("box"):
        page.check_box(element)
    for element in suspects.with_words("display"):
        page.mend_breaks(element)
    for name in ("font-size", "visibility"):
        for element in suspects.with_words(name):
            page.check_text(element, name)
    for element in suspects.perhaps_faint():
        page.check_text(element, "color")
    return page.remove()


class _HiddenText:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade = cascade
        self._rendering = Rendering(cascade)
        self._value = cascade.value
        self._hidden: dict[int, LexborNode] = {}  # pieces of text
        self._tiny: set[int] = set()  # those of them that take no room
        self._unbroken: list[LexborNode] = []  # elements that end no word after all
        self._blocks: list[LexborNode] = []  # and others that do
        self._seen: set[tuple[int, str]] = set()

    def check_box(self, element: LexborNode) -> None:
        if (
            element.first_child is None
            or not self._is_new(element, "box")
            or not self._cascade.spend(ELEMENT_WORK)
        ):
            return
        is_gone = self._value(element, "display") == "none"
        if is_gone or self._rendering.hides_box(element):
            self.hide_content(element)
            if is_gone or self._value(element, "position") in ("absolute", "fixed"):
                self._unbroken.append(element)

    def check_text(self, root: LexborNode, name: str) -> None:
        """Look at the text that gets an inherited property from `root`."""
        rendering = self._rendering
        is_hidden = {
            "color": rendering.is_faint,
            "font-size": rendering.is_tiny,
            "visibility": rendering.is_invisible,
        }[name]
        pending = [root]
        while pending and not self._cascade.is_cut:
            element = pending.pop()
            if not self._is_new(element, name):
                continue
            for child in element.iter(include_text=True, skip_empty=True):
                if child.is_text_node:
                    if is_hidden(element):
                        self._hidden[child.mem_id] = child
                        if name == "font-size":
                            self._tiny.add(child.mem_id)
                elif child.first_child is not None and rendering.inherits(child, name):
                    pending.append(child)

    def hide_content(self, root: LexborNode) -> None:
        shown = root.css_first("summary") if root.tag == "details" else None
        pending = [root]
        while pending:
            node = pending.pop()
            if node.is_text_node:
                self._hidden[node.mem_id] = node
            elif (shown is None or node.mem_id != shown.mem_id) and self._is_new(node, "content"):
                pending += reversed(list(node.iter(include_text=True)))

    def mend_breaks(self, element: LexborNode) -> None:
        """A style can make a block of any element, and the reverse."""
        if element.first_child is not None and (display := self._value(element, "display")):
            if element.tag not in BLOCK_TAGS:
                if not display.startswith(("inline", "contents", "none")) and display not in KEYWORDS:
                    self._blocks.append(element)
            elif display in ("inline", "contents") and element.tag not in ("td", "th"):
                self._unbroken.append(element)

    def remove(self) -> str:
        pieces = [text.text_content or "" for text in self._hidden.values()]
        for element in self._blocks:
            element.insert_before(" ")
            element.insert_after(" ")
        ends = {
            text.mem_id: text
            for element in self._unbroken
            if element.tag in BLOCK_TAGS
            for text in (element.prev, element.last_child)
            if text is not None and text.is_text_node and text.mem_id not in self._hidden
        }
        for text in ends.values():
            text.replace_with((text.text_content or "").removesuffix(BREAK))
        for text, piece in zip(self._hidden.values(), pieces, strict=True):
            parent = text.parent
            leaves_gap = BREAK in piece or (" " in piece and text.mem_id not in self._tiny)
            if leaves_gap and parent is not None and (parent.mem_id, "content") not in self._seen:
                text.replace_with(" ")
            else:
                text.decompose()
        return " ".join(pieces)

    def _is_new(self, element: LexborNode, check: str) -> bool:
        count = len(self._seen)
        self._seen.add((element.mem_id, check))
        return len(self._seen) > count
