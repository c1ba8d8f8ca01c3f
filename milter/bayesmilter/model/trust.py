"""Decides how far From is believed, from its authentication and from what the site's mail has shown."""

from bayesmilter.features import correspondents as keys
from bayesmilter.features.deception import FREE_MAIL
from bayesmilter.mail.domains import domain_of, organisation_of
from bayesmilter.mail.message import Message
from bayesmilter.mail.site import Site
from bayesmilter.model.history import History
from bayesmilter.network.authentication import Authentication
from bayesmilter.network.identity import Claim, Impersonation, SenderTrust
from bayesmilter.network.query import NetworkResults

REGULAR_HAM = 3  # from a correspondent whom it is worth imitating
SPAMMERS_SPAM = 2


def add_trust(
    results: NetworkResults,
    message: Message,
    site: Site,
    authentication: Authentication | None,
    history: History,
) -> None:
    """Add the sender's trust and any impersonation, and take out credit that From has not earned."""
    organisation = organisation_of(message.author)
    own = site.own_domains(message.envelope.recipients)
    claim, trust = results.get("claim"), SenderTrust.UNKNOWN
    if claim == Claim.VERIFIED:
        trust = _by_history(message.author, history)
    elif claim == Claim.CONTRADICTED and authentication:
        trust = _contradicted(message, organisation in own, authentication, history)
    if trust:
        results["sender_trust"] = int(trust)
    if claim == Claim.CONTRADICTED and trust is not SenderTrust.USUAL_ROUTE:
        results.pop("answers_our_mail", None)
    if claim != Claim.VERIFIED:
        results.pop("written_to", None)
    client = message.envelope.client
    is_outside = organisation and organisation not in own and not (client and site.is_inside(client.address))
    if is_outside and "written_to" not in results and (found := _impersonation(message, own, history)):
        results.setdefault("impersonation", int(found))


def _by_history(author: str, history: History) -> SenderTrust:
    ham, spam = history.counts(keys.address_key(author))
    if not ham + spam and organisation_of(author) not in FREE_MAIL:
        ham, spam = history.counts(keys.domain_key(organisation_of(author)))
    if ham > 10 * spam:
        return SenderTrust.REGULAR if ham >= REGULAR_HAM else SenderTrust.KNOWN
    return SenderTrust.SPAMMER if spam >= SPAMMERS_SPAM and not ham else SenderTrust.NEW


def _contradicted(
    message: Message, is_own: bool, authentication: Authentication, history: History
) -> SenderTrust:
    organisation, client = organisation_of(message.author), message.envelope.client
    vouching, list_id = authentication.passed(), keys.list_id_of(message)
    routes = keys.service_keys(organisation, client, vouching)
    if client:
        routes.append(keys.network_key(organisation, client))
    if list_id:  # which anyone can write, so it counts only with the list's own verified domain
        routes += [
            key for each in vouching for key in (keys.list_key(list_id, each), keys.envelope_key(each))
        ]
    if history.has_ham(routes):
        return SenderTrust.USUAL_ROUTE
    if authentication.policy in ("quarantine", "reject"):
        return SenderTrust.FORGED
    is_from_list = bool(list_id and vouching)
    if is_own:
        is_published = authentication.policy or authentication.has_spf
        return SenderTrust.FORGED if is_published and not is_from_list else SenderTrust.SUSPECT
    is_known = organisation not in FREE_MAIL and history.has_ham([keys.domain_key(organisation)])
    is_known = (
        is_known or history.has_ham([keys.address_key(message.author)]) or len(message.values("from")) > 1
    )
    return SenderTrust.SUSPECT if is_known and not is_from_list else SenderTrust.UNKNOWN


def _impersonation(message: Message, own: set[str], history: History) -> Impersonation:
    organisation = organisation_of(message.author)
    if history.has_ham([keys.address_key(message.author)]):
        return Impersonation.NONE
    if organisation not in FREE_MAIL and not history.has_ham([keys.domain_key(organisation)]):
        likeness = keys.likeness_keys(organisation)
        spelled = f".{domain_of(message.author).replace('-', '.')}."
        if history.has_ham(likeness, REGULAR_HAM) or any(
            f".{each.replace('-', '.')}." in spelled[:-1]
            or not set(likeness).isdisjoint(keys.likeness_keys(each))
            for each in own
        ):
            return Impersonation.LOOK_ALIKE_DOMAIN
    words = keys.name_words(message)
    is_borrowed = any(history.has_ham(keys.name_keys(words, each)) for each in own)
    return Impersonation.COLLEAGUES_NAME if is_borrowed else Impersonation.NONE
