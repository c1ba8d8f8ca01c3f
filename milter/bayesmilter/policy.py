"""What happens to a message: pure functions from its probability and the facts about it to a decision."""

from typing import Literal, Protocol, get_args

from msgspec import Struct

from bayesmilter.config.rules import Origin, Rule, addresses_of, networks_of
from bayesmilter.config.settings import Config, Policy, Thresholds

# Both run from mildest to harshest.
Verdict = Literal["ham", "unsure", "spam", "skipped", "error"]
Action = Literal["accept", "would-hold", "would-reject", "hold", "tempfail", "reject"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
ACTIONS: tuple[Action, ...] = get_args(Action)

ALWAYS_REACHABLE = ("postmaster", "abuse")  # RFC 5321, 4.5.1, and RFC 2142


class ModelState(Protocol):
    @property
    def is_starter(self) -> bool: ...

    @property
    def least_for_spam(self) -> float: ...

    @property
    def may_block(self) -> bool: ...


class Decision(Struct, frozen=True):
    verdict: Verdict
    action: Action
    reason: str  # for the log: words joined by commas, never text from the mail


class Preference(Struct, frozen=True):
    """What a recipient, or the administrator's list, wants for a sender. It never holds or rejects."""

    verdict: Verdict
    reason: str


class PolicyInput(Struct, frozen=True):
    gtube: bool = False
    recipients: tuple[str, ...] = ()
    all_recipients_known: bool = True
    relayed: bool = False  # from loopback or a trusted relay, where a refusal would become a bounce
    read_in_full: bool = True  # False if the filter was too busy, or failed
    origin: Origin | None = None  # None: no rule applies
    has_witness: bool = False  # something besides its words speaks against it
    preferences: dict[str, Preference] = {}  # by recipient


def _verdict_for(probability: float, thresholds: Thresholds, info: ModelState, facts: PolicyInput) -> Verdict:
    """The model's verdict. While it has seen little of the site's ham, words alone must be surer."""
    if facts.gtube or (
        probability >= thresholds.spam
        and (probability > info.least_for_spam or not info.least_for_spam or facts.has_witness)
    ):
        return "spam"
    return "unsure" if probability >= thresholds.unsure else "ham"


def skipping(policy: Policy, client: str, authenticated: bool) -> Decision | None:
    """The decision for mail that is not to be judged, or None."""
    if authenticated and policy.skip_authenticated:
        return Decision("skipped", "accept", "authenticated")
    if policy.skip_networks and client in networks_of(policy.skip_networks):
        return Decision("skipped", "accept", "skip-networks")
    return None


def failing(policy: Policy, reason: str) -> Decision:
    """The decision for mail that we could not judge."""
    return Decision("error", policy.action_on_error, reason)


def decide(
    probability: float, facts: PolicyInput, config: Config, info: ModelState, steady: float | None = None
) -> Decision:
    """Each recipient gets their first rule, their preference or the model's word. The mildest stands.

    `steady` is the probability without the live prior, which must never cause a block.
    """
    by_model = _by_model(probability, steady, facts, config, info)
    if by_model.action == "accept" and not config.rules and not facts.preferences:
        return by_model
    rules = [
        (number, rule)
        for number, rule in enumerate(config.rules, 1)
        if facts.origin and rule.matches_origin(facts.origin)
    ]
    decisions = []
    for recipient in facts.recipients or ("",):
        matching = (_by_rule(n, rule, by_model) for n, rule in rules if rule.matches_recipient(recipient))
        decision = next(matching, None) or _by_preference(facts.preferences.get(recipient), by_model)
        if decision.action == "reject" and (exemption := _exemption(recipient, facts, config.policy)):
            instead: Action = "hold" if "spam" in config.policy.hold else "accept"
            decision = Decision(decision.verdict, instead, f"{decision.reason},{exemption}")
        decisions.append(decision)
    mildest = min(decisions, key=lambda d: (ACTIONS.index(d.action), VERDICTS.index(d.verdict)))
    if config.policy.dry_run and mildest.action != "accept":
        rehearsed: Action = "would-hold" if mildest.action == "hold" else "would-reject"
        return Decision(mildest.verdict, rehearsed, mildest.reason)
    return mildest


def _by_model(
    probability: float, steady: float | None, facts: PolicyInput, config: Config, info: ModelState
) -> Decision:
    thresholds = config.thresholds
    verdict = _verdict_for(probability, thresholds, info, facts)
    reason = "gtube" if facts.gtube else "starter-model" if info.is_starter else "score"
    action = _action_for(verdict, probability, config)
    if action != "accept" and steady is not None:
        steady_verdict = _verdict_for(steady, thresholds, info, facts)
        action = min(action, _action_for(steady_verdict, steady, config), key=ACTIONS.index)
    if action != "accept" and not info.may_block:
        return Decision(verdict, "accept", f"{reason},too-few-samples-to-{action}")
    return Decision(verdict, action, reason)


def _action_for(verdict: Verdict, probability: float, config: Config) -> Action:
    if verdict == "spam" and config.thresholds.reject is not None and probability >= config.thresholds.reject:
        return "reject"
    return "hold" if verdict in config.policy.hold else "accept"


def _by_preference(preference: Preference | None, by_model: Decision) -> Decision:
    if preference is None or preference.verdict == by_model.verdict == "spam":
        return by_model
    return Decision(preference.verdict, "accept", preference.reason)


def _by_rule(number: int, rule: Rule, by_model: Decision) -> Decision:
    reason = f"rule:{rule.name or number}"
    match rule.action:
        case "allow":
            return Decision("ham", "accept", reason)
        case "tag":
            return Decision("spam", "accept", reason)
        case "hold":
            return Decision(by_model.verdict, "hold", reason)
        case "reject":
            return Decision("spam", "reject", reason)


def _exemption(recipient: str, facts: PolicyInput, policy: Policy) -> str | None:
    """Why mail for this recipient must not be rejected, if so."""
    if facts.relayed:
        return "trusted-relay"
    if not facts.all_recipients_known:
        return "too-many-recipients"
    if not facts.read_in_full:
        return "not-read-in-full"
    user = recipient.partition("@")[0].partition("+")[0]
    if user in ALWAYS_REACHABLE or recipient in addresses_of(policy.never_reject):
        return "exempt-recipient"
    return None
