"""Changes the allow and block lists."""

import re
import time

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mail.domains import canonical_domain, mailbox_of, registered_domain
from bayesmilter.network.lookups import Lookup
from bayesmilter.network.resolver import ask_once
from bayesmilter.network.spf import is_spf_record
from bayesmilter.store.preferences import LISTED, PreferenceRow, add_preferences, unlist
from bayesmilter.store.training_set import open_training_set
from bayesmilter.store.votes import ADMINISTRATOR


def change_list(
    config: Config, sender: str, user: str, *, spam: bool, remove: bool = False
) -> tuple[str, str]:
    """Returns what was done, and a warning or ""."""
    sender, recipient = typed_sender(sender), typed_recipient(user)
    state = f"{'blocked' if spam else 'allowed'} for {recipient or 'everyone'}"
    with open_training_set(config) as database, database.writing():
        was_listed = unlist(database, recipient, sender, spam)
        if not remove:
            unlist(database, recipient, sender, not spam)
            add_preferences(
                database, [PreferenceRow(0, LISTED, ADMINISTRATOR, time.time(), recipient, sender, spam)]
            )
        elif not was_listed:
            raise UserError(f"{sender} is not {state}")
    problem = "" if spam or remove else _unverifiable(sender.rpartition("@")[2], config)
    return (
        f"{sender} is {'no longer ' * remove}{state}",
        problem and f"only verified mail is allowed, and {problem}",
    )


def typed_recipient(text: str) -> str:
    if text and "@" not in typed_sender(text):
        raise UserError("name the recipient by a whole address, such as ann@example.org")
    return text and typed_sender(text)


def typed_sender(text: str) -> str:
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
    answers = [ask_once(config.dns.nameservers, name, "TXT") for name in names]
    if any(
        is_spf_record(text) or text.startswith("v=DMARC1") for answer in answers for text in answer.records
    ):
        return ""
    if any(answer.failed for answer in answers):
        return f"DNS did not say whether {domain} can be verified"
    return f"{domain} publishes neither SPF nor DMARC, so it cannot be verified unless it signs with DKIM"
