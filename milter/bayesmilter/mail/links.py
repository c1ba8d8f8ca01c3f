"""Where a link leads, as a browser would have it (the URL Standard). None is ever fetched."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from msgspec import Struct

from bayesmilter.mail.domains import MAX_DOMAIN_LENGTH, has_known_suffix
from bayesmilter.mail.limits import MAX_LINKS
from bayesmilter.mail.transfer import lenient_base64

MAX_TARGET_LENGTH = 2000
MAX_REDIRECTIONS = 3

_PLAIN_HOST = re.compile(r"https?://((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})(?:[/?#]|\Z)")
_SCHEMELESS = re.compile(r"\s*((?:[\w-]{1,63}\.){1,8}[a-z]{2,24})(?:[/?#:]|\s*\Z)", re.IGNORECASE)
_WITHIN_TEXT = re.compile(r"""://[^\s<>"]{1,500}""")
_WWW = re.compile(r"""www\.(?<![\w/.@-]www\.)[^\s<>"]{1,500}""")
_END_OF_HOST = re.compile(r"""[\w.%@:\[-]*+(?:(?<=[\da-f])\](?=[/:]))?(?:[/?#\\].*)?""")
_CARRIED = re.compile(
    r"(?i:https?:/{1,2})([^\s&]+)|/(?:amp|c|v)/s/([^\s&]+)|(aHR0c[\w+-]{10,})|[?&](?:url|u|q)=(www\.[^\s&]+)"
)


class Link(Struct, frozen=True):
    host: str  # in punycode, or an IP address
    rest: str  # the link from its host on, as it is written
    text: str = ""
    is_disguised: bool = False  # by a user name, escapes or a bare address
    is_carried: bool = False  # within another link, whose site redirects to it


def links_to(target: str, text: str = "", base: str = "") -> list[Link]:
    """The link, and those that it carries. There is none for a target that is no web address."""
    links: list[Link] = []
    target = target.strip()[:MAX_TARGET_LENGTH]
    while len(links) <= MAX_REDIRECTIONS and (link := _link(target, text, base, bool(links))):
        links.append(link)
        rest = link.rest[len(link.host) :]
        may_carry = "http" in rest or "/s/" in rest or "aHR0c" in rest or "=www" in rest or "%25" in rest
        carried = may_carry and _CARRIED.search(unquote(unquote(rest)))
        if not carried:
            break
        target = (
            _from_base64(carried[3]) if carried[3] else f"https://{carried[1] or carried[2] or carried[4]}"
        )
    return links


def links_in_text(text: str) -> Iterator[Link]:
    """Those that a mail client would make of addresses in plain text."""
    written = islice(_WITHIN_TEXT.findall(text), MAX_LINKS + 1) if "://" in text else ()
    bare = islice(_WWW.findall(text), MAX_LINKS + 1) if "www." in text else ()
    for address in (*(each[3:] for each in written), *bare):
        found = _END_OF_HOST.match(address)
        yield from links_to(f"http://{found[0].rstrip('.,;:)]') if found else ''}")


def _link(target: str, text: str, base: str, is_carried: bool) -> Link | None:
    if plain := _PLAIN_HOST.match(target):  # nearly all, and the parser would leave its host as it is
        return Link(plain[1], target[plain.start(1) :], text, False, is_carried)
    if target.startswith(("mailto:", "#", "tel:")):
        return None
    if not base and (bare := _SCHEMELESS.match(target)) and has_known_suffix(bare[1].lower()):
        target = f"//{target}"  # mail clients take it for a web address
    parsed = _parsed(target, base if "//" in base else "")
    return parsed and Link(parsed[0], parsed[1], text, parsed[2], is_carried)


@lru_cache(maxsize=256)
def _parsed(target: str, base: str) -> tuple[str, str, bool] | None:
    from ada_url import URL, HostType  # slow to import

    nowhere = "relative.invalid"
    try:
        # A base of another scheme lets "https:/host" mean what it does in a mail client.
        url = URL(target, base=base[:MAX_TARGET_LENGTH] or f"ftp://{nowhere}/")
    except ValueError:
        return None
    host = url.hostname.rstrip(".")
    if url.protocol not in ("http:", "https:", "ftp:") or host in ("", nowhere):
        return None
    authority = re.split(r"[/?#]", target.partition("//")[2], maxsplit=1)[0]
    is_disguised = bool(url.username) or url.host_type != HostType.DEFAULT or "%" in authority
    host = host[-MAX_DOMAIN_LENGTH:]
    return host, f"{host}{url.pathname}{url.search}", is_disguised


def _from_base64(letters: str) -> str:
    return lenient_base64(letters.replace("-", "+").replace("_", "/").encode()).decode(errors="ignore")
