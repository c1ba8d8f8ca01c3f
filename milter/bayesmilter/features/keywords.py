"""The keywords node: subject, text, links, markup, attachments and the sender's other headers."""

from msgspec import Struct

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.links import read_links
from bayesmilter.mail.disguises import in_own_letters, undisguised, without_invisible
from bayesmilter.mail.message import Message

TEXT_BUDGET = 3000
_HIDDEN_BUDGET = 700
_SUBJECT_BUDGET = 200
_HEADER_BUDGET = 50
_MARKUP_BUDGET = 200
_NAMED_ATTACHMENTS = 10
_DISGUISED_WORDS = 2  # one may be a slip of the keyboard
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
_RISKY_EXTENSIONS = frozenset(
    "apk bat chm cmd com cpl dll docm exe hta htm html img iso jar js jse lnk msi one pif pptm "
    "ps1 reg scr shtml svg vbe vbs vhd wsf xll xlsm".split()
)


class Wording(Struct, frozen=True):
    """The words as the tokeniser gets them. `disguised` counts those that had to be mended."""

    subject: str
    text: str
    hidden: str
    disguised: int


def wording_of(message: Message) -> Wording:
    content = message.content
    subject, in_subject = _plain(message.header("subject"), _SUBJECT_BUDGET)
    text, in_text = _plain(content.text, TEXT_BUDGET)
    hidden = _plain(content.hidden_text, _HIDDEN_BUDGET)[0].strip()
    return Wording(subject, text, hidden, 2 * in_subject + in_text)


def read_keywords(message: Message, collector: FeatureCollector) -> None:
    content, wording = message.content, wording_of(message)
    collector.words(layout.SUBJECT, wording.subject)
    collector.words(layout.TEXT, f"{wording.subject} {wording.text}".strip(), _VISIBLE)
    collector.words(layout.MARKUP, " ".join(content.tags)[:_MARKUP_BUDGET])
    collector.name(layout.HEADERS, *content.types)
    collector.attribute(layout.MALFORMED, content.malformed)
    collector.words(layout.TEXT, wording.hidden, _HIDDEN)
    if content.tags:
        collector.attribute(
            layout.HIDDEN_TEXT, min(len(wording.hidden), content.styled_away) > _PREHEADER_LENGTH
        )
    collector.attribute(layout.DISGUISED_WORDS, wording.disguised >= _DISGUISED_WORDS)
    read_links(content.links, collector)
    _read_attachments(content.attachments, collector)
    _read_headers(message.fields, collector)


def _plain(text: str, budget: int) -> tuple[str, int]:
    """In lower case and without disguises, which are counted. A long text is sampled evenly."""
    is_long = len(text) > budget
    text, invisible = without_invisible(" ".join(text.split()) if is_long else text)
    if is_long and "  " in text:  # where invisible characters stood alone
        text = " ".join(text.split())
    if len(text) > budget:
        width = budget // layout.TEXT_PARTS
        starts = [(len(text) - width) * window // (layout.TEXT_PARTS - 1) for window in _VISIBLE]
        text = " ".join([text[start : start + width] for start in starts])
    text, disguised = in_own_letters(text)
    return text[: budget + layout.TEXT_PARTS].lower(), invisible + disguised


def _read_attachments(filenames: list[str], collector: FeatureCollector) -> None:
    if not filenames:
        return
    extensions = {undisguised(name)[0].rstrip(". ").rpartition(".")[2].lower() for name in filenames}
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
