"""The outcomes that say whether the claim in From can be believed, and what follows from each."""

from enum import IntEnum
from math import exp


class Claim(IntEnum):
    """By SPF, DKIM and DMARC alone."""

    UNKNOWN = 0
    VERIFIED = 1
    CONTRADICTED = 2  # DMARC fails, or the site's own domain comes unverified from outside


class SenderTrust(IntEnum):
    """With what the site's mail has shown of the sender."""

    UNKNOWN = 0
    NEW = 1  # verified, with no history or a mixed one
    KNOWN = 2  # verified, and has sent ham
    REGULAR = 3
    SPAMMER = 4  # verified, and has sent spam alone
    USUAL_ROUTE = 5  # contradicted, but its domain's ham has come this way
    SUSPECT = 6  # contradicted, but honest mail fails in this way too
    FORGED = 7


class Impersonation(IntEnum):
    NONE = 0
    COLLEAGUES_NAME = 1
    LOOK_ALIKE_DOMAIN = 2
    DISGUISED_PROGRAM = 3


TRUST_LIKELIHOODS = tuple((1.0, exp(weight)) for weight in (0, -1.5, -3, 3, 0, 0, 0))
IMPERSONATION_LIKELIHOODS = ((1.0, 1.0),) * 3
# The least probability that each leaves a message. Neither comes near a rejection by itself.
UNSURE, SPAM = 0.5, 0.97
TRUST_FLOORS = {SenderTrust.SUSPECT.value: UNSURE, SenderTrust.FORGED.value: SPAM}
IMPERSONATION_FLOORS = {outcome.value: UNSURE for outcome in Impersonation if outcome}
