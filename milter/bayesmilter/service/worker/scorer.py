"""Reads, scores and decides on a message, on the worker's scoring thread.

numpy and other C extensions hang or abort the process when a libmilter thread runs them. So a callback hands
its message over, waits under a deadline, and gets plain values back.
"""

import threading
from queue import SimpleQueue
from time import monotonic, time

from msgspec import Struct
from msgspec.structs import replace

from bayesmilter.config.rules import Origin
from bayesmilter.config.settings import Config
from bayesmilter.features.evidence import Evidence
from bayesmilter.features.extract import extract
from bayesmilter.mail.authentication import trusted_results
from bayesmilter.mail.domains import domain_of
from bayesmilter.mail.message import Client, Envelope, Message
from bayesmilter.model.info import ModelInfo
from bayesmilter.model.model import Model, Score
from bayesmilter.model.prior import LiveShare, share_for, site_share
from bayesmilter.monitoring import log, metrics
from bayesmilter.network import replies
from bayesmilter.network.lookups import DnsChecks, findings_from
from bayesmilter.network.results import Findings
from bayesmilter.policy import Decision, PolicyInput, decide, failing
from bayesmilter.service.front.session import Arrival, Transaction
from bayesmilter.service.reloader import Reloader

_NO_FINDINGS = Findings()
_NO_ORIGIN = Origin()


class Judgement(Struct, frozen=True):
    message: Message
    findings: Findings
    evidence: Evidence
    score: Score
    probability: float  # the score's, or 1 for GTUBE
    model: ModelInfo


class _Case:
    __slots__ = ("abandoned", "arrival", "config", "decided", "result", "transaction")

    result: tuple[Decision, Judgement | None]

    def __init__(self, transaction: Transaction, arrival: Arrival, config: Config) -> None:
        self.transaction = transaction
        self.arrival = arrival
        self.config = config
        self.abandoned = False
        self.decided = threading.Lock()  # a bare lock is the cheapest way to wait
        self.decided.acquire()


class Judge:
    def __init__(self, models: Reloader, dns: DnsChecks) -> None:
        self._models = models
        self._dns = dns
        self._cases: SimpleQueue[_Case] = SimpleQueue()
        self._busy_since: float | None = None
        self._live_share: LiveShare | None = None
        threading.Thread(target=self._work, name="scoring", daemon=True).start()

    @property
    def seconds_on_message(self) -> float:
        since = self._busy_since
        return 0.0 if since is None else monotonic() - since

    def hear(
        self, transaction: Transaction, arrival: Arrival, config: Config
    ) -> tuple[Decision, Judgement | None]:
        """Decide on a message within the deadline. There is no judgement if that fails."""
        case = _Case(transaction, arrival, config)
        self._cases.put(case)
        if case.decided.acquire(True, config.milter.deadline):
            return case.result
        case.abandoned = True
        log.fault("deadline", f"a message was not scored within the deadline of {config.milter.deadline} s")
        return failing(config.policy, "deadline"), None

    def _work(self) -> None:
        while True:
            self._settle(self._cases.get())

    def _settle(self, case: _Case) -> None:
        if case.abandoned:
            return
        self._busy_since = monotonic()
        try:
            case.result = self._judge(case.transaction, case.arrival, case.config, self._models.model)
        except Exception as problem:
            log.fault("scoring", f"scoring failed: {log.described(problem)}")
            case.result = failing(case.config.policy, "scoring-failed"), None
        self._busy_since = None
        case.decided.release()

    def _judge(
        self, transaction: Transaction, arrival: Arrival, config: Config, model: Model
    ) -> tuple[Decision, Judgement]:
        message = Message(transaction.headers, transaction.take_body(), arrival.envelope)
        findings = self._findings(message, arrival)
        if config.replies.enabled and replies.answers_our_mail(message, config.replies.days):
            findings = replace(findings, answers_our_mail=True)
        evidence = extract(message, config.site, findings)
        recipients = arrival.envelope.recipients
        score = model.score(evidence, share_for(config.prior, model.info, recipients))
        gtube, steady_probability = message.is_gtube, None
        if config.prior.live and not gtube:
            steady_probability, score = (
                score.probability,
                self._with_live_prior(score, recipients, config, model),
            )
        facts = PolicyInput(
            probability=1.0 if gtube else score.probability,
            gtube=gtube,
            recipients=recipients,
            all_recipients_known="recipients" not in transaction.limits_hit,
            relayed=arrival.relayed,
            origin=_origin(message, arrival, config) if config.rules else _NO_ORIGIN,
            steady_probability=steady_probability,
        )
        judgement = Judgement(message, findings, evidence, score, facts.probability, model.info)
        return decide(facts, config, model.info), judgement

    def _with_live_prior(
        self, score: Score, recipients: tuple[str, ...], config: Config, model: Model
    ) -> Score:
        self._live_share = self._live_share or LiveShare(site_share(config.prior, model.info))
        share = self._live_share.within(config.prior.live_bounds)
        self._live_share.observe(score.with_prior(share).probability)
        metrics.LIVE_PRIOR.set(share)
        return score.with_prior(share_for(config.prior, model.info, recipients, live=share))

    def _findings(self, message: Message, arrival: Arrival) -> Findings:
        client = arrival.envelope.client
        if client is None:
            return _NO_FINDINGS
        from_domain = self._dns.domain(domain_of(message.author), client.address)
        return findings_from(client, arrival.client_name, arrival.sender_domain, from_domain)


def warm_up(model: Model, config: Config) -> None:
    """Score one message, so that tables made at first use are made before the fork, and shared."""
    headers = [
        ("from", b"A <a@example.org>"),
        ("date", b"1 Jan 2026 00:00 +0000"),
        ("content-type", b"text/html"),
    ]
    envelope = Envelope("a@example.org", ("b@example.org",), Client("192.0.2.1", "example.org", ""), time())
    message = Message(headers, b'<a href="https://example.org/">a</a>', envelope)
    model.score(extract(message, config.site, _NO_FINDINGS))


def _origin(message: Message, arrival: Arrival, config: Config) -> Origin:
    return Origin(
        client=arrival.address,
        senders=tuple(filter(None, (arrival.envelope.sender, message.author))),
        results=trusted_results(message, config.site),
    )
