"""The shipped Sieve scripts and hook, set up as docs/feedback.md says, and a user at a mail client."""

import os
import shutil
import subprocess
from pathlib import Path

from rigs.generated_mail import simple

SHIPPED = Path(__file__).parents[2] / "config"
INSTALLED = Path("/etc/dovecot/bayesmilter")
SPOOL = Path("/var/spool/bayesmilter")
USER = "user@example.org"


def make_spool(path):
    path.mkdir()
    path.chmod(0o3733)
    return path


def install_sieve():
    shutil.rmtree(INSTALLED, ignore_errors=True)
    shutil.copytree(SHIPPED / "sieve", INSTALLED)


def run_hook(spool, label, raw, user=USER, uid=None):
    """Run the hook as Dovecot does, with its `spool` line edited."""
    script = (SHIPPED / "sieve/bayesmilter-teach").read_text().replace(str(SPOOL), str(spool))
    account = {} if uid in (None, os.geteuid()) else {"user": uid, "group": uid, "extra_groups": []}
    command = ["/bin/sh", "-c", script, "hook", label]
    raw = raw.replace(b"\n", b"\r\n")
    subprocess.run(command, input=raw, env={"USER": user}, umask=0o077, check=True, **account)


def move(dovecot, source, target, user=USER, verb="MOVE"):
    """Move or copy all of a folder's messages."""
    with dovecot.imap(user) as session:
        session.create(target)
        assert int(session.select(source)[1][0]), f"{source} is empty"
        assert session.uid(verb, "1:*", target)[0] == "OK"


def append(dovecot, target, raw, user=USER):
    with dovecot.imap(user) as session:
        session.create(target)
        assert session.append(target, None, None, raw)[0] == "OK"


def campaign(number):
    """One of a run of similar messages, in words that the generated mail never uses."""
    text = f"""Our conservatory glazing specialists are visiting your postcode during February.
Triple glazed orangeries, aluminium bifold doors and composite porches come with complimentary
underfloor heating. Reserve your surveyor appointment before Sunday, quoting plot {number}.
https://www.glazing-outlet.example/survey"""
    identity = f"Message-ID: <{number}@glazing-outlet.example>"
    return simple(
        text, identity, subject="Conservatory glazing survey", author="sales@glazing-outlet.example"
    )
