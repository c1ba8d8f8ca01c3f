"""Steady mail through a mail server while a test breaks things, with every message accounted for."""

import email
import itertools
import threading
import time
from collections import Counter

from rigs.generated_mail import simple
from rigs.waiting import wait_until


class Traffic:
    """A context manager. Each message carries a forged verdict, which must never be delivered."""

    def __init__(self, server, senders=3):
        self.replies = {}
        self.slowest = 0.0
        self._server = server
        self._numbers = itertools.count()
        self._stopping = False
        self._failures = []
        self._threads = [threading.Thread(target=self._send) for _ in range(senders)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.let_pass(len(self._threads))
        return self

    def __exit__(self, *_):
        self._stopping = True
        for thread in self._threads:
            thread.join()

    def let_pass(self, count=10):
        """Wait until `count` more messages have been answered."""
        target = len(self.replies) + count
        wait_until(lambda: len(self.replies) >= target or self._failures, f"{count} more messages")

    def verdicts(self):
        """Check that each message was accepted and delivered once, and count them by verdict (or None)."""
        assert not self._failures
        assert {reply.code for reply in self.replies.values()} == {250}
        wait_until(lambda: not self._server.queued(), "an empty queue")
        copies = [email.message_from_bytes(path.read_bytes()) for path in self._server.delivered()]
        copies = [copy for copy in copies if copy["Subject"].startswith("Traffic ")]
        assert sorted(copy["Subject"] for copy in copies) == sorted(self.replies)
        assert all(len(copy.get_all("X-Spam-Verdict", ())) <= 1 for copy in copies)
        verdicts = Counter(copy["X-Spam-Verdict"] for copy in copies)
        assert "forged" not in verdicts
        return verdicts

    def _send(self):
        while not self._stopping:
            number = next(self._numbers)
            subject, sender = f"Traffic {number}", f"news@d{number}.example.net"
            raw = simple(
                "The minutes are attached.", "X-Spam-Verdict: forged", subject=subject, author=sender
            )
            began = time.monotonic()
            try:
                self.replies[subject] = self._server.send(raw, sender)
            except Exception as failure:
                self._failures.append(failure)
                return
            self.slowest = max(self.slowest, time.monotonic() - began)
            time.sleep(0.01)
