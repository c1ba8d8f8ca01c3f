import json
import os
import shlex
import time

import pytest

from rigs.dovecot import Dovecot
from rigs.generated_mail import ham, simple, spam, write_maildir

DAY = 86400


def lessons(site):
    records = map(json.loads, site.command("lessons", "--json").stdout.splitlines())
    return {record["teacher"]: (record["ham"], record["spam"]) for record in records}


def deliver(maildir, messages, age=0, flags="S"):
    write_maildir(maildir, [])
    for number, raw in enumerate(messages):
        when = int(time.time()) - age * DAY - number - 1
        file = maildir / "cur" / f"{when}.M{flags}.mx:2,{flags}"
        file.write_bytes(raw)
        os.utime(file, (when, when))


@pytest.fixture
def root(tmp_path):
    ann, bob = tmp_path / "example.org/ann/Maildir", tmp_path / "example.org/bob"
    deliver(ann, map(ham, range(5)))
    deliver(ann, [ham(5)], age=400)
    deliver(ann, [spam(9)], flags="")
    deliver(ann / ".Ind&AOk-sirables", map(spam, range(2)), flags="")
    deliver(ann / ".Trash", [spam(8)])
    deliver(ann / ".Sent", [ham(6)])
    deliver(bob, [ham(7)])
    deliver(bob / "Rubbish", [spam(3)])
    return tmp_path


def test_a_preview_names_the_folders_and_changes_nothing(site, root):
    done = site.command("train", "--mail-root", root, "--preview")
    assert [line.split() for line in done.stdout.splitlines()[1:-1]] == [
        ["ham", "6", "2", "INBOX"],
        ["spam", "2", "1", "Indésirables"],
        ["ham", "1", "1", "Rubbish"],
    ]
    assert "left out 1 not yet read" in done.stderr
    assert "left out 1 outside the dates" in done.stderr
    assert not site.state_dir.exists()


def test_a_mail_root_is_learned_by_role_within_caps_and_undone_by_user(site, root):
    site.command("train", "--mail-root", root, "--per-user", "3", "--junk-folder", "rubbish")
    assert lessons(site) == {"ann@example.org": (3, 2), "bob@example.org": (1, 1)}
    assert "1 forgotten" in site.command("forget", "-", stdin=ham(0).decode()).stdout
    site.command("undo", "--force", "--user", "ann@example.org")
    assert (site.status()["ham"], site.status()["spam"]) == (1, 1)


def test_an_excluded_user_teaches_nothing(site, root):
    site.configure(feedback={"excluded_users": ["ann@example.org"]})
    site.command("train", "--mail-root", root)
    assert list(lessons(site)) == ["bob@example.org"]


def test_one_bad_mailbox_does_not_end_the_run(site, root):
    for part in ("mailboxes", "storage"):
        (root / "example.org/al/mdbox" / part).mkdir(parents=True)
    done = site.command("train", "--mail-root", root, "--skip-folder", "Rubbish", check=False)
    assert "mdbox" in done.stderr
    assert lessons(site) == {"ann@example.org": (5, 2), "bob@example.org": (1, 0)}


@pytest.mark.parametrize("version", ["2.3", "2.4"])
def test_mdbox_is_learned_through_a_real_doveadm(site, launch, version, tmp_path):
    dovecot = launch(Dovecot, version, mail_format="mdbox")
    awkward = simple("a form feed\n\f\nmailbox-guid: 1\nuid: 2\ntext:\nand more")
    kept = [ham(1), awkward, ham(2), spam(1)]
    with dovecot.imap("ann@example.org") as session:
        for raw in kept[:3]:
            session.append("INBOX", "(\\Seen)", None, raw)
        session.append("INBOX", None, None, spam(2))
        session.append("INBOX", "(\\Seen)", time.time() - 400 * DAY, ham(3))
        session.create("Junk")
        session.append("Junk", None, None, kept[3])
        session.append("Trash", "(\\Seen)", None, spam(3))
    doveadm = shlex.join([*dovecot.prefix, "doveadm", "-c", str(dovecot.config)])

    evaluated = site.command("evaluate", "--doveadm", doveadm, "--user", "ann@example.org")
    assert evaluated.stdout.startswith("3 ham and 1 spam")
    assert "name them with --user" in site.command("train", "--doveadm", doveadm, check=False).stderr
    site.command("train", "--doveadm", doveadm, "--user", "ann@example.org", "empty@example.org")
    assert lessons(site) == {"ann@example.org": (3, 1)}
    assert "4 forgotten" in site.command("forget", write_maildir(tmp_path, kept)).stdout
    assert "\\Seen" not in dovecot.command(
        "doveadm", "fetch", "-u", "ann@example.org", "flags", "mailbox", "Junk"
    )
    assert "mdbox" in site.command("train", "--ham", dovecot.homes / "ann@example.org", check=False).stderr


def test_doveadm_lists_the_users(site, launch, workdir):
    (workdir / "users").write_text(f"ann:x:65534:65534::{workdir}/homes/ann\n")
    (workdir / "homes").mkdir(mode=0o777)
    os.chown(workdir / "homes", 65534, 65534)
    dovecot = launch(Dovecot)
    static = dovecot.config.read_text().partition("userdb {")
    listed = f"userdb {{\n driver = passwd-file\n args = {workdir}/users\n}}"
    dovecot.config.write_text(static[0] + listed + static[2].partition("}")[2])
    dovecot.restart()
    dovecot.deliver(ham(1), "ann")
    site.command("train", "--doveadm", f"doveadm -c {dovecot.config}", "--unread")
    assert lessons(site) == {"ann": (1, 0)}


def test_evaluate_reads_a_mail_root_and_opens_with_what_to_do(site, root):
    shown = site.command(
        "evaluate", "--mail-root", root, "--per-user", "3", "--junk-folder", "rubbish"
    ).stdout
    assert shown.startswith("4 ham and 3 spam")
    assert shown.index("keep it at 0.9, which catches") < shown.index("Ranking error")
