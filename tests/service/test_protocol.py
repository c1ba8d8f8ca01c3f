"""The milter protocol's corners, through a client that can do what Postfix seldom does."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rigs.generated_mail import GTUBE, ham, simple, spam
from rigs.milter_client import Wire


@pytest.fixture
def service(make_trained_service):
    return make_trained_service(dns={"enabled": False}).start()


def test_interleaved_connections_with_pauses_score_as_lone_ones_do(service):
    """Pauses move a connection between libmilter's threads, which numpy in a callback cannot survive."""
    messages = [make(5000 + number, stored=False) for number in range(12) for make in (ham, spam)]
    expected = [service.judge(raw).added for raw in messages]
    together = threading.Barrier(8)

    def send(share):
        with service.connect(pause=0.004) as connection:
            together.wait()
            return [connection.send(raw).added for raw in share]

    with ThreadPoolExecutor(8) as pool:
        shares = pool.map(send, [messages[start : start + 3] for start in range(0, 24, 3)])
    assert [added for share in shares for added in share] == expected
    assert service.metric("bayesmilter_restarts_total") == service.metric("bayesmilter_errors_total") == 0


def test_chunks_may_split_anywhere_and_a_mail_server_may_offer_no_options(service):
    raw = simple("Grüße: the 会议 agenda", "Content-Type: text/plain; charset=utf-8")
    expected = [(name, value.removeprefix(" ")) for name, value in service.judge(raw).added]
    with service.connect(offer=0) as connection:
        connection.begin()
        assert connection.finish(raw, chunk=1).added == expected


def test_the_prior_follows_the_recipient_and_an_outbreak(make_service):
    service = make_service(
        prior={"domains": {"shy.example": 0.01}, "live": True}, dns={"enabled": False}
    ).start()
    with service.connect() as connection:

        def probability(recipient):
            return float(connection.send(simple(), "a@example.net", [recipient]).header("X-Spam-Probability"))

        before, shy = probability("a@example.org"), probability("a@shy.example")
        for _ in range(200):
            connection.send(
                simple("FREE cash! Click here to claim your money, guaranteed", subject="FREE $$$")
            )
        assert probability("a@shy.example") == shy < before < probability("a@example.org")
    assert service.metric("bayesmilter_live_prior") > 0.3


def test_bytes_that_are_not_utf8_still_get_a_real_verdict(service):
    wire = Wire([(b"X-\xff", b"a"), (b"Subject", b"\xff\xfe"), (b"X-Spam-Verdict", b"ham")], GTUBE.encode())
    with service.connect(helo="\udcff") as connection:
        outcome = connection.send(wire, "\udcff@\udcfe.example", ["\udcff"], queue_id="\udcff")
        assert (outcome.header("X-Spam-Verdict"), outcome.changed) == ("spam", [("X-Spam-Verdict", 1, "")])
        assert connection.send(wire, login="\udcff").header("X-Spam-Verdict") == "skipped"
        assert connection.send(Wire([], b""), "").header("X-Spam-Probability")


def test_nothing_from_mail_reaches_the_log_raw_or_the_metrics_at_all(service):
    with service.connect(helo="secret\n") as connection:
        raw = simple("secret", subject="secret", author="secret@example.net")
        connection.send(raw, "secret@example.net", queue_id="A\ninfo: \x1b[2Jforged")
    assert r"queue_id=A\ninfo: \x1b[2Jforged client=" in service.wait_for_log("forged")
    assert "secret" not in service.log
    assert not any(word in str(service.samples()) for word in ("secret", "example", "203.0.113"))
