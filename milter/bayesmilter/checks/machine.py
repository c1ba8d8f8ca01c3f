"""Checks what the service needs from the machine: a resolver, and the timer that releases held mail."""

import shutil
import subprocess
from collections.abc import Iterator

from bayesmilter.checks.result import CheckResult, failure, ok, warning
from bayesmilter.config.settings import Config
from bayesmilter.network.blocklists import probe_names, problem_of
from bayesmilter.network.resolver import ask_once

PROBE_NAME = "example.com"  # any answer will do, even that there is no such name
RELEASE_TIMER = "bayesmilter-release.timer"


def check_resolver(config: Config) -> Iterator[CheckResult]:
    if not config.dns.enabled:
        return
    resolver = f"the resolver ({', '.join(config.dns.nameservers or ['/etc/resolv.conf'])})"
    answer = ask_once(config.dns.nameservers, PROBE_NAME, "MX")
    if answer.failed:
        yield failure(
            f"{resolver} gives no DNS answer ({answer.outcome}), so mail is judged without DNS evidence",
            "start it, or name a working one in dns.nameservers",
        )
    else:
        yield ok(f"{resolver} answers")
    for blocklist in config.blocklists:
        answers = (ask_once(config.dns.nameservers, name, "A") for name in probe_names(blocklist))
        if problem := problem_of(blocklist, *answers):
            remedy = "read its terms, and use a resolver of your own or an access key; or remove it"
            yield warning(f"the blocklist {blocklist.name} counts for nothing: {problem}", remedy)
        else:
            yield ok(f"the blocklist {blocklist.name} passes its test")


def check_release_timer(config: Config) -> Iterator[CheckResult]:
    may_hold = config.policy.hold or any(rule.action == "hold" for rule in config.rules)
    if not may_hold or config.policy.dry_run:
        return
    if all(_systemd_says(state, RELEASE_TIMER) for state in ("is-active", "is-enabled")):
        yield ok(f"{RELEASE_TIMER} releases held mail after {config.policy.hold_hours:g} hours")
    else:
        yield failure(
            "holding is on without the release timer, so held mail would wait for ever",
            f"systemctl enable --now {RELEASE_TIMER}",
        )


def _systemd_says(question: str, unit: str) -> bool:
    """Whether the answer is yes. In a chroot, systemctl succeeds without giving one."""
    if not shutil.which("systemctl"):
        return False
    answer = subprocess.run(["systemctl", question, unit], capture_output=True, text=True).stdout
    return answer.strip() == question.removeprefix("is-")
