"""What `allow` and `block` share: they add to a list of senders, remove from it and print it."""

import argparse
import re
import time

from bayesmilter.cli.output import shown_time, warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mail.domains import canonical_domain, registered_domain
from bayesmilter.model.preferences import mailbox_of
from bayesmilter.network.lookups import Lookup
from bayesmilter.network.resolver import ask_once
from bayesmilter.network.spf import is_spf_record
from bayesmilter.store.preferences import LISTED, PreferenceRow, add_preferences, listed, unlist
from bayesmilter.store.training_set import open_training_set
from bayesmilter.store.votes import ADMINISTRATOR

PROBE_SECONDS = 3.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sender", nargs="?", metavar="SENDER", help="an address, or a domain with its subdomains"
    )
    parser.add_argument("--user", default="", metavar="RECIPIENT", help="only for mail to this address")
    parser.add_argument("--remove", action="store_true", help="take the sender off the list")
    parser.add_argument("--list", action="store_true", help="print the list, as without a SENDER")


def run_list(arguments: argparse.Namespace, config: Config, *, spam: bool) -> int:
    state = "blocked" if spam else "allowed"
    recipient = arguments.user and _typed(arguments.user)
    if recipient and "@" not in recipient:
        raise UserError("--user takes a whole address, such as ann@example.org")
    if arguments.remove and not arguments.sender:
        raise UserError("name the SENDER to remove")
    sender = arguments.sender and _typed(arguments.sender)
    if arguments.list or not sender:
        with open_training_set(config, create=False) as database:
            rows = [
                r
                for r in listed(database, spam)
                if recipient in ("", r.recipient) and sender in (None, r.sender)
            ]
        for row in rows:
            print(f"{row.sender}  for {row.recipient or 'everyone'}  since {shown_time(row.taught)}")
        if not rows:
            warn(f"no such sender is {state}" if sender else f"no sender is {state}")
        return 0
    whom = recipient or "everyone"
    with open_training_set(config) as database, database.writing():
        was_listed = unlist(database, recipient, sender, spam)
        if not arguments.remove:
            unlist(database, recipient, sender, not spam)
            add_preferences(
                database, [PreferenceRow(0, LISTED, ADMINISTRATOR, time.time(), recipient, sender, spam)]
            )
        elif not was_listed:
            raise UserError(f"{sender} is not {state} for {whom}; --list shows who is")
    print(f"{sender} is {'no longer ' * arguments.remove}{state} for {whom}")
    if not spam and not arguments.remove and (problem := _unverifiable(sender.rpartition("@")[2], config)):
        warn(f"only verified mail is allowed, and {problem}")
    return 0


def _typed(text: str) -> str:
    user, _, domain = text.strip().strip("<>").rpartition("@")
    domain = canonical_domain(domain.lower().strip("."))
    if not (
        re.fullmatch(r"[^\s@<>*,]{0,64}", user)
        and user.isprintable()
        and re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain)
        and Lookup.can_ask(domain)
    ):
        raise UserError(f'write "{text}" as "user@example.org" or "example.org"')
    return mailbox_of(f"{user}@{domain}") if user else domain


def _unverifiable(domain: str, config: Config) -> str:
    if not config.dns.enabled:
        return "none can be verified while dns.enabled is false"
    names = dict.fromkeys((domain, f"_dmarc.{domain}", f"_dmarc.{registered_domain(domain)}"))
    answers = [ask_once(config.dns.nameservers, name, "TXT", PROBE_SECONDS) for name in names]
    if any(
        is_spf_record(text) or text.startswith("v=DMARC1") for answer in answers for text in answer.records
    ):
        return ""
    if any(answer.failed for answer in answers):
        return f"DNS did not say whether {domain} can be verified"
    return f"{domain} publishes neither SPF nor DMARC, so it cannot be verified unless it signs with DKIM"
