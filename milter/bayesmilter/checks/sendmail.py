"""Checks that the local Sendmail calls us, and passes mail when we are down."""

import re
from collections.abc import Iterator

from bayesmilter.checks.result import CheckResult, failure, ok
from bayesmilter.config.settings import Config
from bayesmilter.mta.sendmail_cf import our_filter

APPLY = "put the line below in sendmail.mc, build sendmail.cf again and restart Sendmail"


def check_sendmail(config: Config, sendmail_cf: str) -> Iterator[CheckResult]:
    line = our_filter(config, sendmail_cf)
    if line is None:
        yield failure(
            f"Sendmail does not call bayesmilter: no filter in use has {config.milter.listen}", APPLY
        )
        return
    yield ok("Sendmail calls bayesmilter")
    flag = re.search(r"\bF\w*=([RT4])", line)
    if flag and (flag[1], config.policy.action_on_error) != ("T", "tempfail"):
        yield failure(f"Sendmail would stop mail while bayesmilter is down: its filter has {flag[0]}", APPLY)
