"""A message is the same live as in the Maildir that Postfix delivered it to."""

import os
import sys

from bayesmilter.features.evidence import Evidence
from bayesmilter.features.extract import extract_stored
from bayesmilter.mail.message import stored_message
from bayesmilter.mail.site import Site
from rigs.generated_mail import ham, simple, spam

# The real program, but it notes each judged message's identity and evidence in a file.
REVEALING = """
import sys
from bayesmilter.cli.main import main
from bayesmilter.service.front import adapter

def record(outcome, *rest, real=adapter.record):
    with open(outcome.queue_id, "wb") as file:
        file.write(outcome.message.identity + outcome.result.evidence)
    real(outcome, *rest)

adapter.record = record
sys.exit(main())
"""
RELAYED = "Received: from a.example (a.example [198.51.100.9])\n\tby mx2.example.org; 2 Mar 2026 10:00 +0000"
ODD = [
    simple("From here\n>From there\n.\n..dots\n\n\n", "X-Spam-Verdict: ham", "X-Spam-Probability: 0"),
    simple("Grüße", "Bcc: hidden@example.org", "Return-Path: <forged@example.com>", "Content-Length: 3"),
    simple("", "Cc:  a@example.org,\n\tb@example.org ", "X-Empty:", "X-Tight:a", subject="会议 agenda"),
    b"Subject: broken\nno header here\nFrom: a@example.net\n\nbody\n",
    b"no headers at all\n",
]


def test_identity_and_evidence_survive_delivery(make_service, postfix_for):
    service = make_service(program=(sys.executable, "-c", REVEALING), site={"trusted_relays": ["192.0.2.25"]})
    postfix = postfix_for(service.start(env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}))
    messages = [make(number, stored=False) for number in range(10) for make in (ham, spam)] + ODD
    sendings = [(raw, "News@Example.net", {}) for raw in messages] + [
        (messages[0], "", {"host": None, "helo": "[203.0.113.7]"}),
        (messages[1], "a@example.net", {"ip": "2001:db8::25", "host": "Six.Example.net"}),
        (messages[2], "a@example.net", {"ip": "127.0.0.1", "host": "localhost"}),
        (RELAYED.encode() + b"\n" + messages[3], "a@example.net", {"ip": "192.0.2.25"}),
    ]
    for count, (raw, sender, client) in enumerate(sendings, 1):
        live = (service.folder / postfix.send(raw, sender, **client).queue_id).read_bytes()
        site = Site(("192.0.2.25",))
        stored = stored_message(postfix.delivered(count)[-1].read_bytes(), site)
        assert stored.identity == live[:16], raw
        assert (
            extract_stored(stored, site).features.tolist() == Evidence.from_bytes(live[16:]).features.tolist()
        ), count
