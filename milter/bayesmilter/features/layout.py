"""Where each kind of evidence lives among the 32-bit feature numbers.

A feature's top 8 bits are its block, and each field owns a run of blocks. Its low 3 bits are a
mark: which seventh of the text a word is in or that it is hidden, or which node an attribute speaks for.
The bits between are a hash or, for an attribute, its kind and value. Training sets hold these numbers,
so nothing here may move: new fields take free blocks, and new attributes go at the end.
"""

from enum import Enum, auto

from msgspec import Struct

NODES = ("date", "sender", "ip", "ip-given-sender", "cc", "bcc", "keywords")
BLOCK_SHIFT = 24
MARK_BITS = 3
MARKS = 1 << MARK_BITS
TEXT_PARTS = HIDDEN_MARK = MARKS - 1


class Field(Struct, frozen=True):
    name: str
    node: str
    blocks: slice
    start: int  # its lowest feature
    hash_shift: int  # takes a 32-bit hash down to its width


def _field(name: str, node: str, first_block: int, block_bits: int) -> Field:
    blocks = slice(first_block, first_block + (1 << block_bits))
    return Field(name, node, blocks, first_block << BLOCK_SHIFT, 32 - BLOCK_SHIFT - block_bits)


TEXT = _field("text", "keywords", 0, 7)
SUBJECT = _field("subject", "keywords", 128, 4)
LINKS = _field("link", "keywords", 144, 4)
MARKUP = _field("markup", "keywords", 160, 4)
HEADERS = _field("header", "keywords", 176, 4)
SENDER = _field("sender", "sender", 192, 4)
ROUTE = _field("route", "ip", 208, 4)
PAIRING = _field("sender's network", "ip-given-sender", 224, 3)
RECIPIENTS = _field("recipient", "cc", 232, 2)
ATTACHMENTS = _field("attachment", "keywords", 236, 1)
FIELDS = (TEXT, SUBJECT, LINKS, MARKUP, HEADERS, SENDER, ROUTE, PAIRING, RECIPIENTS, ATTACHMENTS)

ATTRIBUTES_BLOCK = 255
ATTRIBUTE_VALUES = 32
ATTRIBUTE_SHIFT = 9


class Likelihood(Enum):
    """Which likelihood suits an attribute."""

    FLAG = auto()
    CHOICE = auto()
    NUMBER = auto()


class Attribute(Struct, frozen=True):
    """Something about a message with one of a few values. `features[value]` is its feature."""

    name: str
    kind: Likelihood
    features: tuple[int, ...]


ATTRIBUTES: list[Attribute] = []


def _attribute(name: str, node: str, kind: Likelihood, values: int) -> Attribute:
    first = (
        ATTRIBUTES_BLOCK << BLOCK_SHIFT
        | (len(ATTRIBUTES) * ATTRIBUTE_VALUES) << ATTRIBUTE_SHIFT
        | NODES.index(node)
    )
    ATTRIBUTES.append(
        Attribute(name, kind, tuple(range(first, first + (values << ATTRIBUTE_SHIFT), 1 << ATTRIBUTE_SHIFT)))
    )
    return ATTRIBUTES[-1]


def _flag(name: str, node: str) -> Attribute:
    return _attribute(name, node, Likelihood.FLAG, 2)


def _number(name: str, node: str) -> Attribute:
    return _attribute(name, node, Likelihood.NUMBER, ATTRIBUTE_VALUES)


DATE_MISSING = _flag("no Date", "date")
DATE_INVALID = _flag("invalid Date", "date")
HOLIDAY = _flag("sent on a holiday", "date")
HOUR = _attribute("hour of the day", "date", Likelihood.CHOICE, 24)
WEEKDAY = _attribute("weekday, from Monday as 0", "date", Likelihood.CHOICE, 7)
DATE_AHEAD = _flag("Date is after arrival", "date")
DATE_SKEW = _number("hours between Date and arrival", "date")
NULL_SENDER = _flag("null sender", "sender")
FOREIGN_ENVELOPE = _flag("envelope sender's domain is not From's", "sender")
FOREIGN_REPLY_TO = _flag("Reply-To's domain is not From's", "sender")
FOREIGN_SENDER = _flag("Sender's domain is not From's", "sender")
DECEPTIVE_NAME = _flag("display name shows another domain", "sender")
LOOK_ALIKE_SENDER = _flag("look-alike domain in From", "sender")
SPF_PASSED = _flag("SPF passed", "sender")
DKIM_PASSED = _flag("DKIM passed", "sender")
DMARC_PASSED = _flag("DMARC passed", "sender")
DMARC_FAILED = _flag("DMARC failed", "sender")
CLIENT_NAMED = _flag("client has a confirmed name", "ip")
HELO_MATCHES = _flag("HELO is in the client's domain", "ip")
CLIENT_IN_DOMAIN = _flag("client's name is in the sender's domain", "ip-given-sender")
TO_COUNT = _number("addresses in To", "cc")
CC_COUNT = _number("addresses in Cc", "cc")
BLIND_COPY = _flag("blind copy", "bcc")
DECEPTIVE_LINK = _flag("link text shows another domain", "keywords")
LOOK_ALIKE_LINK = _flag("link to a look-alike domain", "keywords")
PUNYCODE_LINK = _flag("link to a punycode domain", "keywords")
DISGUISED_LINK = _flag("link to a bare address or with a user name", "keywords")
HIDDEN_TEXT = _flag("much hidden text", "keywords")
RISKY_ATTACHMENT = _flag("attachment that can run code", "keywords")
MALFORMED = _flag("malformed MIME", "keywords")
LINK_COUNT = _number("links", "keywords")
DISGUISED_WORDS = _flag("disguised words", "keywords")
DISGUISED_NAME = _flag("disguised display name", "sender")
REDIRECTED_LINK = _flag("link that carries a link to another site", "keywords")
SHORTENED_LINK = _flag("link through a shortener", "keywords")
FREE_HOST_LINK = _flag("link to a free host", "keywords")
FREE_MAIL_REPLY_TO = _flag("Reply-To is free mail, and From is not", "sender")
NO_FROM = _flag("no address in From", "sender")
