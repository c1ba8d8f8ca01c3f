"""The lines that attach a mail server to us. They are kept here alone, and `check` prints them.

They add to what the site has, let mail flow if we die or hang, and change nothing when applied twice.
"""

import math
import os
import re
import shlex

from bayesmilter.config.endpoints import HostPort, milter_endpoint
from bayesmilter.config.settings import Config
from bayesmilter.mta.postconf import STOCK_POSTFIX, PostfixConfig, Service, items

CONNECT_SECONDS = 3
SLACK_SECONDS = 2
INLINE_TABLES_SINCE = (3, 7)
FORGERY_CHECK = "bayesmilter_forgery_check"
FORGERY_TABLE = "regexp:{{/^X-Spam-(Verdict|Probability|Hold):/ IGNORE}}"
LATER_CHECKS = ("milter_header_checks", "lmtp_header_checks", "smtp_header_checks")
REINJECTION_CLEANUP = "bayesmilter-reinjected"
SAME_HOST = {"0.0.0.0": "127.0.0.1", "localhost": "127.0.0.1", "::": "::1"}


def reachable_endpoint(endpoint: HostPort | str) -> HostPort | str:
    """Where a program on this machine finds a milter that listens at `endpoint`."""
    if isinstance(endpoint, str):
        return os.path.abspath(endpoint)
    return HostPort(SAME_HOST.get(endpoint.host, endpoint.host), endpoint.port)


def answer_seconds(config: Config) -> int:
    """A working milter always answers within this."""
    return math.ceil(config.dns.timeout + config.milter.deadline) + SLACK_SECONDS


def sendmail_lines(config: Config) -> list[str]:
    """For sendmail.mc. Without an F= flag, Sendmail carries on when a filter fails."""
    endpoint = reachable_endpoint(config.milter.endpoint)
    if isinstance(endpoint, str):
        socket = f"unix:{endpoint}"
    else:
        socket = f"{'inet6' if ':' in endpoint.host else 'inet'}:{endpoint.port}@{endpoint.host}"
    seconds = answer_seconds(config)
    timeouts = f"C:{CONNECT_SECONDS}s;S:{seconds}s;R:{2 * seconds}s;E:{2 * seconds}s"
    flags = "F=T, " if config.policy.action_on_error == "tempfail" else ""
    return [f"INPUT_MAIL_FILTER(`bayesmilter', `S={socket}, {flags}T={timeouts}')dnl"]


def postfix_lines(config: Config, postfix: PostfixConfig = STOCK_POSTFIX) -> list[str]:
    """For main.cf, each in place of the line of that name."""
    milters = items(postfix.written.get("smtpd_milters", ""))
    ours = _postfix_milter(config, postfix)
    # Last, so that we see the Authentication-Results of the others.
    milters = [ours if is_us(item, config, postfix) else item for item in milters]
    if ours not in milters and not our_entry(postfix.expanded.get("smtpd_milters", ""), config, postfix):
        milters.append(ours)
    settings = {"smtpd_milters": ", ".join(milters)}
    if postfix.version >= INLINE_TABLES_SINCE:
        own_checks = _without(postfix.written.get("header_checks", ""), f"${FORGERY_CHECK}")
        settings |= {
            FORGERY_CHECK: FORGERY_TABLE,
            # First, because the first table that matches a header decides.
            "header_checks": ", ".join([f"${FORGERY_CHECK}", *own_checks]),
        }
        # An attached message keeps its headers, or its sender's DKIM signature would break. The later
        # checks would take the real headers off.
        for name in ("nested_header_checks", *_inheriting_checks(postfix)):
            tables = items(postfix.written[name])
            settings[name] = ", ".join(
                table
                for item in tables
                for table in (own_checks if _variable(item) == "header_checks" else [item])
                if _variable(table) != FORGERY_CHECK and table != FORGERY_TABLE
            )
    return [f"{name} = {value}".rstrip() for name, value in settings.items()]


def postfix_commands(config: Config, postfix: PostfixConfig) -> list[str]:
    """Shell commands that apply the main.cf lines, and what master.cf needs."""
    edit = " \\\n    ".join(["postconf -e", *map(shlex.quote, postfix_lines(config, postfix))])
    return [*master_commands(config, postfix), edit]


def master_commands(config: Config, postfix: PostfixConfig) -> list[str]:
    """Send re-injected mail, which has our real headers, through a cleanup service that leaves them."""
    edits = []
    for service in unguarded_reinjections(config, postfix):
        if own_cleanup := service.overrides.get("cleanup_service_name"):
            edits.append(("-P", f"{own_cleanup}/unix/{FORGERY_CHECK}="))
        else:
            chroot = "y" if all(cleanup.chrooted for cleanup in postfix.running("cleanup")) else "n"
            entry = f"{REINJECTION_CLEANUP} unix n - {chroot} - 0 cleanup -o {FORGERY_CHECK}="
            edits.append(("-M", f"{REINJECTION_CLEANUP}/unix={entry}"))
            edits.append(("-P", f"{service.key}/cleanup_service_name={REINJECTION_CLEANUP}"))
    return [shlex.join(["postconf", *edit]) for edit in dict.fromkeys(edits)]


def unguarded_reinjections(config: Config, postfix: PostfixConfig) -> list[Service]:
    """Where a content filter hands mail back, and the forgery check would take our headers off for good."""
    if postfix.version < INLINE_TABLES_SINCE:
        return []
    filters = {postfix.value(service, "content_filter").partition(":")[0] for service in postfix.services}
    entrances = [
        service
        for service in postfix.running("smtpd")
        if is_local(service) and _has_own_milters(service) and not calls_us(service, config, postfix)
    ]
    if any(pipe.name in filters for pipe in postfix.running("pipe")):
        entrances += postfix.running("pickup")
    guarded = {s.name for s in postfix.running("cleanup") if s.overrides.get(FORGERY_CHECK) == ""}
    return [
        service
        for service in entrances
        if "no_header_body_checks" not in postfix.value(service, "receive_override_options")
        and postfix.value(service, "cleanup_service_name") not in guarded
    ]


def is_local(service: Service) -> bool:
    """Whether only this machine can reach the service."""
    return not service.key.endswith("/inet") or bool(re.match(r"\[?(127\.|localhost|::1\])", service.name))


def calls_us(service: Service, config: Config, postfix: PostfixConfig) -> str | None:
    """Our entry among an smtpd service's milters, if it has one."""
    if "no_milters" in postfix.value(service, "receive_override_options"):
        return None
    return our_entry(postfix.value(service, "smtpd_milters"), config, postfix)


def our_entry(milters: str, config: Config, postfix: PostfixConfig) -> str | None:
    return next((item for item in items(milters) if is_us(item, config, postfix)), None)


def is_us(entry: str, config: Config, postfix: PostfixConfig) -> bool:
    """Whether an entry of smtpd_milters means our socket, with or without a chroot."""
    try:
        endpoint = milter_endpoint(entry_address(entry))
    except ValueError:
        return False
    ours = reachable_endpoint(config.milter.endpoint)
    if isinstance(endpoint, HostPort):
        return reachable_endpoint(endpoint) == ours
    return ours in (endpoint, os.path.normpath(f"{postfix.expanded['queue_directory']}/{endpoint}"))


def entry_address(entry: str) -> str:
    return next(iter(items(entry.strip("{}"))), "")


def _postfix_milter(config: Config, postfix: PostfixConfig) -> str:
    endpoint = reachable_endpoint(config.milter.endpoint)
    if isinstance(endpoint, str):
        # A path relative to the queue works both inside and outside the chroot.
        address = "unix:" + endpoint.removeprefix(postfix.expanded["queue_directory"].rstrip("/") + "/")
    else:
        address = f"inet:{endpoint}"
    seconds = answer_seconds(config)
    return (
        f"{{ {address}, default_action={config.policy.action_on_error}, connect_timeout={CONNECT_SECONDS}s, "
        f"command_timeout={seconds}s, content_timeout={2 * seconds}s }}"
    )


def _inheriting_checks(postfix: PostfixConfig) -> list[str]:
    """The later checks that have the forgery check, or would get it from header_checks."""
    return [
        name
        for name in LATER_CHECKS
        if FORGERY_TABLE in postfix.expanded.get(name, "")
        or "header_checks" in map(_variable, items(postfix.written.get(name, "")))
    ]


def _variable(item: str) -> str:
    return item[1:].strip("{}()") if item.startswith("$") else ""


def _has_own_milters(service: Service) -> bool:
    overrides = service.overrides
    return "smtpd_milters" in overrides or "no_milters" in overrides.get("receive_override_options", "")


def _without(value: str, unwanted: str) -> list[str]:
    return [item for item in items(value) if item != unwanted]
