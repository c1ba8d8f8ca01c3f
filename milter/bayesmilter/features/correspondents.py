"""The keys under which a site remembers its senders: hashes of addresses, domains, names and routes.

Those of an address, a domain and a network are features too, so samples of version 1 have them.
"""

import re
from functools import lru_cache
from itertools import combinations
from zlib import crc32

from bayesmilter.features import layout
from bayesmilter.features.client import networks_of_client
from bayesmilter.features.collector import name_feature
from bayesmilter.features.deception import skeleton
from bayesmilter.features.sender import name_of
from bayesmilter.mail.domains import organisation_of, registered_domain
from bayesmilter.mail.message import Client, Message
from bayesmilter.network.authentication import Authentication

MIN_LOOK_ALIKE_LENGTH = 6  # shorter names differ by one letter by chance
MAX_ADDRESS_LENGTH = 256

_LIST_ID = re.compile(rb"<([^<>]{1,255})>")
_NAME_WORD = re.compile(r"[^\W\d_]{2,}")
_TITLES = frozenset(("mr", "mrs", "ms", "dr", "prof"))


def keys_of(message: Message, vouching: set[str], is_contradicted: bool) -> list[int]:
    """The domain's key is first, then the address's. SPF or DKIM passes for the domains in `vouching`."""
    organisation, client = organisation_of(message.author), message.envelope.client
    if not organisation:
        return []
    keys = [domain_key(organisation), address_key(message.author)]
    if list_id := list_id_of(message):
        senders = vouching | {organisation_of(message.envelope.sender or "") or registered_domain(list_id)}
        keys += [list_key(list_id, sender) for sender in sorted(senders)]
    if client:
        keys.append(network_key(organisation, client))
    if is_contradicted:  # one rescue teaches that an outside service sends for the domain
        return keys + service_keys(organisation, client, vouching)
    keys += likeness_keys(organisation)
    words = name_words(message)
    return [*keys, name_key(words[0], words[-1], organisation)] if len(words) > 1 else keys


@lru_cache(maxsize=1024)
def domain_key(organisation: str) -> int:
    return name_feature(layout.SENDER, f"from domain {organisation}")


def address_key(address: str) -> int:
    return name_feature(layout.SENDER, f"from {address}")


def envelope_key(organisation: str) -> int:
    """Only samples of version 1 give it, for want of a list's own."""
    return name_feature(layout.SENDER, f"envelope domain {organisation}")


def network_key(organisation: str, client: Client) -> int:
    return name_feature(layout.PAIRING, f"{organisation} from {networks_of_client(client.address)[1]}")


def service_keys(organisation: str, client: Client | None, vouching: set[str]) -> list[int]:
    services = vouching or ({registered_domain(client.name)} if client and client.name else set())
    return [_key(f"{organisation} through {service}") for service in sorted(services)]


def list_key(list_id: str, sender: str) -> int:
    return _key(f"list {list_id} at {sender}")


def list_id_of(message: Message) -> str:
    value = message.fields.get("list-id", b"")[:1000]
    found = _LIST_ID.search(value)
    return (found[1] if found else value.strip()).decode(errors="replace").lower()


def name_words(message: Message) -> list[str]:
    return [word for word in _NAME_WORD.findall(name_of(message)[0].lower()) if word not in _TITLES][:5]


def name_key(first: str, second: str, organisation: str) -> int:
    return _key(f"{' '.join(sorted((skeleton(first), skeleton(second))))} at {organisation}")


def name_keys(words: list[str], organisation: str) -> list[int]:
    """For any two of the words, since a title or a company may stand beside the name."""
    return [name_key(first, second, organisation) for first, second in combinations(words, 2)]


@lru_cache(maxsize=1024)
def likeness_keys(organisation: str) -> list[int]:
    """Two domains share one if they look the same, or differ by one letter added, dropped or changed."""
    label, dot, suffix = organisation.partition(".")
    shape = skeleton(label).replace("-", "")
    whole = f"{shape}{dot}{suffix}"
    variants = {whole}
    if len(shape) >= MIN_LOOK_ALIKE_LENGTH and not any(map(str.isdigit, shape)):
        variants |= {whole[:place] + whole[place + 1 :] for place in range(len(whole))}
    return [_key(f"like {variant}") for variant in sorted(variants)]


def _key(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def verified_sender(message: Message, authentication: Authentication | None) -> str:
    """From's address or, on a discussion list, that author through that list. "" if neither is verified."""
    if (
        authentication is None
        or not 0 < len(message.author) <= MAX_ADDRESS_LENGTH
        or not message.author.isprintable()
    ):
        return ""
    if (
        (list_id := list_id_of(message)).isprintable()
        and list_id
        and b"<" in message.fields.get("list-post", b"")
    ):
        for domain in (organisation_of(message.envelope.sender or ""), registered_domain(list_id)):
            if domain in authentication.passed():
                return f"{message.author} through {list_id} at {domain}"
    return message.author if authentication.is_aligned else ""
