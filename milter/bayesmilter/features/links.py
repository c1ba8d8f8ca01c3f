"""The links of a message: where they lead, and whether they say so. None is ever fetched."""

import re
from functools import lru_cache

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.deception import is_look_alike, shows_other_domain
from bayesmilter.mail.domains import canonical_domain, registered_domain
from bayesmilter.mail.html import Link

# As in browsers, a backslash ends the host too, and all before the last @ is a user name.
_AUTHORITY = re.compile(r"\s*(?:https?|ftp)?:?//([^/\\?#\s]{1,300})", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"\[.*|(?:(?:0x[0-9a-f]++|\d++)\.?)++")
_SPELLED_HOSTS = 8
_LINK_BUDGET = 60


def read_links(links: list[Link], collector: FeatureCollector) -> None:
    collector.number(layout.LINK_COUNT, len(links))
    if not links:
        return
    first_targets: dict[str, str] = {}
    deceptive = False
    for link in links:
        if found := _AUTHORITY.match(link.target):
            first_targets.setdefault(found[1], link.target[found.start(1) :][:_LINK_BUDGET])
            if "." in link.text and not deceptive:
                deceptive = shows_other_domain(link.text, _inspect(found[1])[0])
    if not first_targets:
        return
    organisations, look_alike, punycode, disguised = zip(*map(_inspect, first_targets), strict=True)
    collector.words(layout.LINKS, " ".join(list(first_targets.values())[:_SPELLED_HOSTS]))
    collector.name(layout.LINKS, *organisations)
    collector.attribute(layout.DECEPTIVE_LINK, deceptive)
    collector.attribute(layout.LOOK_ALIKE_LINK, any(look_alike))
    collector.attribute(layout.PUNYCODE_LINK, any(punycode))
    collector.attribute(layout.DISGUISED_LINK, any(disguised))


@lru_cache(maxsize=4096)
def _inspect(authority: str) -> tuple[str, bool, bool, bool]:
    """Its registered domain, and whether it is a look-alike, in punycode, or disguised."""
    _, user, place = authority.rpartition("@")
    host = canonical_domain(place.partition(":")[0].rstrip(".,;)"))
    if _BARE_ADDRESS.fullmatch(host):
        return host, False, False, True
    return registered_domain(host), is_look_alike(host), "xn--" in host, bool(user) or "%" in host
