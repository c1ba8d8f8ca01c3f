"""Asks DNS through c-ares, on a thread of its own, so that a libmilter callback runs no C extension."""

import threading
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import pycares
from msgspec.structs import replace

from bayesmilter.config.endpoints import nameserver
from bayesmilter.monitoring import log, metrics
from bayesmilter.network.records import FAILURE_TTL, Answer, DnsOutcome, Inquiry, Question, RecordType

MAX_QUESTIONS_IN_FLIGHT = 2000
MAX_RECORDS = 100
FIRST_TRY_SECONDS = 0.5  # c-ares doubles it for each further try
TRIES = 4
QUESTIONS_PER_CHANNEL = 5000  # only time limits a channel's own cache, so we start a new one
NEGATIVE_TTL = 60.0  # after which c-ares answers from its cache, for as long as the zone's SOA allows
CACHED_TEXTS, MAX_CACHED_LENGTH, MAX_CACHED_SECONDS = 1000, 4000, 300.0
PROBE_SECONDS = 3.0
FAILURES_TO_WARN = 20  # in a row; one broken domain gives two


_OUTCOMES: dict[int | None, DnsOutcome] = {
    pycares.errno.ARES_ENOTFOUND: "no_name",
    pycares.errno.ARES_EBADNAME: "no_name",
    pycares.errno.ARES_ENODATA: "no_data",
    pycares.errno.ARES_ETIMEOUT: "timeout",
}


class _Round:
    def __init__(self, inquiry: Inquiry, questions: list[Question], known: dict[Question, Answer]) -> None:
        self.inquiry = inquiry
        self.questions = questions
        self.missing = set(questions) - known.keys()
        self.answers = known


class Resolver:
    """`start` may be called from any thread. Inquiries run on the resolver's."""

    def __init__(self, nameservers: tuple[str, ...] | None) -> None:
        self._nameservers = nameservers
        self._steps: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._in_flight: dict[Question, list[_Round]] = {}
        # Many domains include the same SPF records, and c-ares would decode its own copy each time.
        self._texts: dict[Question, tuple[float, Answer]] = {}
        self._channel: pycares.Channel | None = None
        self._asked = 0
        self._failures_in_a_row = 0
        threading.Thread(target=self._work, name="dns", daemon=True).start()

    def start(self, inquiry: Inquiry) -> None:
        self._steps.put(partial(self._advance, inquiry, None))

    def use(self, nameservers: tuple[str, ...] | None) -> None:
        self._steps.put(partial(self._switch, nameservers))

    def _work(self) -> None:
        while True:
            self._steps.get()()

    def _switch(self, nameservers: tuple[str, ...] | None) -> None:
        self._nameservers, self._channel = nameservers, None
        self._texts.clear()

    def _advance(self, inquiry: Inquiry, answers: list[Answer] | None) -> None:
        try:
            questions = next(inquiry) if answers is None else inquiry.send(answers)
        except StopIteration:
            return
        known = {question: answer for question in questions if (answer := self._cached(question))}
        if len(known) == len(set(questions)):
            self._advance(inquiry, [known[question] for question in questions])
        elif len(self._in_flight) >= MAX_QUESTIONS_IN_FLIGHT:
            metrics.LIMITS.add("dns_questions")
            self._advance(inquiry, [Answer("failure")] * len(questions))
        else:
            waiting = _Round(inquiry, questions, known)
            for question in waiting.missing:
                if question not in self._in_flight:
                    self._ask(question)
                self._in_flight.setdefault(question, []).append(waiting)

    def _cached(self, question: Question) -> Answer | None:
        expires, answer = self._texts.get(question, (0.0, None))
        return replace(answer, ttl=left) if answer and (left := expires - monotonic()) > 0 else None

    def _keep(self, question: Question, answer: Answer) -> None:
        if question[1] == "TXT" and answer.records and sum(map(len, answer.records)) <= MAX_CACHED_LENGTH:
            if len(self._texts) >= CACHED_TEXTS:
                self._texts.clear()
            self._texts[question] = monotonic() + min(answer.ttl, MAX_CACHED_SECONDS), answer

    def _ask(self, question: Question) -> None:
        def deliver(answer: Answer) -> None:
            self._steps.put(partial(self._answered, question, answer))

        try:
            if self._channel is None or self._asked >= QUESTIONS_PER_CHANNEL:
                # The old one lives until its last answer has come.
                self._channel, self._asked = _open_channel(self._nameservers), 0
            self._asked += 1
            _query(self._channel, question, deliver)
        except (pycares.AresError, ValueError):
            deliver(Answer("failure"))

    def _answered(self, question: Question, answer: Answer) -> None:
        rounds = self._in_flight.pop(question, None)
        if rounds is None:  # c-ares reports some errors twice: to the callback and to the caller
            return
        self._note(answer)
        self._keep(question, answer)
        for waiting in rounds:
            waiting.answers[question] = answer
            waiting.missing.remove(question)
            if not waiting.missing:
                self._advance(waiting.inquiry, [waiting.answers[asked] for asked in waiting.questions])

    def _note(self, answer: Answer) -> None:
        metrics.DNS_QUESTIONS.add(answer.outcome)
        if answer.failed:
            self._failures_in_a_row += 1
            if self._failures_in_a_row == FAILURES_TO_WARN:
                log.warning(f"DNS is failing ({answer.outcome}), so mail is judged without it")
        else:
            if self._failures_in_a_row >= FAILURES_TO_WARN:
                log.info("DNS answers again")
            self._failures_in_a_row = 0


def ask_once(nameservers: tuple[str, ...] | None, name: str, kind: RecordType) -> Answer:
    """Ask one question and wait for it, as a test of the resolver."""
    answers: SimpleQueue[Answer] = SimpleQueue()
    try:
        _query(_open_channel(nameservers), (name, kind), answers.put)
        return answers.get(timeout=PROBE_SECONDS)
    except pycares.AresError:
        return Answer("failure")
    except Empty:
        return Answer("timeout")


def _open_channel(nameservers: tuple[str, ...] | None) -> pycares.Channel:
    servers = [str(nameserver(server)) for server in nameservers or ()]
    return pycares.Channel(servers=servers, timeout=FIRST_TRY_SECONDS, tries=TRIES)


def _query(channel: pycares.Channel, question: Question, deliver: Callable[[Answer], None]) -> None:
    name, kind = question
    code = getattr(pycares, f"QUERY_TYPE_{kind}")
    channel.query(name, code, callback=lambda result, status: deliver(_answer(kind, code, result, status)))


def _answer(kind: RecordType, code: int, result: Any, status: int | None) -> Answer:
    if result is None:
        outcome = _OUTCOMES.get(status, "failure")
        return Answer(outcome, (), NEGATIVE_TTL if outcome in ("no_name", "no_data") else FAILURE_TTL)
    found = [record.data for record in result.answer if record.type == code]  # CNAMEs are followed for us
    if not found:
        return Answer("no_data", (), NEGATIVE_TTL)
    if kind == "MX":
        records = [host for _, host in sorted((data.priority, data.exchange.lower()) for data in found)]
    elif kind == "TXT":  # a domain may have any number that are for others
        texts = [data.data.decode("latin-1") for data in found]
        records = sorted(
            texts, key=lambda text: not text.lower().startswith(("v=spf1", "v=dmarc1", "v=dkim1"))
        )
    else:
        records = sorted(data.dname.lower() if kind == "PTR" else data.addr for data in found)
    return Answer("answer", tuple(records[:MAX_RECORDS]), min(record.ttl for record in result.answer))
