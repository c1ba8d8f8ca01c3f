"""libmilter's callbacks.

libmilter's state is one per process. It moves a connection between its threads, which numpy and other C
extensions that take the GIL themselves do not survive, so a callback never reads a body or scores.
"""

import os
import socket
import threading
from contextlib import suppress
from random import getrandbits
from time import monotonic

import milter

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mail.domains import envelope_address
from bayesmilter.mail.message import Message
from bayesmilter.monitoring import log, metrics
from bayesmilter.network.checks import Inquiries, start_early
from bayesmilter.network.lookups import LookupCache
from bayesmilter.policy import Decision, failing, skipping
from bayesmilter.scoring import Delivery
from bayesmilter.service.front.outcome import Outcome
from bayesmilter.service.front.record import record
from bayesmilter.service.front.reply import Context, carry_out
from bayesmilter.service.front.session import Session, Transaction
from bayesmilter.service.front.workers import Scored, Workers
from bayesmilter.service.worker.protocol import ScoringRequest, ScoringResult
from bayesmilter.text import printable

if not hasattr(milter, "main"):  # the source tree's own milter/ folder imports as an empty package
    raise UserError("pymilter is not installed: run ./setup.sh, or pip install pymilter")


CONTINUE: int = milter.CONTINUE
ACTIONS = milter.ADDHDRS | milter.CHGHDRS | milter.QUARANTINE | milter.SETSYMLIST
# MAIL gets a reply, since Postfix would otherwise keep it in its buffer until DATA, and DNS would start late.
UNANSWERED = sum(getattr(milter, f"P_NR_{event}") for event in ("CONN", "HELO", "RCPT", "HDR", "EOH", "BODY"))
# Sendmail gives the queue id at MAIL, and Postfix at the end.
# `j` always has a value. After an empty list, libmilter would still show the last message's macros.
MACROS = (
    (milter.M_CONNECT, "{client_resolve}"),
    (milter.M_ENVFROM, "i j {auth_authen}"),
    (milter.M_EOM, "i"),
)
REFERENCE_BITS = 48


def open_placeholder(listener: socket.socket) -> int:
    """Have libmilter open a throwaway socket of `listener`'s family, and return its descriptor.

    libmilter cannot be given a socket, so the front process puts ours in that descriptor's place.
    """
    path = ""
    if listener.family == socket.AF_UNIX:
        path = os.path.join(os.path.dirname(listener.getsockname()), f".{os.getpid()}")
        milter.setconn(f"unix:{path}")
    else:
        milter.setconn("inet6:0@[::1]" if listener.family == socket.AF_INET6 else "inet:0@[127.0.0.1]")
    milter.register("bayesmilter")
    descriptor = os.dup(listener.fileno())  # the lowest free one, which libmilter is about to get
    os.close(descriptor)
    try:
        milter.opensocket(True)
    except milter.error:
        raise UserError("libmilter could not open a socket; it gives the reason to syslog") from None
    if path:
        os.unlink(path)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), descriptor, inheritable=False)
    return descriptor


class Adapter:
    def __init__(self, config: Config, lookups: LookupCache, workers: Workers) -> None:
        self.config = config
        self.lookups = lookups
        self.connections: set[Session] = set()
        self.open_messages: set[Session] = set()
        self.finished = threading.Event()  # no message is open, and none will be opened
        self._finishing = False
        self._workers = workers
        self._answering: dict[Session, float] = {}  # since when
        # Over TCP, Postfix waits 40 ms for an acknowledgement unless we reply to DATA.
        self._unwanted = milter.P_NOUNKNOWN | (
            milter.P_NODATA if isinstance(config.milter.endpoint, str) else 0
        )

    def serve(self) -> None:
        """Run libmilter. It returns only if libmilter gives up."""
        milter.set_connect_callback(self._connect)
        milter.set_helo_callback(self._helo)
        milter.set_envfrom_callback(self._mail)
        milter.set_envrcpt_callback(self._recipient)
        milter.set_header_callback(self._header)
        milter.set_eoh_callback(self._end_of_headers)
        milter.set_body_callback(self._body)
        milter.set_eom_callback(self._end_of_message)
        milter.set_abort_callback(self._abort)
        milter.set_close_callback(self._close)
        milter.set_exception_policy(CONTINUE)  # ACCEPT would skip the end, where forged headers are deleted
        milter.register("bayesmilter", negotiate=self._negotiate)
        milter.main()

    def finish(self) -> None:
        """Set `finished` at the first moment when no message is open."""
        self._finishing = True
        if not self.open_messages:
            self.finished.set()

    def count_waiting(self, seconds: float) -> int:
        """How many callbacks have been at a message's end for this long. Each is counted once."""
        overdue = [
            session for session, since in self._answering.copy().items() if since < monotonic() - seconds
        ]
        return sum(self._answering.pop(session, None) is not None for session in overdue)

    def _negotiate(self, context: Context, options: list[int]) -> int:
        actions, offer = options[0] & ACTIONS, options[1]
        unanswered = UNANSWERED if offer & UNANSWERED == UNANSWERED else 0
        options[:] = actions, unanswered | (offer & (self._unwanted | milter.P_HDR_LEADSPC)), 0, 0
        if actions & milter.SETSYMLIST:
            for stage, names in MACROS:
                context.setsymlist(stage, names)
        session = Session(milter.NOREPLY if unanswered else CONTINUE, bool(offer & milter.P_HDR_LEADSPC))
        context.setpriv(session)
        self.connections.add(session)
        return CONTINUE

    def _connect(self, context: Context, host: str, _family: int, address: object) -> int:
        session: Session = context.getpriv()
        if isinstance(address, tuple):
            session.address = address[0].removeprefix("::ffff:") if "." in address[0] else address[0]
        confirmed = context.getsymval("{client_resolve}") == "OK" and not host.startswith("[")
        session.name = host.lower().rstrip(".") if confirmed else ""
        return session.no_reply

    def _helo(self, context: Context, name: str) -> int:
        session: Session = context.getpriv()
        session.helo = name
        return session.no_reply

    def _mail(self, context: Context, sender: bytes, *_parameters: bytes) -> int:
        session: Session = context.getpriv()
        self.open_messages.add(session)
        if self._finishing and self.finished.is_set():
            threading.Event().wait()  # the process is about to end, and must not leave half a message
        try:
            authenticated = bool(context.getsymval("{auth_authen}"))
        except UnicodeDecodeError:
            authenticated = True
        session.transaction = transaction = Transaction(envelope_address(sender), authenticated)
        envelope = session.announced(transaction.sender, self.config.site)
        if envelope and not skipping(self.config.policy, session.address, authenticated):
            start_early(envelope, self.config, self.lookups)
        return CONTINUE

    def _recipient(self, context: Context, recipient: bytes, *_parameters: bytes) -> int:
        session: Session = context.getpriv()
        assert session.transaction
        session.transaction.add_recipient(recipient)
        return session.no_reply

    def _header(self, context: Context, name: str, value: bytes) -> int:
        session: Session = context.getpriv()
        assert session.transaction
        session.transaction.add_header(name, value if session.has_leading_space else b" " + value)
        return session.no_reply

    def _end_of_headers(self, context: Context) -> int:
        session: Session = context.getpriv()
        assert session.transaction
        self._start_checks(session, session.transaction, self.config)
        return session.no_reply

    def _body(self, context: Context, chunk: bytes) -> int:
        session: Session = context.getpriv()
        assert session.transaction
        session.transaction.add_chunk(chunk)
        return session.no_reply

    def _end_of_message(self, context: Context) -> int:
        session: Session = context.getpriv()
        try:
            assert session.transaction  # libmilter enforces the order of events
            return self._answer(context, session, session.transaction, self.config)
        finally:
            self._answering.pop(session, None)
            self._end(session)

    def _abort(self, context: Context) -> int:
        self._end(context.getpriv())
        return CONTINUE

    def _close(self, context: Context) -> int:
        if session := context.getpriv():
            self._end(session)
            self.connections.discard(session)
        return CONTINUE

    def _end(self, session: Session) -> None:
        session.transaction = None
        self.open_messages.discard(session)
        if self._finishing:
            self.finish()

    def _answer(self, context: Context, session: Session, transaction: Transaction, config: Config) -> int:
        self._answering[session] = ended = monotonic()
        reference = f"{getrandbits(REFERENCE_BITS):012x}"
        outcome = Outcome(
            reference, session.address, transaction.authenticated, failing(config.policy, "internal-error")
        )
        try:
            self._decide(outcome, session, transaction, config, ended)
        except Exception as problem:
            log.internal_error(problem)
        with suppress(UnicodeDecodeError):
            outcome.queue_id = context.getsymval("i") or ""
        status = CONTINUE
        try:
            status = carry_out(
                context, session, transaction, outcome.decision, outcome.result, reference, config.policy
            )
        except milter.error as problem:
            log.fault(
                "reply",
                f"the mail server did not take the answer for {printable(outcome.queue_id)}: {problem}",
            )
            outcome.decision, outcome.result = Decision("error", "accept", "reply-failed"), None
        try:
            record(outcome, monotonic() - ended, config)
        except Exception as problem:
            log.internal_error(problem)
        return status

    def _start_checks(self, session: Session, transaction: Transaction, config: Config) -> Message:
        message = session.end_headers(transaction, config.site)
        if not skipping(config.policy, session.address, transaction.authenticated):
            transaction.inquiries = Inquiries(message, config, self.lookups)
        return message

    def _decide(
        self, outcome: Outcome, session: Session, transaction: Transaction, config: Config, ended: float
    ) -> None:
        outcome.message = message = transaction.message or self._start_checks(session, transaction, config)
        if skipped := skipping(config.policy, session.address, transaction.authenticated):
            outcome.decision = skipped
            return
        with transaction.body:
            message.set_body(transaction.body.getvalue())
        outcome.client = transaction.client
        inquiries = transaction.inquiries or Inquiries(message, config, self.lookups)

        def score() -> Scored:
            relayed, names = session.is_relay(config.site), transaction.headers.names
            delivery = Delivery(inquiries.results, transaction.client, relayed, inquiries.published, names)
            request = ScoringRequest(message.headers, message.envelope, message.limits_hit, delivery)
            return self._workers.score(request, message.body, ended, config.milter.deadline)

        if inquiries.wait(ended + config.dns.timeout):
            metrics.DNS_WAITS.add()
        result = score()
        if isinstance(result, ScoringResult) and result.link_domains:
            listed = inquiries.results.get("domain_blocklist")
            inquiries.wait(ended + config.dns.timeout, result.link_domains)
            if inquiries.results.get("domain_blocklist") != listed and isinstance(
                again := score(), ScoringResult
            ):
                result = again
        if isinstance(result, ScoringResult):
            outcome.decision, outcome.result = result.judgement.decision, result
        elif result == "time":
            log.fault(
                "deadline", f"a message was not scored within the deadline of {config.milter.deadline} s"
            )
            outcome.decision = failing(config.policy, "deadline")
        else:
            outcome.decision = failing(config.policy, "scoring-failed")
