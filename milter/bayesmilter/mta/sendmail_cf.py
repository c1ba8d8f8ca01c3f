"""Reads the local Sendmail's config."""

import re
from contextlib import suppress
from pathlib import Path

from bayesmilter.config.endpoints import milter_endpoint
from bayesmilter.config.settings import Config
from bayesmilter.mta.config_lines import reachable_endpoint

SENDMAIL_CF = Path("/etc/mail/sendmail.cf")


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
