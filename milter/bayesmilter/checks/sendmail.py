"""Checks that the local Sendmail calls us, and passes mail when we are down."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bayesmilter.checks.result import CheckResult, failure, ok
from bayesmilter.config.endpoints import milter_endpoint
from bayesmilter.config.settings import Config
from bayesmilter.mta.config_lines import reachable_endpoint

SENDMAIL_CF = Path("/etc/mail/sendmail.cf")
APPLY = "put the line below in sendmail.mc, build sendmail.cf again and restart Sendmail"


def read_sendmail() -> str | None:
    """None if Sendmail is not set up on this machine."""
    return SENDMAIL_CF.read_text(errors="replace") if SENDMAIL_CF.exists() else None


def our_filter(config: Config, sendmail_cf: str) -> str | None:
    """The line that defines us as a filter, if there is one and it is in use."""
    in_use = re.findall(r"[\w.-]+", " ".join(re.findall(r"(?m)^O .*InputMailFilters=(.*)", sendmail_cf)))
    for found in re.finditer(r"(?m)^X([\w.-]+),.*\bS\w*=([^,\s]+).*", sendmail_cf):
        with suppress(ValueError):
            endpoint = reachable_endpoint(milter_endpoint(found[2]))
            if found[1] in in_use and endpoint == reachable_endpoint(config.milter.endpoint):
                return found[0]
    return None


def check_sendmail(config: Config, sendmail_cf: str) -> Iterator[CheckResult]:
    line = our_filter(config, sendmail_cf)
    if line is None:
        yield failure(f"Sendmail is not pointed at us: no filter in use has {config.milter.listen}", APPLY)
        return
    yield ok("Sendmail calls us")
    flag = re.search(r"\bF\w*=([RT4])", line)
    if flag and (flag[1], config.policy.on_error) != ("T", "tempfail"):
        yield failure(f"Sendmail would stop mail while we are down: our filter has {flag[0]}", APPLY)
