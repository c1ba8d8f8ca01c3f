"""Varied ham and spam, invented here. The same number always gives the same bytes.

The classes share most of their words and all of their forms, so a filter has to learn them apart.
"""

import email.policy
import email.utils
import random
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
FIRST_ARRIVAL = datetime(2026, 3, 2, tzinfo=UTC)

COMMON = """the a and of to in for with on is are was will can we you it this that your our from at by
about have has not but if when then more new now today week time please here there all any see get
make know need want good next last order account number people work day mail help soon just""".split()
WORDS = {
    "ham": """meeting agenda minutes draft review patch release schedule budget quarter lunch train
    garden recipe library seminar thesis chapter backup server migration ticket rota holiday notes
    invoice workshop slides proposal kitchen rehearsal choir bicycle measurement compiler café
    Tuesday Thursday thanks regards attached discussed postponed 会议 报告 项目""".split(),
    "spam": """winner prize lottery jackpot casino bonus pills pharmacy discount cheap replica watches
    loan approved bitcoin profit guaranteed urgent verify suspended password inheritance million
    beneficiary exclusive offer unsubscribe miracle slimming singles FREE CASH $$$ 100% click
    claim expires congratulations voucher 发票 优惠 中奖""".split(),
}
SENDERS = {
    "ham": ("office", "accounts", "library", "builds", "rota", "editor", "workshop", "choir"),
    "spam": ("promo", "winner", "security", "deals", "noreply", "claims", "support", "offers"),
}
ATTACHMENTS = {
    "ham": (("application", "pdf", "minutes.pdf"), ("image", "png", "chart.png")),
    "spam": (("application", "zip", "claim.zip"), ("image", "gif", "offer.gif")),
}
NETWORKS = {"ham": "192.0.2", "spam": "198.51.100"}
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
CLASS_WORD_SHARE = 0.25
OTHER_CLASS_WORD_SHARE = 0.02
RARE_WORD_SHARE = 0.1


def ham(number, **options):
    return generate("ham", number, **options)


def spam(number, **options):
    return generate("spam", number, **options)


def simple(body="Hello.", *extra_headers, subject="A note", author="news@example.net"):
    """A plain message with just this text, and extra headers such as "X-Spam-Verdict: ham"."""
    head = [f"From: {author}", "To: user@example.org", f"Subject: {subject}", *extra_headers]
    return "\n".join([*head, "", body, ""]).encode()


def generate(label, number, *, stored=True):
    """One message with LF line ends. `stored` adds what our own mail server adds at delivery."""
    chance = random.Random(f"{label} {number}")
    domain = f"dept{chance.randrange(12)}.example.net" if label == "ham" else f"{_rare_word(chance)}.example"
    sender = f"{chance.choice(SENDERS[label])}@{domain}"
    arrival = FIRST_ARRIVAL + timedelta(minutes=10 * number + chance.randrange(10))
    date = email.utils.format_datetime(arrival)
    message = EmailMessage(email.policy.default)
    if stored:
        message["Return-Path"] = f"<{sender}>"
        message["Delivered-To"] = "user@example.org"
        name = f"mx.{domain}" if label == "ham" or chance.random() < 0.3 else "unknown"
        client = f"mx.{domain} ({name} [{NETWORKS[label]}.{chance.randrange(1, 255)}])"
        message["Received"] = (
            f"from {client} by mx.example.org (Postfix) with ESMTP id {chance.getrandbits(40):X} "
            f"for <user@example.org>; {date}"
        )
    chance.seed(f"{label} {number} content")  # the same message, stored or not
    if chance.random() < 0.5:
        message["Received"] = f"from desk ([10.0.0.{chance.randrange(1, 255)}]) by mx.{domain}; {date}"
    message["From"] = f"{sender.partition('@')[0].title()} <{sender}>"
    message["To"] = "user@example.org" if chance.random() < 0.8 else f"list@{domain}"
    if chance.random() < 0.2:
        message["Cc"] = f"{chance.choice(SENDERS['ham'])}@example.org"
    message["Subject"] = _sentence(chance, label, 3, 7)
    message["Date"] = date
    message["Message-ID"] = f"<{number}.{chance.getrandbits(32):x}@{domain}>"
    _add_content(message, chance, label, domain)
    return message.as_bytes()


def write_maildir(path, messages):
    for name in ("cur", "new", "tmp"):
        (path / name).mkdir(parents=True, exist_ok=True)
    for number, raw in enumerate(messages, len(list((path / "cur").iterdir()))):
        (path / "cur" / f"{1772409600 + number}.M{number}.mx:2,S").write_bytes(raw)
    return path


def write_mbox(path, messages):
    separator = b"From news@example.net Mon Mar  2 00:00:00 2026\n"
    with path.open("wb") as box:
        box.writelines(separator + raw.replace(b"\nFrom ", b"\n>From ") + b"\n" for raw in messages)
    return path


def write_index(folder, labelled):
    """A file for each (label, message), and the index that lists them, whose path is returned."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "index").open("w") as index:
        for number, (label, raw) in enumerate(labelled):
            (folder / f"{number}.eml").write_bytes(raw)
            print(label, f"{number}.eml", file=index)
    return folder / "index"


def _add_content(message, chance, label, domain):
    paragraphs = [_sentence(chance, label, 15, 40) + "." for _ in range(chance.randint(2, 6))]
    link = f"https://www.{domain}/{_rare_word(chance)}"
    text = "\n\n".join([*paragraphs, link])
    anchor = f'<a href="{link}">{_sentence(chance, label, 2, 4)}</a>'
    page = "<html><body>" + "\n".join(f"<p>{part}</p>" for part in [*paragraphs, anchor]) + "</body></html>"
    encoding = chance.choice(("quoted-printable", "base64", "8bit"))
    form = chance.choices(("plain", "html", "both"), (5, 2, 3) if label == "ham" else (2, 5, 3))[0]
    if form == "html":
        message.set_content(page, subtype="html", cte=encoding)
    else:
        message.set_content(text, cte=encoding)
    if form == "both":
        message.add_alternative(page, subtype="html", cte=encoding)
    if chance.random() < 0.15:
        kind, subtype, filename = chance.choice(ATTACHMENTS[label])
        message.add_attachment(chance.randbytes(chance.randint(200, 4000)), kind, subtype, filename=filename)
    for part in message.walk():
        if part.is_multipart():
            part.set_boundary(f"part-{chance.getrandbits(64):x}")


def _sentence(chance, label, shortest, longest):
    return " ".join(_word(chance, label) for _ in range(chance.randint(shortest, longest)))


def _word(chance, label):
    if chance.random() < RARE_WORD_SHARE:
        return _rare_word(chance)
    if chance.random() < OTHER_CLASS_WORD_SHARE:
        return chance.choice(WORDS["spam" if label == "ham" else "ham"])
    return chance.choice(WORDS[label] if chance.random() < CLASS_WORD_SHARE else COMMON)


def _rare_word(chance):
    return "".join(chance.choices(SYLLABLES, k=chance.randint(2, 4)))
