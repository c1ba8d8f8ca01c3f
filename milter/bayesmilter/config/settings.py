"""The settings, with their defaults and the checks on their values.

config/bayesmilter.toml explains each one.
"""

import re
from math import inf
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from bayesmilter.config.blocklists import MAX_BLOCKLISTS, Blocklist
from bayesmilter.config.endpoints import HostPort, host_port, milter_endpoint, nameserver
from bayesmilter.config.rules import Addresses, Rule
from bayesmilter.config.validation import parsed, require
from bayesmilter.mail.site import Networks, Site

MAX_WORKERS = 64
MAX_SECONDS = 300
MAX_DAYS = 3650
MIN_SAMPLES = 100
MAX_COUNT = 10**12
_COUNT_FROM = "use a number from {} up to 10**12"
MAX_REJECT_TEXT = 400  # a reply line holds 512 bytes (RFC 5321, 4.5.3.1.5)


def _require_seconds(key: str, value: float) -> None:
    require(0 < value <= MAX_SECONDS, key, f"use seconds, above 0 and at most {MAX_SECONDS}")


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the config file."""


class Milter(Section, frozen=True):
    listen: str = "inet:127.0.0.1:8895"
    workers: int = 2
    socket_mode: str = "0660"
    socket_group: str | None = None
    deadline: float = 5.0
    stop_timeout: float = 20.0

    def __post_init__(self) -> None:
        parsed("listen", milter_endpoint, self.listen)
        require(1 <= self.workers <= MAX_WORKERS, "workers", f"use a number from 1 to {MAX_WORKERS}")
        require(re.fullmatch("0?[0-7]{3}", self.socket_mode), "socket_mode", 'write it in octal, like "0660"')
        _require_seconds("deadline", self.deadline)
        _require_seconds("stop_timeout", self.stop_timeout)

    @property
    def endpoint(self) -> HostPort | str:
        """Where the milter listens: a TCP address, or the path of a unix socket."""
        return milter_endpoint(self.listen)


class Thresholds(Section, frozen=True):
    unsure: float = 0.3
    spam: float = 0.9
    reject: float | None = None

    def __post_init__(self) -> None:
        for key in self.__struct_fields__:
            value = getattr(self, key)
            require(value is None or 0 <= value <= 1, key, "use a probability from 0 to 1, such as 0.9")
        order = "keep unsure <= spam <= reject"
        require(self.unsure <= self.spam, "unsure", f"{self.unsure} is above spam ({self.spam}); {order}")
        if self.reject is not None:
            require(self.spam <= self.reject, "reject", f"{self.reject} is below spam ({self.spam}); {order}")


class Policy(Section, frozen=True):
    dry_run: bool = False
    reject_reply: str = "550 5.7.1 Refused as spam. If this is a mistake, tell postmaster: {reference}"
    hold: tuple[Literal["unsure", "spam"], ...] = ()
    hold_hours: float = 24.0
    never_reject: tuple[str, ...] = ()
    skip_authenticated: bool = True
    skip_networks: tuple[str, ...] = ()
    spam_flag: bool = False
    on_error: Literal["accept", "tempfail"] = "accept"

    def __post_init__(self) -> None:
        require(
            re.fullmatch(rf"5[0-5]\d 5\.\d{{1,3}}\.\d{{1,3}} [ -~]{{1,{MAX_REJECT_TEXT}}}", self.reject_reply)
            and "{reference}" in self.reject_reply,
            "reject_reply",
            f"write one line of at most {MAX_REJECT_TEXT} ASCII characters that has both codes and "
            '{reference}, like "550 5.7.1 Refused as spam: {reference}"',
        )
        require(0 < self.hold_hours < inf, "hold_hours", "use a number above 0")
        parsed("never_reject", Addresses, self.never_reject)
        parsed("skip_networks", Networks, self.skip_networks)

    @property
    def action_on_error(self) -> Literal["accept", "tempfail"]:
        return "accept" if self.dry_run else self.on_error


class Prior(Section, frozen=True):
    spam_share: float | Literal["bounded", "training"] = "bounded"
    domains: dict[str, float] = {}
    live: bool = False
    live_bounds: tuple[float, float] = (0.1, 0.9)

    def __post_init__(self) -> None:
        shares = {f'domains."{domain}"': share for domain, share in self.domains.items()}
        for key, share in (shares | {"spam_share": self.spam_share}).items():
            require(isinstance(share, str) or 0 < share < 1, key, "use a share above 0 and below 1")
        low, high = self.live_bounds
        require(0 < low <= high < 1, "live_bounds", "use two shares above 0 and below 1, the lower first")


class Dns(Section, frozen=True):
    enabled: bool = True
    nameservers: tuple[str, ...] | None = None
    timeout: float = 1.0

    def __post_init__(self) -> None:
        require(self.nameservers != (), "nameservers", "name one, or leave the key out to use the system's")
        for server in self.nameservers or ():
            parsed("nameservers", nameserver, server)
        require(0 <= self.timeout <= MAX_SECONDS, "timeout", f"use seconds, from 0 to {MAX_SECONDS}")


class Metrics(Section, frozen=True):
    enabled: bool = True
    listen: str = "127.0.0.1:9895"

    def __post_init__(self) -> None:
        parsed("listen", host_port, self.listen)


class Training(Section, frozen=True):
    max_samples: int = 1_000_000
    max_age_days: int | None = None

    def __post_init__(self) -> None:
        require(MIN_SAMPLES <= self.max_samples <= MAX_COUNT, "max_samples", _COUNT_FROM.format(MIN_SAMPLES))
        require(
            self.max_age_days is None or 1 <= self.max_age_days <= MAX_COUNT,
            "max_age_days",
            _COUNT_FROM.format(1),
        )


class Feedback(Section, frozen=True):
    spool: Path = Path("/var/spool/bayesmilter")
    mail_accounts: tuple[str, ...] = ("vmail",)
    daily_limit: int = 100
    excluded_users: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(self.daily_limit >= 0, "daily_limit", "use a number from 0 up")
        for name in self.excluded_users:
            require(
                re.fullmatch(r"[^*,;<>@]*@?[^*,;<>@\s]+", name),
                "excluded_users",
                f'write "{name}" as "user", "user@example.org", "example.org" or ".example.org"',
            )

    def excludes(self, user: str) -> bool:
        """By the user's name, their domain, or a domain above it that is written with a leading dot."""
        user = user.lower()
        domain = user.partition("@")[2]
        names = (name.strip().lower() for name in self.excluded_users)
        return any(
            name in (user, domain, f"@{domain}") or (name[0] == "." and domain.endswith(name))
            for name in names
        )


class Journal(Section, frozen=True):
    enabled: bool = True
    days: float = 14.0
    max_megabytes: int = 1024

    def __post_init__(self) -> None:
        require(0 < self.days <= MAX_DAYS, "days", f"use a number above 0 and at most {MAX_DAYS}")
        require(1 <= self.max_megabytes <= MAX_COUNT, "max_megabytes", _COUNT_FROM.format(1))


class Replies(Section, frozen=True):
    enabled: bool = True
    days: int = 60

    def __post_init__(self) -> None:
        require(1 <= self.days <= MAX_DAYS, "days", f"use a number from 1 to {MAX_DAYS}")


class SelfTraining(Section, frozen=True):
    enabled: bool = False
    ham_below: float = 0.01
    spam_above: float = 0.99
    interval: float = 3600.0

    def __post_init__(self) -> None:
        require(0 <= self.ham_below < 0.5, "ham_below", "use a probability below 0.5")
        require(0.5 < self.spam_above <= 1, "spam_above", "use a probability above 0.5")
        require(self.interval > 0, "interval", "use seconds, above 0")


class Config(Section, frozen=True):
    state_dir: Path = Path("/var/lib/bayesmilter")
    store: str | None = None
    milter: Milter = Milter()
    thresholds: Thresholds = Thresholds()
    policy: Policy = Policy()
    prior: Prior = field(default_factory=Prior)
    site: Site = Site()
    dns: Dns = Dns()
    metrics: Metrics = Metrics()
    training: Training = Training()
    feedback: Feedback = Feedback()
    journal: Journal = Journal()
    replies: Replies = Replies()
    self_training: SelfTraining = SelfTraining()
    rules: tuple[Rule, ...] = ()
    blocklists: tuple[Blocklist, ...] = ()

    def __post_init__(self) -> None:
        require(
            self.store is None or self.store.startswith(("postgresql://", "postgres://")),
            "store",
            'write a URL that begins "postgresql://", or leave the key out to use SQLite',
        )
        if self.site.country is not None:
            parsed("site.country", _check_country, self.site.country)
        parsed("site.trusted_relays", Networks, self.site.trusted_relays)
        require(
            self.dns.enabled or self.site.authserv_id or not any(rule.authentication for rule in self.rules),
            "dns.enabled",
            "a rule relies on SPF, DKIM or DMARC; turn this on, or name your own filter in site.authserv_id",
        )
        for domain in self.site.domains:
            require(
                re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain),
                "site.domains",
                f'write "{domain}" like "example.org"',
            )
        require(len(self.blocklists) <= MAX_BLOCKLISTS, "blocklists", f"use at most {MAX_BLOCKLISTS}")


def _check_country(code: str) -> None:
    from holidays import country_holidays  # slow to import, and most sites set no country

    try:
        country_holidays(code.upper())
    except (NotImplementedError, TypeError):
        raise ValueError('use an ISO 3166 code, such as "DE" or "US", whose holidays are known') from None
