"""A scoring process. Its main thread scores one message at a time, within limits on CPU time and memory.

The sidecar thread swaps in new models and configs. The process ends when the front process does.
"""

import socket
import time
from contextlib import suppress
from importlib import import_module

from bayesmilter.config.settings import Config
from bayesmilter.errors import described
from bayesmilter.features.links import site_of
from bayesmilter.mail.domains import registered_domain
from bayesmilter.mail.message import Client, Envelope, Message
from bayesmilter.model.model import Model
from bayesmilter.model.prior import LiveShare
from bayesmilter.model.shared import SharedModel
from bayesmilter.monitoring import log, metrics
from bayesmilter.network.blocklists import MAX_LINK_DOMAINS
from bayesmilter.processes.channel import receive_frame, send_frame
from bayesmilter.processes.limits import TimeLimit, limit_this_process
from bayesmilter.scoring import score_message
from bayesmilter.service.child import ControlChannel
from bayesmilter.service.worker.protocol import ScoringFailure, ScoringResult, decode_request, encode
from bayesmilter.service.worker.sidecar import Sidecar


def run_worker(control: ControlChannel, channel: socket.socket, model: SharedModel) -> None:
    sidecar = Sidecar(control, model)
    limit_this_process()
    live_share = LiveShare()
    with suppress(EOFError, ConnectionError):
        while True:
            reply = _score(*receive_frame(channel), sidecar, control.config, live_share)
            send_frame(channel, encode(reply))


def warm_up(model: Model, config: Config) -> None:
    """Score one message, so that what is loaded at first use is loaded before the fork, and shared."""
    headers = [
        ("from", b"A <a@example.org>"),
        ("date", b"1 Jan 2026 00:00 +0000"),
        ("content-type", b"text/html"),
    ]
    client = Client("192.0.2.1", "example.org", "")
    envelope = Envelope("a@example.org", ("b@example.org",), client, time.time())
    score_message(Message(headers, b'<a href="https://example.org/">a</a>', envelope), model, config)
    registered_domain("xn--p1ai")  # the list of suffixes in punycode
    for module in (
        "cryptography.hazmat.primitives.serialization",
        "ada_url",
        "chardetng_py",
        "tinycss2.color4",
    ):
        import_module(module)


def _score(
    head: bytes, body: bytes, sidecar: Sidecar, config: Config, live_share: LiveShare
) -> ScoringResult | ScoringFailure:
    request = decode_request(head)
    try:
        with TimeLimit():
            message = Message(request.headers, body, request.envelope)
            message.limits_hit |= request.limits_hit
            if request.fault:
                message.fall_back(request.fault)
            judgement, evidence = score_message(
                message, sidecar.model, config, request.delivery, live_share, sidecar.preferences
            )
    except Exception as problem:
        log.fault("scoring", f"scoring failed: {described(problem)}")
        return ScoringFailure("error", has_ended=False)
    if config.prior.live:
        metrics.LIVE_PRIOR.set(live_share.latest)
    links = message.content.links if config.blocklists else []
    link_domains = list(dict.fromkeys([site_of(link.host) for link in links]))[:MAX_LINK_DOMAINS]
    return ScoringResult(judgement, evidence.to_bytes(), message.limits_hit, link_domains)
