"""The links of a message: where they lead, and whether they say so."""

from bayesmilter.features import layout
from bayesmilter.features.collector import FeatureCollector
from bayesmilter.features.deception import FREE_HOSTS, SHORTENERS, is_look_alike, shows_other_domain
from bayesmilter.mail.disguises import undisguised
from bayesmilter.mail.domains import registered_domain
from bayesmilter.mail.links import Link

_SPELLED_HOSTS = 8
_LINK_BUDGET = 60


def read_links(links: list[Link], collector: FeatureCollector) -> None:
    collector.number(layout.LINK_COUNT, len(links))
    if not links:
        return
    first_links = {link.host: link for link in reversed(links)}
    hosts = list(dict.fromkeys([link.host for link in links]))
    collector.words(
        layout.LINKS, " ".join([first_links[host].rest[:_LINK_BUDGET] for host in hosts[:_SPELLED_HOSTS]])
    )
    collector.name(layout.LINKS, *map(site_of, hosts))
    collector.attribute(layout.DECEPTIVE_LINK, _has_deceptive(links))
    collector.attribute(layout.LOOK_ALIKE_LINK, any(map(is_look_alike, hosts)))
    collector.attribute(layout.PUNYCODE_LINK, any("xn--" in host for host in hosts))
    collector.attribute(layout.DISGUISED_LINK, any(link.is_disguised for link in links))
    collector.attribute(layout.SHORTENED_LINK, not SHORTENERS.isdisjoint(hosts))
    collector.attribute(layout.FREE_HOST_LINK, any(f".{host}".endswith(FREE_HOSTS) for host in hosts))
    collector.attribute(layout.REDIRECTED_LINK, any(link.is_carried for link in first_links.values()))


def site_of(host: str) -> str:
    """The registered domain, or an IP address as it is."""
    return host if host[-1].isdigit() or host[0] == "[" else registered_domain(host)


def _has_deceptive(links: list[Link]) -> bool:
    """A link that is redirected is judged by where it ends."""
    for link, following in zip(links, [*links[1:], None], strict=True):
        text = link.text if link.text.isascii() else undisguised(link.text)[0]
        if (
            "." in text
            and not (following and following.is_carried)
            and shows_other_domain(text, site_of(link.host))
        ):
            return True
    return False
