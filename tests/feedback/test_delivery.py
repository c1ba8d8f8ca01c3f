"""Feedback finds a message's journal entry, though its mail server has changed it."""

import pytest

from bayesmilter.config.loading import load_config
from bayesmilter.mail.message import stored_message
from bayesmilter.mail.site import Site
from bayesmilter.mta.config_lines import sendmail_lines
from rigs.dovecot import Dovecot
from rigs.feedback import run_hook
from rigs.generated_mail import simple
from rigs.sendmail import Sendmail
from rigs.waiting import wait_until

COMPLETE = ("Date: Mon, 2 Mar 2026 10:00:00 +0000", "Message-ID: <1@example.net>")
QUOTED = b"""From: news@example.net
Subject: Greetings
MIME-Version: 1.0
Content-Type: text/plain; charset=utf-8
Content-Transfer-Encoding: quoted-printable
%b

Gr=C3=BC=C3=9Fe aus der Fern=
e.
""" % "\n".join(COMPLETE).encode()


@pytest.mark.parametrize("change", ["added headers", "8 bits", "folded line"])
def test_a_changed_copy_is_one_sample_with_its_journal_entry(
    make_trained_service, make_postfix, launch, spool, settled, find, workdir, change
):
    service = make_trained_service().start()
    if change == "folded line":
        raw, dovecot = simple("word" * 400, *COMPLETE), launch(Dovecot)
        make_postfix(smtpd_milters=service.address, virtual_transport=dovecot.transport).send(raw)
        [copy] = wait_until(lambda: list(dovecot.homes.glob("*/Maildir/new/*")))
    else:
        raw = QUOTED if change == "8 bits" else simple()
        sendmail = launch(Sendmail, "\n".join(sendmail_lines(load_config(service.config))))
        sendmail.send(raw)
        [copy] = sendmail.delivered(1)
    stored = copy.read_bytes()
    assert stored_message(stored, Site()).identity != stored_message(raw, Site()).identity

    run_hook(spool, "spam", stored)
    settled(service, spam=301)
    assert find(service, "news@example.net")[0]["label"] == "spam"

    for path in service.state_dir.glob("journal.sqlite*"):  # as if its entry had expired
        path.unlink()
    run_hook(spool, "back", stored)
    settled(service, ham=1101, spam=300)
    assert "1 duplicate" in service.command("train", "--ham", copy).stdout
    assert "1 forgotten" in service.command("forget", copy).stdout
