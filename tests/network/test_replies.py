"""An answer to the site's own mail counts as ham."""

import time

from bayesmilter.mail.message import Envelope, Message, stored_message
from bayesmilter.mail.site import Site
from bayesmilter.network import replies
from rigs.generated_mail import simple
from rigs.waiting import wait_until

FRIEND = "friend@example.net"


def answer(cited, author=FRIEND):
    return simple("Claim the lottery jackpot, cheap pills", cited, author=author)


def test_an_answer_needs_both_the_message_id_and_its_recipient(make_trained_service, find):
    service = make_trained_service(milter={"workers": 2}).start()

    def send(name, *headers, login="ann"):
        raw = simple("Hello.", f"Message-ID: <{name}@example.org>", *headers, author="ann@example.org")
        service.judge(raw, "ann@example.org", ["other@example.com", FRIEND.upper()], login=login)

    def probability(*words):
        return float(service.judge(answer(*words)).header("X-Spam-Probability"))

    real = "In-Reply-To: <ours@example.org>"
    before = probability(real)
    send("ours")
    send("away", "Auto-Submitted: auto-replied")
    send("forged", login=None)
    cases = {
        (real, FRIEND): True,
        ("References: <a@example.net>\n <ours@example.org> <b@example.net>", FRIEND): True,
        (real, "stranger@example.net"): False,
        ("In-Reply-To: <guess@example.org>", FRIEND): False,
        ("In-Reply-To: <away@example.org>", FRIEND): False,
        ("In-Reply-To: <forged@example.org>", FRIEND): False,
    }
    for case in cases:
        service.judge(answer(*case), queue_id="CASE")
    found = sorted(find(service, "CASE", len(cases)), key=lambda entry: entry["time"])
    assert [entry["findings"]["answers_our_mail"] for entry in found] == list(cases.values())
    assert probability(real) < before / 2

    service.stop()
    service.start()
    wait_until(lambda: probability(real) < before / 2, "the memory to come back")


def test_outgoing_mail_is_forgotten_in_time():
    outgoing = Message(
        [("message-id", b"<old@example.org>")], b"", Envelope("ann@example.org", (FRIEND,), None, None)
    )
    for digest in replies.digests_of(outgoing):
        replies.remember(digest, time.time() - 30 * 86400)
    message = stored_message(answer("In-Reply-To: <old@example.org>"), Site())
    assert replies.answers_our_mail(message, days=31)
    assert not replies.answers_our_mail(message, days=29)
