"""SPF, DKIM and DMARC together: their DNS questions, their results, and the header that records those."""

import re

from msgspec import Struct

from bayesmilter.mail.addresses import all_addresses
from bayesmilter.mail.authentication import AuthResult, recorded_results
from bayesmilter.mail.domains import domain_of, organisation_of, registered_domain
from bayesmilter.mail.message import Message
from bayesmilter.network import dkim, spf
from bayesmilter.network.dkim import DkimResult
from bayesmilter.network.dmarc import DmarcLookup, DmarcPolicy, DmarcResult
from bayesmilter.network.lookups import Lookup, TextLookup
from bayesmilter.network.query import Query
from bayesmilter.network.spf import SpfResult

AUTHSERV_ID = "bayesmilter"

_PROPERTIES = {"spf": "smtp.mailfrom", "dkim": "header.d", "dmarc": "header.from"}
_SEVERAL_ADDRESSES = re.compile(rb"@.*,.*@", re.DOTALL)


class Published(Struct, frozen=True, array_like=True):
    """What DNS has said of the domains that a message names."""

    keys: dkim.Keys
    dmarc: DmarcPolicy | None  # None if it has not answered
    has_spf: bool | None  # whether From's domain has a record. Asked only for the site's own


class Authentication(Struct, frozen=True, array_like=True):
    results: list[AuthResult]  # SPF's, then each signature's, then DMARC's
    is_aligned: bool = False  # SPF or DKIM passes for From's domain
    is_settled: bool = False  # no answer is missing that could have made it so
    policy: str = ""  # DMARC's
    has_spf: bool = False

    def outcomes(self) -> dict[str, int]:
        """For the table of checks. Of several signatures the best counts."""
        found = {each.method: each.result.upper() for each in reversed(self.results)}
        tables = {"spf": SpfResult, "dkim": DkimResult, "dmarc": DmarcResult}
        return {
            method: int(number)
            for method, result in found.items()
            if (number := tables[method].__members__.get(result))
        }

    def passed(self) -> set[str]:
        """The registered domains that SPF or DKIM vouches for."""
        return {
            registered_domain(each.domain) for each in self.results if each.result == "pass" and each.domain
        }

    def header(self) -> str:
        """The value of Authentication-Results (RFC 8601). It has only names that DNS could hold."""
        lines = [AUTHSERV_ID]
        for each in self.results:
            line = f"{each.method}={each.result}"
            if each.method == "dmarc" and self.policy:
                line += f" policy.dmarc={self.policy}"
            lines.append(
                f"{line} {_PROPERTIES[each.method]}={each.domain}" if Lookup.can_ask(each.domain) else line
            )
        return ";\n\t".join(lines)


def ask_for_records(query: Query) -> Published | None:
    """Start those look-ups, and take what is known already. None if DNS is not to be asked."""
    message, author = query.message, domain_of(query.message.author)
    if not query.config.dns.enabled:
        return None
    keys = {}
    for signature in dkim.signatures_of(message):
        lookup = query.wait_for(TextLookup, signature.key_name) if signature.key_name else None
        if lookup and lookup.complete:
            keys[signature.key_name] = lookup.records
    dmarc = query.wait_for(DmarcLookup, author)
    has_spf: bool | None = False
    if organisation_of(message.author) in query.config.site.own_domains(message.envelope.recipients):
        lookup = query.wait_for(TextLookup, author)
        has_spf = any(map(spf.is_spf_record, lookup.records)) if lookup and lookup.complete else None
    return Published(keys, dmarc.policy if dmarc else DmarcPolicy(registered_domain(author)), has_spf)


def authenticate(message: Message, names: list[str], spf_result: int, published: Published) -> Authentication:
    author, sender = domain_of(message.author), spf.checked_domain(message.envelope)
    policy = published.dmarc or DmarcPolicy(registered_domain(author))
    signatures = dkim.verify(message, names, published.keys)
    signatures.sort(key=lambda each: (each[0] is not DkimResult.PASS, each[0] is not DkimResult.TEMPERROR))
    aligned = {
        result.name for result, domain in signatures if policy.aligns(author, domain, policy.strict_dkim)
    }
    if policy.aligns(author, sender, policy.strict_spf):
        aligned.add(SpfResult(spf_result).name)
    authors = message.values("from")
    is_one_author = len(authors) == 1 and not (
        _SEVERAL_ADDRESSES.search(authors[0][:2000])
        and len(set(map(domain_of, all_addresses(authors[0])))) > 1
    )
    is_aligned = "PASS" in aligned and bool(author) and is_one_author
    is_settled = is_aligned or (
        published.dmarc is not None and published.has_spf is not None and "TEMPERROR" not in aligned
    )
    if published.dmarc is None or (policy.policy and not is_aligned and "TEMPERROR" in aligned):
        dmarc = DmarcResult.TEMPERROR
    elif not policy.policy:
        dmarc = DmarcResult.NONE if len(authors) <= 1 else DmarcResult.PERMERROR
    else:
        dmarc = DmarcResult.PASS if is_aligned else DmarcResult.FAIL
    results = [AuthResult("spf", SpfResult(spf_result).name.lower(), sender)]
    results += [
        AuthResult("dkim", result.name.lower(), domain)
        for result, domain in signatures or [(DkimResult.NONE, "")]
    ]
    results.append(AuthResult("dmarc", dmarc.name.lower(), author))
    return Authentication(results, is_aligned, is_settled, policy.policy, bool(published.has_spf))


def recorded_authentication(message: Message) -> Authentication | None:
    """That of stored mail, from the header that was added at its delivery."""
    results, policy = recorded_results(message, AUTHSERV_ID)
    if not results:
        return None
    found = Authentication(results)
    is_aligned = organisation_of(message.author) in found.passed() and not any(
        each.method == "dmarc" and each.result == "fail" for each in results
    )
    return Authentication(
        results, is_aligned, is_aligned or all(each.result != "temperror" for each in results), policy
    )
