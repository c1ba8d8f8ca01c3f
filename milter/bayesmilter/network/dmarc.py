"""DMARC (RFC 9989): what From's domain asks for mail that neither SPF nor DKIM ties to it."""

from enum import IntEnum

from msgspec import Struct

from bayesmilter.mail.domains import registered_domain
from bayesmilter.network.lookups import Lookup
from bayesmilter.network.records import Inquiry, RecordType

MAX_LABELS = 7  # of the names above From's in the tree walk, so that it asks eight questions at most
POLICIES = ("none", "quarantine", "reject")


class DmarcResult(IntEnum):
    TEMPERROR = 0
    NONE = 1
    PASS = 2
    FAIL = 3
    PERMERROR = 4


LIKELIHOODS = ((0.31, 0.32), (0.67, 0.60), (0.016, 0.05), (0.004, 0.03))


class DmarcPolicy(Struct, frozen=True, array_like=True):
    organisation: str  # the Organizational Domain
    policy: str = ""  # "" if none is published
    strict_spf: bool = False
    strict_dkim: bool = False

    def aligns(self, author: str, domain: str, is_strict: bool) -> bool:
        """Two customers of one host are not aligned, even if it has not marked itself as a public suffix."""
        return domain == author or (
            not is_strict
            and f".{domain}".endswith(f".{self.organisation}")
            and registered_domain(domain) == registered_domain(author)
        )


class DmarcLookup(Lookup):
    """`policy` stays None if DNS fails."""

    __slots__ = ("policy",)

    def __init__(self) -> None:
        super().__init__()
        self.policy: DmarcPolicy | None = None

    def inquire(self, key: str, kind: RecordType) -> Inquiry:
        labels = key.split(".")
        names = [
            key,
            *(".".join(labels[-count:]) for count in range(min(len(labels) - 1, MAX_LABELS), 0, -1)),
        ]
        answers = yield [(f"_dmarc.{name}", "TXT") for name in names]
        records = {
            name: tags
            for name, answer in zip(names, answers, strict=True)
            if (tags := _record(answer.records))
        }
        organisation = _organisation(names, records)
        owner = next((name for name in (key, organisation, *reversed(records)) if name in records), None)
        if owner is None:
            if not any(answer.failed for answer in answers[:-1]):
                self.policy = DmarcPolicy(registered_domain(key))
        elif not answers[0].failed:
            tags = records[owner]
            policy = tags["p"] if owner == key else tags.get("sp", tags["p"])
            if owner != key and "np" in tags and (yield [(key, kind)])[0].outcome == "no_name":
                policy = tags["np"]
            level = POLICIES.index(policy) if policy in POLICIES else 0
            level -= level > 0 and tags.get("t") == "y"  # the domain is still testing
            if any(answer.failed for answer in answers[:-1]):
                organisation = registered_domain(key)
            self.policy = DmarcPolicy(
                organisation, POLICIES[level], tags.get("aspf") == "s", tags.get("adkim") == "s"
            )
        self._conclude(answers[:-1])


def _record(texts: tuple[str, ...]) -> dict[str, str]:
    """Empty unless there is exactly one. Its faulty tags are skipped."""
    records = ["".join(text.split()) for text in texts]
    records = [text for text in records if text.partition(";")[0] == "v=DMARC1"]
    if len(records) != 1:
        return {}
    pairs = (tag.lower().partition("=") for tag in reversed(records[0].split(";")))
    return {"p": "none"} | {name: value for name, _, value in pairs}


def _organisation(names: list[str], records: dict[str, dict[str, str]]) -> str:
    """Section 4.10.2. `names` run from the longest."""
    for place, name in enumerate(names):
        marked = records.get(name, {}).get("psd")
        if marked == "n":
            return name
        if marked == "y" and place:
            return names[place - 1]
    return next(reversed(records), names[0])
