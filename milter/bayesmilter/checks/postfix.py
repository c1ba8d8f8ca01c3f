"""Checks that the local Postfix calls us, can reach us, and passes mail when we are down."""

import os
import pwd
import re
import stat
from collections.abc import Iterator
from ipaddress import ip_network
from pathlib import Path

from bayesmilter.checks.result import CheckResult, failure, ok, warning
from bayesmilter.config.settings import Config
from bayesmilter.mail.site import LOOPBACK, Networks
from bayesmilter.mta import config_lines as lines
from bayesmilter.mta.postconf import PostfixConfig, Service, items, strips_verdict, table_entries

APPLY = "apply the lines below: bayesmilter check --postconf | sh && postfix reload"
TIME_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
LONGEST_WAIT_SECONDS = 120  # senders give up on a reply after a few minutes (RFC 5321, 4.5.3.2)


def callers(config: Config, postfix: PostfixConfig) -> dict[str, tuple[Service, str]]:
    """The smtpd services that call us, by name, each with our entry among its milters."""
    entries = ((service, lines.calls_us(service, config, postfix)) for service in postfix.running("smtpd"))
    return {service.name: (service, entry) for service, entry in entries if entry}


def check_postfix(config: Config, postfix: PostfixConfig) -> Iterator[CheckResult]:
    calling = callers(config, postfix)
    in_main_cf = lines.our_entry(postfix.expanded["smtpd_milters"], config, postfix)
    bypassing = [s.name for s in postfix.running("smtpd") if _is_port_25(s) and s.name not in calling]
    if in_main_cf and (bypassing or not calling):
        yield failure(
            f"Postfix's service {(bypassing or ['smtpd'])[0]} leaves bayesmilter out, unlike main.cf",
            "remove its -o smtpd_milters in master.cf, and no_milters from its receive_override_options",
        )
    elif not calling:
        yield failure(f"Postfix does not call bayesmilter: smtpd_milters lacks {config.milter.listen}", APPLY)
    else:
        yield ok(f"Postfix calls bayesmilter from {', '.join(calling)}")
    for service, entry in calling.values():
        yield from _check_failure_policy(config, postfix, service, entry)
        yield from _check_milter_maps(config, postfix, service)
        yield from _check_socket(config, postfix, service, entry)
        if postfix.value(service, "smtpd_proxy_filter"):
            yield failure(
                f"Postfix's service {service.name} has smtpd_proxy_filter, so a milter gets no content",
                "list bayesmilter in smtpd_milters of the service after the proxy filter instead",
            )
    if calling:
        yield from _check_forgery_table(config, postfix)
        yield from _check_later_tables(postfix)


def _is_port_25(service: Service) -> bool:
    return service.name.rpartition(":")[2] in ("smtp", "smtpd", "25")  # smtpd is behind postscreen


def _check_failure_policy(
    config: Config, postfix: PostfixConfig, service: Service, entry: str
) -> Iterator[CheckResult]:
    own = dict(re.findall(r"(\w+)\s*=\s*(\w+)", entry))
    action, command_timeout, content_timeout = (
        own.get(name) or postfix.value(service, f"milter_{name}")
        for name in ("default_action", "command_timeout", "content_timeout")
    )
    if action.lower() not in ("accept", config.policy.action_on_error):
        yield failure(
            f"Postfix would stop mail while bayesmilter is down: its default_action is {action}", APPLY
        )
    elif max(_seconds(command_timeout), _seconds(content_timeout)) > max(
        LONGEST_WAIT_SECONDS, 2 * lines.answer_seconds(config)
    ):
        yield warning("Postfix would keep senders waiting for minutes if bayesmilter hung", APPLY)
    elif _seconds(content_timeout) < lines.answer_seconds(config):
        yield warning("Postfix stops waiting before milter.deadline and dns.timeout are over", APPLY)


def _check_milter_maps(config: Config, postfix: PostfixConfig, service: Service) -> Iterator[CheckResult]:
    """For the clients that it lists, such a table replaces smtpd_milters."""
    remedy = "add bayesmilter's entry to its lists, or put those clients in policy.skip_networks"
    for table in items(postfix.value(service, "smtpd_milter_maps")):
        entries = table_entries(table)
        if entries is None:
            yield warning(
                f"smtpd_milter_maps has {table}, which cannot be listed and may leave clients unfiltered",
                remedy,
            )
        for client, milters in entries or ():
            if not lines.our_entry(milters, config, postfix) and not _is_exempt(client, config):
                yield failure(f"smtpd_milter_maps leaves bayesmilter out for {client}, in {table}", remedy)


def _is_exempt(client: str, config: Config) -> bool:
    try:
        network = ip_network(client.replace("[", "").replace("]", ""), strict=False)
    except ValueError:
        return False
    exempt = Networks(LOOPBACK + config.policy.skip_networks)
    return str(network[0]) in exempt and str(network[-1]) in exempt


def _check_later_tables(postfix: PostfixConfig) -> Iterator[CheckResult]:
    """These run after the milter, so they meet its real headers."""
    for name in lines.LATER_CHECKS:
        places = {"main.cf": postfix.expanded.get(name, "")}
        places |= {service.name: service.overrides.get(name, "") for service in postfix.services}
        for place, tables in places.items():
            if any(map(strips_verdict, items(tables))):
                is_ours = place == "main.cf" and lines.FORGERY_TABLE in tables
                remedy = APPLY if is_ours else f"take the table that matches X-Spam-Verdict out of {name}"
                yield failure(f"{name} ({place}) deletes the real X-Spam-Verdict header", remedy)


def _seconds(duration: str) -> int:
    number = duration.rstrip("smhdw")
    return int(number) * TIME_UNITS.get(duration[len(number) :], 1) if number.isdecimal() else 0


def _check_socket(
    config: Config, postfix: PostfixConfig, service: Service, entry: str
) -> Iterator[CheckResult]:
    ours = lines.reachable_endpoint(config.milter.endpoint)
    if not isinstance(ours, str):
        return
    queue, user = postfix.expanded["queue_directory"], postfix.expanded["mail_owner"]
    written = lines.entry_address(entry).partition(":")[2]
    opened = os.path.normpath(f"{queue}/{written}" if service.chrooted else os.path.join(queue, written))
    folder = f"{queue}/bayesmilter"
    move = (
        f"run `install -d -o bayesmilter -g {user} -m 2750 {folder}`, set milter.listen = "
        f'"unix:{folder}/milter.sock" and restart bayesmilter; then {APPLY}'
    )
    if opened != ours:
        where = "from its chroot" if service.chrooted else "at that path"
        remedy = APPLY if ours.startswith(f"{queue}/") else move
        yield failure(f"Postfix cannot reach {ours} {where}: it would open {opened}", remedy)
    elif os.path.exists(ours):
        inside = Path(ours).parents if not service.chrooted else Path(ours).relative_to(queue).parents
        needs = [(Path(queue, parent), stat.S_IXOTH) for parent in inside] + [(Path(ours), stat.S_IWOTH)]
        for path, permission in needs:
            if not _permits(path, user, permission):
                yield failure(f"the user {user} is not allowed to use {path}", move)


def _permits(path: Path, user: str, permission_of_others: int) -> bool:
    account, status = pwd.getpwnam(user), path.stat()
    in_group = status.st_gid in os.getgrouplist(user, account.pw_gid)
    shift = 6 if status.st_uid == account.pw_uid else 3 if in_group else 0
    return bool(status.st_mode >> shift & permission_of_others)


def _check_forgery_table(config: Config, postfix: PostfixConfig) -> Iterator[CheckResult]:
    exposed = "forged X-Spam-Verdict headers would pass while bayesmilter is down"
    if "X-Spam-" not in postfix.expanded["header_checks"] and postfix.version < lines.INLINE_TABLES_SINCE:
        yield warning(exposed, "upgrade to Postfix 3.7, or see docs/mail-servers.md for a table file")
    elif lines.FORGERY_TABLE not in postfix.expanded["header_checks"]:
        yield warning(exposed, APPLY)
    else:
        for service in lines.unguarded_reinjections(config, postfix):
            yield failure(f"mail that is re-injected through {service.name} loses its verdict", APPLY)
