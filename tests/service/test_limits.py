"""Outsized mail through the socket, under a cap on memory, and with the deadline as the cap on time."""

import resource

import psutil
import pytest

from bayesmilter.mail.limits import MAX_RECIPIENTS
from rigs.milter_client import Wire

MEMORY_CAP = 768 << 20
KEPT_MEMORY = 32 << 20
FORGERIES = [(b"X-Spam-Verdict", b"ham"), (b"x-spam-verdict", b"ham")]


def nested(depth):
    part = b"--b%d\r\nContent-Type: multipart/mixed; boundary=b%d\r\n\r\n"
    body = b"".join(part % (level, level + 1) for level in range(depth))
    return [(b"Content-Type", b"multipart/mixed; boundary=b0")], body


CASES = {
    "bytes": lambda: ([], b"word word\r\n" * ((50 << 20) // 11)),
    "headers": lambda: ([(b"X-Filler-%d" % number, b"a") for number in range(50_000)], b"word"),
    "nesting": lambda: nested(5000),
    "tags": lambda: ([(b"Content-Type", b"text/html")], b"<div>" * 1_000_000),
    "recipients": lambda: ([], b"word"),
}


@pytest.mark.parametrize("limit", CASES)
def test_past_a_limit_we_judge_what_we_have_and_still_delete_forgeries(make_service, limit):
    service = make_service(milter={"deadline": 3})
    service.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)))
    service.judge(Wire([], b"word"))
    children = psutil.Process(service.process.pid).children()
    before = [child.memory_info().rss for child in children]

    headers, body = CASES[limit]()
    count = MAX_RECIPIENTS + 1 if limit == "recipients" else 1
    recipients = [f"user{number}@example.org" for number in range(count)]
    outcome = service.judge(Wire(headers + FORGERIES, body), "a@example.net", recipients)
    assert outcome.header("X-Spam-Probability")
    assert outcome.changed == [("X-Spam-Verdict", 2, ""), ("X-Spam-Verdict", 1, "")]
    assert limit in service.wait_for_log("limits=").rpartition("limits=")[2].split(",")
    assert service.metric("bayesmilter_limits_total", limit=limit) == 1
    for child, earlier in zip(children, before, strict=True):
        assert child.memory_info().rss < earlier + KEPT_MEMORY
