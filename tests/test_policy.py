from types import SimpleNamespace

import msgspec
import pytest

from bayesmilter.config.rules import Origin
from bayesmilter.config.settings import Config, Policy
from bayesmilter.mail.authentication import AuthResult
from bayesmilter.model.info import ModelInfo
from bayesmilter.policy import PolicyInput, decide, failing, skipping

STARTER = SimpleNamespace(is_starter=True, least_for_spam=1, may_block=False)
YOUNG = SimpleNamespace(is_starter=False, least_for_spam=0, may_block=False)
TRAINED = SimpleNamespace(is_starter=False, least_for_spam=0, may_block=True)
USER = "user@example.org"


def decided(probability, *, model=TRAINED, policy=None, rules=(), to=(USER,), steady=None, **facts):
    settings = {"thresholds": {"reject": 0.999}, "policy": policy or {}, "site": {"authserv_id": "mx"}}
    config = msgspec.convert(settings | {"rules": rules}, Config)
    return msgspec.structs.astuple(
        decide(probability, PolicyInput(recipients=to, **{"origin": Origin()} | facts), config, model, steady)
    )


@pytest.mark.parametrize(
    ("probability", "verdict", "action"),
    [(0.299, "ham", "accept"), (0.3, "unsure", "accept"), (0.9, "spam", "accept"), (0.999, "spam", "reject")],
)
def test_each_threshold_applies_from_its_own_value(probability, verdict, action):
    assert decided(probability) == (verdict, action, "score")


def test_an_unready_model_blocks_nothing():
    assert decided(1, model=STARTER) == ("unsure", "accept", "starter-model")
    assert decided(0.97, model=STARTER, has_witness=True)[:2] == ("spam", "accept")
    assert decided(1, model=STARTER, gtube=True) == ("spam", "accept", "gtube,too-few-samples-to-reject")
    assert decided(1, model=YOUNG) == ("spam", "accept", "score,too-few-samples-to-reject")
    assert decided(0.5, model=YOUNG, policy={"hold": ["unsure"]})[1] == "accept"


@pytest.mark.parametrize(
    ("circumstances", "reason"),
    [
        ({"relayed": True}, "trusted-relay"),
        ({"to": ("postmaster",)}, "exempt-recipient"),
        ({"to": (USER, "abuse+reports@example.org")}, "exempt-recipient"),
        ({"policy": {"never_reject": ["Example.ORG"]}}, "exempt-recipient"),
        ({"read_in_full": False}, "not-read-in-full"),
        ({"all_recipients_known": False}, "too-many-recipients"),
    ],
)
def test_an_exemption_changes_the_action_and_not_the_verdict(circumstances, reason):
    assert decided(1, **circumstances) == ("spam", "accept", f"score,{reason}")
    rule = {"action": "reject", "networks": ["192.0.2.0/24"]}
    by_rule = decided(0, rules=[rule], origin=Origin("192.0.2.1"), **circumstances)
    assert by_rule == ("spam", "accept", f"rule:1,{reason}")


def test_holding_is_by_verdict_and_stands_in_for_a_forbidden_rejection():
    assert [decided(p, policy={"hold": ["unsure"]})[1] for p in (0, 0.5, 0.95)] == [
        "accept",
        "hold",
        "accept",
    ]
    assert decided(1, policy={"hold": ["spam"]}, relayed=True)[1] == "hold"


def test_the_live_prior_never_causes_a_block():
    assert decided(1, steady=0.99) == ("spam", "accept", "score")
    assert decided(1, steady=0.9999)[1] == "reject"
    for steady in (0.1, 0.95):
        assert decided(0.5, steady=steady, policy={"hold": ["unsure"]})[:2] == (
            "unsure",
            "accept",
        )


def test_a_dry_run_only_says_what_it_would_do():
    policy = {"dry_run": True, "hold": ["unsure"]}
    assert [decided(p, policy=policy)[1] for p in (0, 0.5, 1)] == ["accept", "would-hold", "would-reject"]


def test_skipping_and_failing():
    policy = Policy(skip_networks=("10.0.0.0/8",))
    assert skipping(policy, "192.0.2.1", authenticated=True).reason == "authenticated"
    assert skipping(policy, "10.1.2.3", authenticated=False).reason == "skip-networks"
    assert skipping(Policy(skip_authenticated=False), "10.1.2.3", authenticated=True) is None
    assert failing(policy, "deadline").action == "accept"
    assert failing(Policy(on_error="tempfail"), "deadline").action == "tempfail"


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("allow", ("ham", "accept")),
        ("tag", ("spam", "accept")),
        ("hold", ("unsure", "hold")),
        ("reject", ("spam", "reject")),
    ],
)
def test_the_first_matching_rule_outranks_any_model(action, expected):
    rules = [
        {"action": "reject", "networks": ["2001:db8::/32"]},
        {"action": action, "name": "mine", "networks": ["192.0.2.0/24"]},
        {"action": "allow", "recipients": [USER]},
    ]
    assert decided(0.5, model=STARTER, rules=rules, origin=Origin("192.0.2.1")) == (*expected, "rule:mine")


def test_the_mildest_recipient_wins():
    rules = [
        {"action": name, "recipients": [f"{name}@example.org"]} for name in ("reject", "hold", "tag", "allow")
    ]
    to = tuple(rule["recipients"][0] for rule in rules)
    reasons = [decided(1, rules=rules, to=to[:count])[2] for count in (1, 2, 3, 4)]
    assert reasons == ["rule:1", "rule:2", "rule:3", "rule:4"]
    assert decided(0, rules=rules, to=(to[0], USER)) == ("ham", "accept", "score")


@pytest.mark.parametrize(
    ("pattern", "sender", "matches"),
    [
        ("Ann@Example.net", "ann@example.net", True),
        ("ann@example.net", "ann+news@example.net", True),
        ("ann@example.net", "joann@example.net", False),
        ("@example.net", "bob@example.net", True),
        ("example.net", "bob@badexample.net", False),
        ("example.net", "bob@mail.example.net", False),
        (".example.net", "bob@mail.example.net", True),
        (".example.net", "bob@example.net", False),
        ("bücher.example", "bob@xn--bcher-kva.example", True),
    ],
)
def test_address_patterns(pattern, sender, matches):
    verdict = decided(0, rules=[{"action": "tag", "senders": [pattern]}], origin=Origin(senders=(sender,)))[0]
    assert verdict == ("spam" if matches else "ham")


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (AuthResult("dkim", "pass", "mail.bank.example"), "ham"),
        (AuthResult("dkim", "pass", "forger.example"), "spam"),
        (AuthResult("dkim", "pass", ""), "spam"),
        (AuthResult("dkim", "fail", "bank.example"), "spam"),
        (AuthResult("spf", "pass", "bank.example"), "spam"),
    ],
)
def test_an_allowed_sender_needs_a_pass_for_its_own_domain(result, verdict):
    rule = {"action": "allow", "senders": ["bank.example"], "authentication": ["dkim=pass"]}
    origin = Origin("192.0.2.1", ("bounce@forger.example", "info@bank.example"), [result])
    assert decided(0.95, rules=[rule], origin=origin)[0] == verdict


def test_words_must_be_surer_while_the_site_has_little_ham():
    verdicts = [decided(0.98, model=ModelInfo("id", ham, 100))[0] for ham in (0, 5, 25, 50)]
    assert verdicts == ["unsure", "unsure", "spam", "spam"]
