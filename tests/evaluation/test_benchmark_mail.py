import random
from statistics import fmean, median

import pytest

from bayesmilter.mail.message import stored_message
from bayesmilter.mail.site import Site
from benchmarks import invented_mail, padding
from benchmarks.load import Delivery
from rigs.generated_mail import simple


def test_recent_mail_has_the_stated_sizes():
    sizes = [len(invented_mail.recent(number)) for number in range(500)]
    assert median(sizes) == pytest.approx(19_000, rel=0.1)
    assert fmean(sizes) == pytest.approx(57_000, rel=0.1)
    assert sum(size > 700_000 for size in sizes) == pytest.approx(5, abs=1)


@pytest.mark.parametrize("make", [invented_mail.short, invented_mail.recent])
def test_invented_mail_is_readable_distinct_and_repeatable(make):
    messages = [stored_message(make(number), Site()) for number in range(40)]
    texts = {message.content.text or message.content.hidden_text for message in messages}  # some are pictures
    assert all(message.envelope.client for message in messages)
    assert len(texts - {""}) == 40
    assert make(7) == make(7)


def test_a_delivery_lacks_what_our_own_server_added():
    raw = invented_mail.short(1)
    delivery = Delivery.of(raw)
    assert f"({delivery.host} [{delivery.address}])".encode() in raw
    assert delivery.wire.headers[0][1].startswith(b" from app")


@pytest.mark.parametrize(
    ("pad", "visible"),
    [(padding.hidden_ham, 0), (padding.ham_before, 600), (padding.ham_after, 600), (padding.nonsense, 0)],
)
def test_padding_keeps_the_spam_and_shows_what_it_should(pad, visible):
    raw = padding.padded(simple("Claim your prize."), pad, ["agenda"] * 700, random.Random(0))
    text = stored_message(raw, Site()).content.text
    assert len(raw.split()) > 600 and "Claim your prize." in text and text.count("agenda") == visible
