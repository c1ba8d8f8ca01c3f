"""Held mail in real Postfix and Sendmail."""

import email
import json
import os
import pty
import socket
import subprocess
from pathlib import Path

import pytest

from bayesmilter.config.loading import load_config
from bayesmilter.mta.config_lines import sendmail_lines
from bayesmilter.store.journal import open_journal
from rigs.feedback import campaign, run_hook
from rigs.generated_mail import GTUBE, ham, simple
from rigs.sendmail import PROGRAM, Sendmail
from rigs.waiting import wait_until

HOLD_ALL = [{"action": "hold", "senders": ["news@example.net"]}]
NO_TIME = 1e-9


@pytest.fixture
def service(make_trained_service):
    return make_trained_service(rules=HOLD_ALL).start()


@pytest.fixture
def postfix(make_postfix, service):
    return make_postfix(smtpd_milters=service.address, header_checks="regexp:{{/^Subject: admin/ HOLD}}")


@pytest.fixture
def sendmail(launch, service, workdir):
    server = launch(Sendmail, "\n".join(sendmail_lines(load_config(service.config))))
    usual_place = Path("/etc/mail/sendmail.cf")
    usual_place.parent.mkdir(exist_ok=True)
    usual_place.write_bytes(server.config.read_bytes())
    (workdir / "sendmail").symlink_to(PROGRAM)
    server.environment = os.environ | {"PATH": f"{workdir}:{os.environ['PATH']}"}
    yield server
    usual_place.unlink()


def hold(server, service, find, subject):
    return find(service, server.send(simple(subject=subject)).queue_id)[0]["reference"]


def listed(service, server):
    lines = service.command("review", "--json", env=server.environment).stdout.splitlines()
    return {item["reference"]: item for item in map(json.loads, lines)}


def subjects(server, count):
    return sorted(path.read_text().partition("Subject: ")[2].split()[0] for path in server.delivered(count))


def edit_journal(service, statement):
    with open_journal(load_config(service.config)) as journal:
        journal.execute(statement)


@pytest.mark.parametrize("kind", ["postfix", "sendmail"])
def test_only_a_person_deletes_and_time_releases(request, service, find, kind):
    server = request.getfixturevalue(kind)
    wanted, unwanted, called_spam, _ = (hold(server, service, find, name) for name in "abcd")
    assert {item["host"] for item in listed(service, server).values()} == {socket.gethostname()}
    assert service.command("release", env=server.environment).stdout == ""

    words = ["--ham", wanted, "--delete", unwanted, "--spam", called_spam]
    service.command("review", *words, env=server.environment)
    assert subjects(server, 1) == ["a"]
    assert [item["label"] for item in listed(service, server).values()] == [None, "spam"]
    assert find(service, unwanted)[0]["hold"] == "deleted"

    service.configure(policy={"hold_hours": NO_TIME})
    assert service.command("release", env=server.environment).stdout.count("released") == 2
    assert service.command("release", env=server.environment).stdout == ""
    assert subjects(server, 3) == ["a", "c", "d"]
    assert not listed(service, server)


def test_mail_that_the_administrator_holds_stays(service, postfix, find):
    forged = simple("Hello.", "X-Spam-Hold: 0123456789ab", subject="admin", author="other@example.net")
    queue_id = postfix.send(forged, "other@example.net").queue_id
    reference = hold(postfix, service, find, "ours")
    # Our message leaves by other means, and its queue id is used again.
    postfix.command("postsuper", "-d", find(service, reference)[0]["queue_id"])
    edit_journal(service, f"UPDATE journal SET queue_id = '{queue_id}', judged = judged - 3600")
    service.command("review", "--delete", reference, env=postfix.environment)
    service.configure(policy={"hold_hours": NO_TIME})
    service.command("release", env=postfix.environment)
    assert [(item["queue_id"], item["queue_name"]) for item in postfix.queued()] == [(queue_id, "hold")]
    assert find(service, reference)[0]["hold"] == "gone"


def test_held_mail_does_not_depend_on_the_journal(service, postfix, find):
    first, second = (hold(postfix, service, find, name) for name in "ab")
    edit_journal(service, "DELETE FROM journal")
    assert listed(service, postfix).keys() == {first, second}
    service.command("review", "--ham", first, env=postfix.environment)
    assert subjects(postfix, 1) == ["a"]

    service.stop()
    for path in service.state_dir.glob("journal.sqlite*"):
        path.write_bytes(b"damaged" * 1000)
    service.configure(policy={"hold_hours": NO_TIME})
    done = service.command("release", env=postfix.environment, check=False)
    assert done.returncode == 1
    assert "journal cannot be read" in done.stderr
    assert subjects(postfix, 2) == ["a", "b"]


def test_an_order_from_another_host_waits_for_the_timer(service, postfix, find):
    reference = hold(postfix, service, find, "a")
    elsewhere = 'echo imap.example.org >/proc/sys/kernel/hostname && exec "$@"'
    command = ["unshare", "--uts", "sh", "-c", elsewhere, "sh", *service.program, "--config", service.config]
    output = subprocess.check_output([*command, "review", "--ham", reference], text=True)
    assert f"held on {socket.gethostname()}, whose release timer will release it" in output
    assert not postfix.delivered()
    service.command("release", env=postfix.environment)
    assert subjects(postfix, 1) == ["a"]


def test_a_new_model_releases_what_it_calls_ham(make_trained_service, make_postfix, spool, find):
    service = make_trained_service(rules=HOLD_ALL).start()
    probability = float(
        service.judge(campaign(1), "sales@glazing-outlet.example").header("X-Spam-Probability")
    )
    service.stop()
    service.configure(thresholds={"unsure": probability / 2, "spam": 0.999999}, policy={"hold": ["unsure"]})
    service.start()
    postfix = make_postfix(smtpd_milters=service.address)
    by_rule = find(service, postfix.send(ham(5000, stored=False)).queue_id)[0]
    by_model = find(service, postfix.send(campaign(1), "sales@glazing-outlet.example").queue_id)[0]
    assert (by_rule["hold"], by_model["hold"]) == ("held", "held")

    for number in range(2, 8):
        run_hook(spool, "ham", campaign(number))
    service.wait_for_log(f"held message {by_model['reference']} is now judged ham")
    service.command("release", env=postfix.environment)
    assert subjects(postfix, 1) == ["Conservatory"]
    wait_until(lambda: len(postfix.queued()) == 1)
    assert listed(service, postfix).keys() == {by_rule["reference"]}


def test_review_asks_on_a_terminal(service, postfix, find):
    for name in "abc":
        hold(postfix, service, find, name)
    order = [item["subject"] for item in listed(service, postfix).values()]
    ours, theirs = pty.openpty()
    os.write(ours, b"why\nd\nh\ndelete\nq\n")
    command = [*service.program, "--config", service.config, "review"]
    subprocess.run(command, stdin=theirs, stdout=theirs, env=postfix.environment, check=True)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "keywords" in shown
    assert subjects(postfix, 1) == order[:1]
    assert [item["subject"] for item in listed(service, postfix).values()] == order[2:]


@pytest.mark.parametrize("kind", ["postfix", "sendmail"])
def test_spam_that_is_released_as_ham_has_that_verdict(request, service, find, kind):
    server = request.getfixturevalue(kind)
    body = f"{GTUBE}\nX-Spam-Verdict: spam"
    [entry] = find(service, server.send(simple(body)).queue_id)
    assert (entry["verdict"], entry["hold"]) == ("spam", "held")
    service.command("review", "--ham", entry["reference"], env=server.environment)
    copy = email.message_from_bytes(server.delivered(1)[0].read_bytes())
    assert (copy["X-Spam-Verdict"], copy.get_payload().strip()) == ("ham", body)
