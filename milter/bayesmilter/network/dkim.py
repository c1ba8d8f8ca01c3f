"""DKIM (RFC 6376, 8301 and 8463): has a domain signed the message, and is it as it was then?

The front process only asks for the keys. A scoring process verifies, since that reads the body.
"""

import re
from binascii import Error, a2b_base64
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache
from hashlib import sha256

from msgspec import Struct

from bayesmilter.mail.domains import organisation_of, registered_domain
from bayesmilter.mail.message import Message
from bayesmilter.network.lookups import Lookup

MAX_SIGNATURES = 5  # those of From's domain come first
MAX_SIGNATURE_BYTES = 8000
MAX_SIGNED_HEADERS = 200
MIN_KEY_BITS, MAX_KEY_BITS = 1024, 8192
MAX_BODY_AFTER_FAULT = 1 << 20


class DkimResult(IntEnum):
    TEMPERROR = 0
    NONE = 1
    PASS = 2
    FAIL = 3
    PERMERROR = 4


LIKELIHOODS = ((0.20, 0.24), (0.75, 0.70), (0.04, 0.045), (0.01, 0.015))

Keys = dict[str, tuple[str, ...]]  # the TXT records of each name that DNS has answered for
Verifier = Callable[[bytes, bytes], bool]  # of a signature and what is signed

_TAG_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_SIGNATURE_VALUE = re.compile(rb"((?:^|;)\s*b\s*=)[^;]*")
_NO_SPACE = str.maketrans("", "", " \t\r\n")
_NUMBER = re.compile(r"[0-9]{1,20}")
_FORMS = ("simple", "relaxed")


class Signature(Struct, frozen=True):
    place: int  # among the headers
    domain: str
    key_name: str  # "" if the signature is malformed
    tags: dict[str, str]


def signatures_of(message: Message) -> list[Signature]:
    if "dkim-signature" not in message.fields:
        return []
    places = [place for place, (name, _) in enumerate(message.headers) if name == "dkim-signature"]
    found = [_signature(place, message.headers[place][1]) for place in places[: 10 * MAX_SIGNATURES]]
    if len(found) > 1:
        author = organisation_of(message.author)
        found.sort(key=lambda each: (not each.key_name, registered_domain(each.domain) != author))
    return found[:MAX_SIGNATURES]


def verify(message: Message, names: Sequence[str], keys: Keys) -> list[tuple[DkimResult, str]]:
    """Each signature's result and domain. `names` are the headers' as they were written."""
    hashes: dict[str, tuple[int, bytes]] = {}
    return [(_result(each, message, names, keys, hashes), each.domain) for each in signatures_of(message)]


def tag_list(text: str) -> dict[str, str]:
    """Without white space. It is empty if it is malformed (section 3.2)."""
    pairs = [each.partition("=") for each in text.translate(_NO_SPACE).removesuffix(";").split(";")]
    tags = {name: value for name, equals, value in pairs if equals and _TAG_NAME.fullmatch(name)}
    return tags if len(tags) == len(pairs) else {}


def _signature(place: int, value: bytes) -> Signature:
    tags = tag_list(value.decode("latin-1")) if len(value) <= MAX_SIGNATURE_BYTES else {}
    domain = tags.get("d", "").lower()
    key_name = f"{tags.get('s', '')}._domainkey.{domain}".lower()
    is_sound = (
        tags.get("v") == "1"
        and tags.get("a") in ("rsa-sha256", "ed25519-sha256")
        and "b" in tags
        and "bh" in tags
        and "from" in tags.get("h", "").lower().split(":")
        and tags["h"].count(":") < MAX_SIGNED_HEADERS
        and all(form in _FORMS for form in tags.get("c", "simple").split("/", 1))
        and all(_NUMBER.fullmatch(tags[name]) for name in "ltx" if name in tags)
        and f".{tags.get('i', domain).rpartition('@')[2].lower()}".endswith(f".{domain}")
        and Lookup.can_ask(key_name)
    )
    return Signature(place, domain if Lookup.can_ask(domain) else "", key_name if is_sound else "", tags)


def _result(
    signature: Signature,
    message: Message,
    names: Sequence[str],
    keys: Keys,
    hashes: dict[str, tuple[int, bytes]],
) -> DkimResult:
    tags = signature.tags
    if not signature.key_name:
        return DkimResult.PERMERROR
    if signature.key_name not in keys:
        return DkimResult.TEMPERROR
    is_subdomain = tags.get("i", "@" + signature.domain).rpartition("@")[2].lower() != signature.domain
    verifier = _verifier(keys[signature.key_name], tags["a"].partition("-")[0], is_subdomain)
    if verifier is None or int(tags.get("x", 1 << 62)) < (message.envelope.arrival or 0):
        return DkimResult.PERMERROR
    header_form, _, body_form = tags.get("c", "simple").partition("/")
    try:
        claimed, body_hash = (
            a2b_base64(tags[name].encode("latin-1"), strict_mode=True) for name in ("b", "bh")
        )
    except Error:
        return DkimResult.PERMERROR
    # A signature covers the last From, and mail clients show the first.
    if len(message.values("from")) != 1 or not verifier(
        claimed, _signed_headers(signature, message, names, header_form)
    ):
        return DkimResult.FAIL
    if "bytes" in message.limits_hit or (message.fault and len(message.body) > MAX_BODY_AFTER_FAULT):
        return DkimResult.TEMPERROR
    if body_form not in hashes:
        body = _canonical_body(message.body, body_form == "relaxed")
        hashes[body_form] = len(body), sha256(body).digest()
    length, digest = hashes[body_form]
    # The whole body is hashed, whatever length the signature names: anyone could have added the rest.
    return (
        DkimResult.PASS if digest == body_hash and int(tags.get("l", length)) == length else DkimResult.FAIL
    )


def _signed_headers(signature: Signature, message: Message, names: Sequence[str], form: str) -> bytes:
    places: dict[str, list[int]] = {}
    for place, (name, _) in enumerate(message.headers):
        if place != signature.place:
            places.setdefault(name, []).append(place)
    chosen = [places[name].pop() for name in signature.tags["h"].lower().split(":") if places.get(name)]
    fields = [(names[place], message.headers[place][1]) for place in chosen]
    fields.append(
        (names[signature.place], _SIGNATURE_VALUE.sub(rb"\1", message.headers[signature.place][1], 1))
    )
    if form == "relaxed":
        return b"\r\n".join(
            [b"%b:%b" % (name.lower().encode(), b" ".join(value.split())) for name, value in fields]
        )
    return (
        b"\n".join([b"%b:%b" % (name.encode(), value) for name, value in fields])
        .replace(b"\r\n", b"\n")
        .replace(b"\n", b"\r\n")
    )


def _canonical_body(body: bytes, is_relaxed: bool) -> bytes:
    if is_relaxed:
        body = body.replace(b"\t", b" ") if b"\t" in body else body
        for run in (b" " * 8, b"  "):
            while run in body:
                body = body.replace(run, b" ")
        body = body.replace(b" \r\n", b"\r\n").removesuffix(b" ")
    end = len(body)
    for ending in (b"\r\n" * 512, b"\r\n"):
        while body.endswith(ending, 0, end):
            end -= len(ending)
    if body[end : end + 2] == b"\r\n" and end:
        return body[: end + 2]
    return body[:end] + b"\r\n" if end or not is_relaxed else b""


@lru_cache(maxsize=1024)
def _verifier(records: tuple[str, ...], algorithm: str, is_subdomain: bool) -> Verifier | None:
    """None if the key is missing, revoked, weak or not for this signature."""
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm  # slow to import
    from cryptography.hazmat.primitives.asymmetric import ed25519, padding, rsa
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.serialization import load_der_public_key

    tags = next((each for each in map(tag_list, records) if "p" in each), {})
    if (
        not tags.get("p")
        or (tags.get("v", "DKIM1"), tags.get("k", "rsa")) != ("DKIM1", algorithm)
        or "sha256" not in tags.get("h", "sha256").split(":")
        or {"*", "email"}.isdisjoint(tags.get("s", "*").split(":"))
        or (is_subdomain and "s" in tags.get("t", "").split(":"))
    ):
        return None
    try:
        data = a2b_base64(tags["p"].encode("latin-1") + b"==")
        key = (
            load_der_public_key(data)
            if algorithm == "rsa"
            else ed25519.Ed25519PublicKey.from_public_bytes(data)
        )
    except (ValueError, UnsupportedAlgorithm):
        return None
    if algorithm == "rsa" and not (
        isinstance(key, rsa.RSAPublicKey) and MIN_KEY_BITS <= key.key_size <= MAX_KEY_BITS
    ):
        return None

    def is_valid(signature: bytes, signed: bytes) -> bool:
        try:
            if isinstance(key, rsa.RSAPublicKey):
                key.verify(signature, signed, padding.PKCS1v15(), SHA256())
            else:
                assert isinstance(key, ed25519.Ed25519PublicKey)
                key.verify(signature, sha256(signed).digest())
        except InvalidSignature:
            return False
        return True

    return is_valid
