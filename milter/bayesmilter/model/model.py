"""The immutable model that scores mail."""

import msgspec

from bayesmilter.features.evidence import Evidence, Truncation
from bayesmilter.features.layout import NODES
from bayesmilter.model.coverage import DOUBTED, FIRST_KNEE, Coverage
from bayesmilter.model.history import History
from bayesmilter.model.info import Head, ModelInfo, content_id
from bayesmilter.model.kinds import kind_of
from bayesmilter.model.likelihoods import log_odds_of, probability_of
from bayesmilter.model.network import add_results, floor_of
from bayesmilter.model.prior import bounded_share
from bayesmilter.model.signs import weight_of_signs
from bayesmilter.model.stage1 import KEYWORDS, Weights, column_scores, components
from bayesmilter.model.stage2 import Stage2
from bayesmilter.model.subject import look_up
from bayesmilter.network.identity import UNSURE

SENDER_NODE = NODES.index("sender")
TRUNCATION_WEIGHTS = (0.0, 1.0, 1.0, 4.0)  # estimates, by `Truncation`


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
    network: list[list[float]] = msgspec.field(name="findings")
    coverage: Coverage | None = None
    signs: list[float] = []
    doubt: float = 0.0

    def score(self, columns: list[float], evidence: Evidence, prior: float) -> Score:
        """Finish a score from stage 1's columns."""
        if evidence.truncation >= Truncation.TEXT_UNREAD:  # filler must not speak for what it hides
            columns[KEYWORDS] = max(columns[KEYWORDS], 0.0)
        floor = floor_of(evidence.results) if evidence.results else 0.0
        if floor > UNSURE:  # a forger copies the sender and the words, so neither speaks for ham
            columns = [max(each, 0.0) for each in columns]
        signs = weight_of_signs(evidence.features, self.signs)
        log_ratio = self.stage2.log_ratio(*components(columns)) + signs
        if log_ratio > 0:
            log_ratio -= self.doubt * min(log_ratio, DOUBTED)
            if log_ratio > FIRST_KNEE and self.coverage:
                log_ratio = self.coverage.levelled(log_ratio, kind_of(evidence.features))
        adjustment = log_ratio - sum(columns) - signs
        *nodes, headers = columns
        nodes[KEYWORDS] += headers + signs + TRUNCATION_WEIGHTS[evidence.truncation]
        if evidence.results:
            add_results(nodes, evidence.results, self.network)
        prior_log_odds = log_odds_of(prior)
        log_odds = prior_log_odds + sum(nodes) + adjustment
        if floor and (raised := log_odds_of(floor) - log_odds) > 0:
            nodes[SENDER_NODE] += raised
            log_odds += raised
        return Score(probability_of(log_odds), log_odds, tuple(nodes), prior_log_odds, adjustment)


class Model(msgspec.Struct, frozen=True, eq=False):
    info: ModelInfo
    weights: Weights
    parameters: Parameters
    history: History

    @classmethod
    def of(cls, ham: int, spam: int, weights: Weights, parameters: Parameters, history: History) -> "Model":
        identity = content_id(encoded_head(ham, spam, parameters), [history.data, weights.data])
        return cls(ModelInfo(identity, ham, spam), weights, parameters, history)

    def score(self, evidence: Evidence, prior: float | None = None) -> Score:
        return self.parameters.score(self.columns(evidence), evidence, prior or bounded_share(self.info))

    def columns(self, evidence: Evidence) -> list[float]:
        """Stage 1's scores."""
        features = evidence.features
        weights = look_up(self.weights, features)
        columns: list[float] = column_scores(features, weights, [len(features)])[0].tolist()
        return columns


def encoded_head(ham: int, spam: int, parameters: Parameters) -> bytes:
    return msgspec.json.encode(Head(ham, spam, msgspec.Raw(msgspec.json.encode(parameters))))
