"""The shipped Sieve rules and hook, in real Dovecots."""

import re

import pytest

from bayesmilter.feedback.spool import read_lesson, waiting
from bayesmilter.mailboxes import roles
from rigs.feedback import USER, append, campaign, move
from rigs.generated_mail import simple
from rigs.mail_server import NOBODY
from rigs.waiting import wait_until


def taken(spool):
    lessons = []
    for _, path in waiting(spool):
        lesson = read_lesson(path)
        assert (lesson.owner, lesson.user) == (NOBODY, USER)
        lessons.append(lesson.label)
        path.unlink()
    return lessons


@pytest.mark.parametrize("version", ["2.3", "2.4"])
def test_what_each_move_teaches(make_dovecot, spool, version):
    dovecot = make_dovecot(version)
    for verdict in ("spam", "unsure"):
        dovecot.deliver(simple("Hello.", f"X-Spam-Verdict: {verdict}"))
    assert (dovecot.count("Junk"), dovecot.count("INBOX"), taken(spool)) == (1, 1, [])

    move(dovecot, "Junk", "INBOX")
    assert taken(spool) == ["ham"]
    move(dovecot, "INBOX", "Junk", verb="COPY")
    assert taken(spool) == ["spam", "spam"]
    for folder in ("Trash", "Deleted", "Papierkorb", "Rubbish"):
        move(dovecot, "Junk", folder, verb="COPY")
    move(dovecot, "Trash", "INBOX")
    assert taken(spool) == []
    for folder in ("INBOX", "Invoices"):
        move(dovecot, "Junk", folder, verb="COPY")
        assert taken(spool) == ["ham", "ham"]

    append(dovecot, "Junk", simple())
    append(dovecot, "INBOX", simple("Hello.", "X-Spam-Verdict: spam"))
    append(dovecot, "INBOX", simple("Hello.", "X-Spam-Verdict: ham"))
    assert taken(spool) == ["spam", "ham", "back"]
    append(dovecot, "INBOX", simple())
    append(dovecot, "Trash", simple("Hello.", "X-Spam-Verdict: spam"))
    assert taken(spool) == []
    assert "Error" not in dovecot.log


def test_a_users_move_teaches_the_filter_and_can_be_undone(
    make_trained_service, make_postfix, make_dovecot, spool, settled, find
):
    service = make_trained_service(feedback={"mail_accounts": ["nobody"]}).start()
    dovecot = make_dovecot("2.3")
    postfix = make_postfix(smtpd_milters=service.address, virtual_transport=dovecot.transport)
    before = service.status()

    def send(number):
        sender, host = "sales@glazing-outlet.example", "out.glazing-outlet.example"
        assert postfix.send(campaign(number), sender, host=host).code == 250

    def wait_for(folder, count):
        wait_until(lambda: dovecot.count(folder) == count, f"{count} in {folder}")

    send(1)
    wait_for("INBOX", 1)
    move(dovecot, "INBOX", "Junk")
    taught = settled(service, spam=before["spam"] + 1)
    assert find(service, "1@glazing-outlet.example")[0]["label"] == "spam"
    assert USER in service.command("lessons").stdout

    wait_until(lambda: float(service.judge(campaign(0)).header("X-Spam-Probability")) > 0.9)
    send(2)
    wait_for("Junk", 2)
    assert dovecot.count("INBOX") == 0

    move(dovecot, "Junk", "Trash")
    assert not list(spool.iterdir())
    assert service.status() == taught

    service.command("undo", "--user", USER)
    assert settled(service)["model"] == before["model"] != taught["model"]

    service.configure(rules=[{"action": "hold", "senders": ["glazing-outlet.example"]}])
    service.reload()
    service.wait_for_log("reloaded the config")
    wait_until(lambda: service.judge(campaign(0)).quarantined)
    send(3)
    [held] = find(service, "3@glazing-outlet.example")
    assert [item["queue_name"] for item in postfix.queued()] == ["hold"]
    for _ in range(2):
        service.command("review", "--ham", held["reference"], env=postfix.environment)
        service.command("release", env=postfix.environment)
    wait_until(lambda: not postfix.queued(), "an empty queue")
    assert (dovecot.count("INBOX"), dovecot.count("Junk")) == (1, 0)


def test_no_folder_that_training_knows_as_trash_teaches(make_dovecot, spool):
    dovecot = make_dovecot("2.3")
    dovecot.deliver(simple("Hello.", "X-Spam-Verdict: spam"))
    for name in roles._NAMES[roles.Role.TRASH].split(","):
        words = name.split()
        written = " ".join([words[0].capitalize(), *words[1:]])
        encoded = re.sub(
            r"[^ -~]+",
            lambda run: f"&{run[0].encode('utf-7')[1:].decode().rstrip('-')}-".replace("/", ","),
            written,
        )
        move(dovecot, "Junk", f'"{encoded}"', verb="COPY")
        assert taken(spool) == [], written
