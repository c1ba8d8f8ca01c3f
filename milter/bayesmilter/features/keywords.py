"""The keywords node: subject, text, links, markup, attachments and the sender's other headers."""

from unicodedata import normalize

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.links import read_links
from bayesmilter.mail.message import Message

TEXT_BUDGET = 3000
_HIDDEN_BUDGET = 700
_SUBJECT_BUDGET = 200
_HEADER_BUDGET = 50
_MARKUP_BUDGET = 200
_NAMED_ATTACHMENTS = 10
_PREHEADER_LENGTH = 300  # newsletters hide a line or two for the inbox's preview
_VISIBLE, _HIDDEN = range(layout.TEXT_PARTS), range(layout.HIDDEN_MARK, layout.MARKS)

# Only what the sender wrote: headers added on delivery or by filters would give the label away.
_SPELLED_HEADERS = ("x-mailer", "user-agent", "list-id", "precedence")
_NOTED_HEADERS = frozenset((
    "in-reply-to", "references", "list-unsubscribe", "list-unsubscribe-post", "list-post", "errors-to",
    "dkim-signature", "thread-index", "mime-version", "content-disposition", "content-language",
    "x-priority", "x-msmail-priority", "importance", "x-mimeole", "organization", "auto-submitted",
    "message-id",
))  # fmt: skip
_INVISIBLE = (
    "\u00ad\u034f\u180e\u200b\u200c\u200d\u200e\u200f\u202c\u202d\u202e\u2060\u2061\u2062\u2063\ufe0f\ufeff"
)
_RISKY_EXTENSIONS = frozenset(
    "apk bat chm cmd com cpl dll docm exe hta htm html img iso jar js jse lnk msi one pif pptm "
    "ps1 reg scr shtml svg vbe vbs vhd wsf xll xlsm".split()
)


def read_keywords(message: Message, collector: FeatureCollector) -> None:
    content = message.content
    subject = _plain(message.header("subject"), _SUBJECT_BUDGET)
    collector.words(layout.SUBJECT, subject)
    collector.words(layout.TEXT, f"{subject} {_plain(content.text, TEXT_BUDGET)}".strip(), _VISIBLE)
    collector.words(layout.MARKUP, " ".join(content.tags)[:_MARKUP_BUDGET])
    collector.name(layout.HEADERS, *content.types)
    collector.attribute(layout.MALFORMED, content.malformed)
    if content.tags:
        hidden = _plain(content.hidden_text, _HIDDEN_BUDGET).strip()
        collector.words(layout.TEXT, hidden, _HIDDEN)
        collector.attribute(layout.HIDDEN_TEXT, len(hidden) > _PREHEADER_LENGTH)
    read_links(content.links, collector)
    _read_attachments(content.attachments, collector)
    _read_headers(message.fields, collector)


def _plain(text: str, budget: int) -> str:
    """Lower case, in Unicode's plainest letters. A long text is sampled evenly from end to end."""
    is_ascii = text.isascii()
    if not is_ascii:
        for character in _INVISIBLE:  # several times as fast as a regular expression
            if character in text:
                text = text.replace(character, "")
    if len(text) > budget:
        text = " ".join(text.split())
    if len(text) > budget:
        width = budget // layout.TEXT_PARTS
        starts = [(len(text) - width) * window // (layout.TEXT_PARTS - 1) for window in _VISIBLE]
        text = " ".join([text[start : start + width] for start in starts])
    return (text if is_ascii else normalize("NFKC", text)[: budget + layout.TEXT_PARTS]).lower()


def _read_attachments(filenames: list[str], collector: FeatureCollector) -> None:
    if not filenames:
        return
    extensions = {name.rstrip(". ").rpartition(".")[2].lower() for name in filenames}
    collector.attribute(layout.RISKY_ATTACHMENT, not extensions.isdisjoint(_RISKY_EXTENSIONS))
    collector.name(layout.ATTACHMENTS, *[f"type {extension}" for extension in extensions])
    collector.words(layout.ATTACHMENTS, " ".join([name[-60:] for name in filenames[:_NAMED_ATTACHMENTS]]))


def _read_headers(fields: dict[str, bytes], collector: FeatureCollector) -> None:
    collector.name(layout.HEADERS, *_NOTED_HEADERS.intersection(fields))
    spelled = [
        f"{name} {fields[name].strip()[:_HEADER_BUDGET].decode(errors='replace')}"
        for name in _SPELLED_HEADERS
        if name in fields
    ]
    collector.words(layout.HEADERS, " ".join(spelled))
