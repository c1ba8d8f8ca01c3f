"""What the Postfix and Sendmail rigs share: an SMTP client, and the folder that mail lands in."""

import email
import re
import smtplib
from typing import NamedTuple

from rigs.waiting import PATIENCE_SECONDS, wait_until

NOBODY = 65534


class Reply(NamedTuple):
    code: int
    text: str

    @property
    def queue_id(self):
        return re.search(r"(?<=queued as )\w+|\w+(?= Message accepted)", self.text)[0]


class Smtp(smtplib.SMTP):
    def submit(self, raw, sender="news@example.net", recipients=("user@example.org",)):
        """One transaction. A refusal is returned like any other reply."""
        options = [] if "".join([sender, *recipients]).isascii() else ["SMTPUTF8"]
        code, text = self.mail(f"<{sender}>", options)
        for recipient in recipients:
            if code == 250:
                code, text = self.rcpt(f"<{recipient}>")
        if code == 250:
            try:
                code, text = self.data(re.sub(rb"\r?\n", b"\r\n", raw))
            except smtplib.SMTPDataError as refusal:
                code, text = refusal.smtp_code, refusal.smtp_error
        if code not in (250, 421):
            self.rset()
        return Reply(code, text.decode())


class MailServer:
    """A subclass sets `port` and `inbox`, and has `smtp()`."""

    def send(self, raw, sender="news@example.net", recipients=("user@example.org",), **client):
        """One message on a connection of its own. `client` is as for `smtp()`."""
        with self.smtp(**client) as session:
            return session.submit(raw, sender, recipients)

    def delivered(self, count=0):
        """The delivered files, oldest first, once there are at least `count`."""
        wait_until(lambda: len(list(self.inbox.glob("[!.]*"))) >= count, f"{count} deliveries")
        return sorted(self.inbox.glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)

    def deliver(self, raw, *envelope, **options):
        """Send one message that must be accepted, and return the delivered copy, parsed."""
        before = set(self.delivered())
        reply = self.send(raw, *envelope, **options)
        assert reply.code == 250, reply
        path = next(path for path in self.delivered(len(before) + 1) if path not in before)
        return email.message_from_bytes(path.read_bytes())

    def _session(self, helo, source="127.0.0.1"):
        session = Smtp("127.0.0.1", self.port, helo, 2 * PATIENCE_SECONDS, (source, 0))
        session.ehlo()
        return session
