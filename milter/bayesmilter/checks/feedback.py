"""Checks that what users teach from their mail clients can reach the service."""

import os
import re
import shutil
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bayesmilter.checks.result import CheckResult, ok, warning
from bayesmilter.config.settings import Config
from bayesmilter.feedback.spool import FOLDER_MODE, SET_ASIDE, waiting
from bayesmilter.text import counted

STUCK_SECONDS = 60
DOVECOT_CONF = Path("/etc/dovecot/dovecot.conf")
HOOK = "bayesmilter-teach"
SCRIPTS = ("file-spam.sieve", "teach-spam.sieve", "teach-ham.sieve")
PLUGINS = ("imap_sieve", "sieve_imapsieve", "sieve_extprograms", "vnd.dovecot.pipe")
SET_UP = 'follow "Set up Dovecot" in docs/feedback.md'


def check_feedback(config: Config) -> Iterator[CheckResult]:
    spool = config.feedback.spool
    if not config.state_dir.exists():
        return
    service = config.state_dir.stat()
    remedy = f"install -d -o {service.st_uid} -g {service.st_gid} -m {FOLDER_MODE:o} {spool}"
    if not spool.is_dir():
        yield warning(f"there is no {spool}, so users cannot teach from their mail clients", remedy)
        return
    found = spool.stat()
    if (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) != (
        service.st_uid,
        service.st_gid,
        FOLDER_MODE,
    ):
        yield warning(
            f"{spool} has the wrong owner or mode, so users' lessons may not reach bayesmilter", remedy
        )
        return
    with suppress(PermissionError):
        if stuck := sum(written < time.time() - STUCK_SECONDS for written, _ in waiting(spool)):
            yield warning(
                f"{spool} has {counted(stuck, 'lesson')} waiting", "start the service, or see its log"
            )
        else:
            yield from _check_dovecot(spool)
        if aside := sum(1 for _ in (spool / SET_ASIDE).glob("*")):
            yield warning(
                f"{counted(aside, 'file')} in {spool / SET_ASIDE} could not be learned from",
                f"the log says why; when you no longer need them, run: rm -r {spool / SET_ASIDE}",
            )


def _check_dovecot(spool: Path) -> Iterator[CheckResult]:
    program = shutil.which("doveconf")
    if program is None or not DOVECOT_CONF.exists():
        yield ok(f"{spool} is ready for lessons, but this machine has no Dovecot to bring any")
        return
    done = subprocess.run([program, "-n"], capture_output=True, text=True, errors="replace")
    if done.returncode:
        yield warning("Dovecot's config cannot be read", f"run this as root, or mend: {done.stderr.strip()}")
        return
    scripts = {path.name: path for path in map(Path, re.findall(r"(/\S+\.sieve)\b", done.stdout))}
    folders = re.findall(r"sieve_pipe_bin_dir = (\S+)", done.stdout)
    hook = Path(*folders[-1:], HOOK)
    missing = [name for name in SCRIPTS if name not in scripts or not scripts[name].exists()]
    missing += [name for name in PLUGINS if not re.search(rf"(?<![\w.]){name}\b(?! = no)", done.stdout)]
    if missing or not os.access(hook, os.X_OK):
        lacking = ", ".join(missing or [f"a program {hook}"])
        yield warning(f"Dovecot's config lacks {lacking}, so users' moves may teach nothing", SET_UP)
    elif str(spool) not in hook.read_text(errors="replace"):
        yield warning(f"{hook} leaves its lessons elsewhere", f"set spool={spool} in that file")
    elif stale := [scripts[name] for name in SCRIPTS if not _is_compiled(scripts[name])]:
        yield warning(f"{stale[0]} is not compiled, so Dovecot logs errors", f"sievec {stale[0].parent}")
    else:
        yield ok(f"Dovecot files spam, and leaves users' lessons in {spool}")


def _is_compiled(script: Path) -> bool:
    compiled = script.with_suffix(".svbin")
    return compiled.exists() and compiled.stat().st_mtime >= script.stat().st_mtime
