"""Default weights for signs of abuse, which count before a site's own samples have shown them."""

from math import log, tanh

import numpy as np
from numpy.typing import NDArray

from bayesmilter.features import layout
from bayesmilter.features.evidence import Features

# The share of wanted mail and of spam that has each. tests/benchmarks/signs.py measures them.
RATES = {
    layout.DISGUISED_WORDS: (0.0009, 0.0120),
    layout.HIDDEN_TEXT: (0.0070, 0.1225),
    layout.SHORTENED_LINK: (0.0037, 0.0235),
    layout.FREE_HOST_LINK: (0.0200, 0.1773),
    layout.FREE_MAIL_REPLY_TO: (0.0005, 0.0644),
    layout.RISKY_ATTACHMENT: (0.0005, 0.0211),
    layout.NO_FROM: (0.0005, 0.0043),
}
DEFAULT_STRENGTH = 200  # the share in wanted mail counts as this many of the site's ham
CEILING = 3.0  # on their sum, since they come together

_FEATURES = np.array([sign.features[1] for sign in RATES], np.uint32)


def signs_in(features: Features) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = features.take(features.searchsorted(_FEATURES), mode="clip") == _FEATURES
    return found


def sign_weights(ham: int, ham_with_sign: list[int]) -> list[float]:
    """A default fades as the site's ham shows that sign."""
    weights = []
    for (in_ham, in_spam), count in zip(RATES.values(), ham_with_sign, strict=True):
        share = (count + DEFAULT_STRENGTH * in_ham) / (ham + DEFAULT_STRENGTH)
        weights.append(round(max(log(in_spam / max(share, in_ham)), 0.0), 4))
    return weights


def weight_of_signs(features: Features, weights: list[float]) -> float:
    total = sum(
        [weight for weight, found in zip(weights, signs_in(features).tolist(), strict=False) if found]
    )
    return CEILING * tanh(total / CEILING)
