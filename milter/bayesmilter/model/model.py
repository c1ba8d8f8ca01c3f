"""The immutable model that scores mail."""

import msgspec

from bayesmilter.features.evidence import NO_FINDINGS, Evidence
from bayesmilter.model.info import Head, ModelInfo, content_id
from bayesmilter.model.likelihoods import Floats, log_odds_of, probability_of
from bayesmilter.model.network import add_findings
from bayesmilter.model.prior import bounded_share
from bayesmilter.model.stage1 import KEYWORDS, SLOT_SHIFT, Weights, cells_of, column_scores
from bayesmilter.model.stage2 import Stage2


class Score(msgspec.Struct, frozen=True):
    """`log_odds` is the sum of the prior's, the nodes' and stage 2's adjustment."""

    probability: float
    log_odds: float
    nodes: tuple[float, ...]
    prior_log_odds: float
    adjustment: float

    def with_prior(self, prior: float) -> "Score":
        prior_log_odds = log_odds_of(prior)
        log_odds = self.log_odds - self.prior_log_odds + prior_log_odds
        return Score(probability_of(log_odds), log_odds, self.nodes, prior_log_odds, self.adjustment)


class Parameters(msgspec.Struct, frozen=True):
    """All of a model but its weights."""

    stage2: Stage2
    findings: list[list[float]]

    def score(self, columns: list[float], findings: bytes, prior: float) -> Score:
        """Finish a score from stage 1's columns."""
        naive = sum(columns)
        content = columns[KEYWORDS]
        log_ratio = self.stage2.log_ratio(naive - content, content)
        *nodes, headers = columns
        nodes[KEYWORDS] += headers
        prior_log_odds = log_odds_of(prior)
        log_odds = prior_log_odds + log_ratio
        if findings != NO_FINDINGS:
            log_odds += add_findings(nodes, findings, self.findings)
        return Score(probability_of(log_odds), log_odds, tuple(nodes), prior_log_odds, log_ratio - naive)


class Model(msgspec.Struct, frozen=True, eq=False):
    info: ModelInfo
    weights: Weights
    parameters: Parameters

    @classmethod
    def of(cls, ham: int, spam: int, weights: Weights, parameters: Parameters) -> "Model":
        identity = content_id(encoded_head(ham, spam, parameters), [weights.data])
        return cls(ModelInfo(identity, ham, spam), weights, parameters)

    def score(self, evidence: Evidence, prior: float | None = None) -> Score:
        """Uses numpy, so it must not run in a libmilter callback."""
        columns = self._columns(evidence)[0].tolist()
        return self.parameters.score(columns, evidence.findings, prior or bounded_share(self.info))

    def components(self, evidence: Evidence) -> tuple[float, float]:
        """The message's place in stage 2's plane: (envelope and headers, content)."""
        columns = self._columns(evidence)[0].tolist()
        return sum(columns) - columns[KEYWORDS], columns[KEYWORDS]

    def _columns(self, evidence: Evidence) -> Floats:
        features = evidence.features
        return column_scores(cells_of(features), self.weights.take(features >> SLOT_SHIFT))


def encoded_head(ham: int, spam: int, parameters: Parameters) -> bytes:
    return msgspec.json.encode(Head(ham, spam, msgspec.Raw(msgspec.json.encode(parameters))))
