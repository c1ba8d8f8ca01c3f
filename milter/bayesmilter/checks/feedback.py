"""Checks that what users teach from their mail clients can reach the service."""

import stat
import time
from collections.abc import Iterator
from contextlib import suppress

from bayesmilter.checks.result import CheckResult, ok, warning
from bayesmilter.config.settings import Config
from bayesmilter.feedback.spool import FOLDER_MODE, waiting

STUCK_SECONDS = 60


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
        yield warning(f"{spool} has the wrong owner or mode, so users' lessons may not reach us", remedy)
        return
    with suppress(PermissionError):
        if stuck := sum(written < time.time() - STUCK_SECONDS for written, _ in waiting(spool)):
            yield warning(f"{stuck} lessons are waiting in {spool}", "start the service, or see its log")
        else:
            yield ok(f"{spool} takes lessons from mail clients")
