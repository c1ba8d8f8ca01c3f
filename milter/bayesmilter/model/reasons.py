"""Why a message was judged as it was, in words that can be passed on to a user. None are from the mail."""

from collections.abc import Mapping

NOTABLE, STRONG = 0.7, 3.0  # in log odds
MAX_REASONS = 4

_DECISIONS = {
    "gtube": "it is a test message",
    "allowed": "the administrator has allowed this sender",
    "blocked": "the administrator has blocked this sender",
    "user-rescued": "the recipient has moved this sender's mail out of Junk",
    "user-junked": "the recipient has moved this sender's mail to Junk",
}
# The weightiest first.
_FINDINGS: dict[tuple[str, str | bool], str] = {
    ("sender_trust", "forged"): "it does not come from the sender that it claims",
    ("sender_trust", "suspect"): "it may not come from the sender that it claims",
    ("impersonation", "colleagues_name"): "it has a colleague's name on an outside address",
    ("impersonation", "look_alike_domain"): "the sender's domain imitates a familiar one",
    ("impersonation", "disguised_program"): "an attachment is a program that poses as a document",
    ("answers_our_mail", True): "it answers mail that was sent from here",
    ("ip_blocklist", "listed"): "the server that sent it is on a blocklist",
    ("ip_blocklist", "listed_twice"): "the server that sent it is on several blocklists",
    ("domain_blocklist", "listed"): "it names a domain that is on a blocklist",
    ("domain_blocklist", "listed_twice"): "it names a domain that is on several blocklists",
    ("dmarc", "fail"): "it failed DMARC",
    ("written_to", True): "somebody here has written to the sender",
    ("sender_trust", "spammer"): "the sender has sent only spam before",
    ("sender_trust", "regular"): "the sender is a regular correspondent",
    ("sender_trust", "known"): "the sender has sent wanted mail before",
    ("sender_trust", "usual_route"): "wanted mail has come this way before",
    ("sender_trust", "new"): "the sender's address is verified but unfamiliar",
    ("sender_domain", "no_such_domain"): "the sender's domain does not exist",
}
_NODES = {
    "keywords": "its wording",
    "sender": "the sender's address",
    "ip": "the sending server",
    "ip-given-sender": "its route",
    "cc": "its list of recipients",
    "bcc": "the way that it was addressed",
    "date": "its date",
}


def in_words(reason: str, findings: Mapping[str, str | bool], nodes: Mapping[str, float]) -> str:
    """`reason` is the decision's."""
    decider = reason.partition(",")[0]
    if decider.startswith("rule:"):
        return f"The administrator's rule {decider.removeprefix('rule:')} applies to it."
    reasons = [text for (name, outcome), text in _FINDINGS.items() if findings.get(name) == outcome]
    reasons = reasons[: MAX_REASONS - 1]
    is_sender_told = bool(reasons)
    for node, weight in sorted(nodes.items(), key=lambda pair: -abs(pair[1]))[:2]:
        if abs(weight) >= NOTABLE and not (node == "sender" and is_sender_told):
            strongly = "strongly " * (abs(weight) >= STRONG)
            reasons.append(f"{_NODES[node]} {strongly}suggests {'spam' if weight > 0 else 'wanted mail'}")
    *first, last = (
        [_DECISIONS[decider]]
        if decider in _DECISIONS
        else reasons[:MAX_REASONS] or ["little speaks for or against it"]
    )
    sentence = f"{', '.join(first)}, and {last}." if first else f"{last}."
    return sentence[0].upper() + sentence[1:]
