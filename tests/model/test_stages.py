from collections import Counter
from math import sqrt, tanh

import numpy as np
import pytest

from bayesmilter.features import layout
from bayesmilter.features.evidence import Evidence
from bayesmilter.model import stage1, subject
from bayesmilter.model.density import fit_stage2
from bayesmilter.model.learner import Batch, Learner
from bayesmilter.model.network import DNS_CEILING, network_weights
from bayesmilter.network.checks import CHECKS
from bayesmilter.network.sender_domain import DomainCheck
from rigs.reading import evidence_of


def plain_stage1(features, table):
    """Stage 1's total, a feature at a time."""
    text, others = [[] for _ in range(layout.MARKS)], {}
    for feature in features.tolist():
        weight, mark = int(table[feature >> stage1.SLOT_SHIFT]) * stage1.WEIGHT_UNIT, feature % layout.MARKS
        block = feature >> layout.BLOCK_SHIFT
        field = next((f for f in layout.FIELDS if f.blocks.start <= block < f.blocks.stop), None)
        if field is layout.SUBJECT:
            in_text = table[(feature - field.start) << field.hash_shift >> layout.TEXT.hash_shift >> 9]
            blended = subject.OWN_SHARE * table[feature >> 9] + subject.TEXT_SHARE * in_text
            weight = int(blended) * stage1.WEIGHT_UNIT
        if field is layout.TEXT:
            text[mark].append(weight)
        else:
            scale = stage1.FIELD_SCALES.get(field.name, 1) if field else stage1.ATTRIBUTE_SCALE
            others.setdefault((field and field.name, mark), []).append(weight * scale)

    def score(*parts):
        weights = [weight for part in parts for weight in part]
        count = min(len(weights), 2.2 * sum(map(bool, weights)))
        return sum(weights) / sqrt(count + 10)

    *visible, hidden = text
    runs = [visible[a:b] for a in range(len(visible)) for b in range(a + 1, len(visible) + 1)]
    worst = max(score(*run) for run in [*runs, [hidden]] if len(run) < len(visible))
    passage = min(worst - stage1.PASSAGE_PENALTY, stage1.PASSAGE_SLOPE * (worst - stage1.PASSAGE_ONSET))
    ceiling = stage1.FIELD_CEILING
    return max(score(*visible), passage) + sum(ceiling * tanh(score(w) / ceiling) for w in others.values())


def test_stage_1_agrees_with_a_plain_loop(model, unseen):
    for sample in unseen[::5]:
        expected = plain_stage1(sample.evidence.features, model.weights)
        assert sum(model.score(sample.evidence).nodes) == pytest.approx(expected)


def test_the_table_scores_as_the_learner_does(samples, unseen):
    learner = Learner()
    spam = np.array([sample.spam for sample in samples])
    learner.learn(Batch([sample.evidence for sample in samples]), spam, np.linspace(0, 1, len(spam)))
    table = learner.weights()
    totals = learner.scores(Batch([sample.evidence for sample in unseen])).sum(axis=1)
    assert totals[::10] == pytest.approx([plain_stage1(s.evidence.features, table) for s in unseen[::10]])


def test_a_word_that_was_learned_in_the_text_counts_in_the_subject():
    learner = Learner()
    texts = [evidence_of(f"Subject: note\n\n{word}") for word in ("jackpot", "agenda")]
    learner.learn(Batch(texts), np.array([True, False]), np.ones(2))
    features = evidence_of("Subject: jackpot\n\n").features
    in_subject = features[(features >= layout.SUBJECT.start) & (features < layout.LINKS.start)]
    table = learner.weights()
    assert subject.look_up(table, in_subject).sum() > table[in_subject >> stage1.SLOT_SHIFT].sum() + 10


def fitted(ham_centre, spam_centre, spam_share=0.5, count=40_000):
    """On classes with unit variance about these centres."""
    chance = np.random.default_rng(1)
    spam = chance.random(count) < spam_share
    columns = np.zeros((count, stage1.COLUMNS))
    columns[:, [0, stage1.KEYWORDS]] = chance.normal(np.where(spam[:, None], spam_centre, ham_centre))
    return fit_stage2(columns, spam, np.ones(count), 0.0)


@pytest.mark.parametrize("spam_share", [0.5, 0.05])
def test_stage_2_finds_the_true_density_ratio_whatever_the_class_sizes(spam_share):
    stage2 = fitted((-0.5, -1), (0.5, 1), spam_share)
    for envelope, content in [(0, 0), (1, 0.5), (-1, -1), (0, 1.5)]:
        assert stage2.log_ratio(envelope, content) == pytest.approx(envelope + 2 * content, abs=0.3)


def test_stage_2_rises_with_both_components_even_where_the_samples_do_not():
    stage2 = fitted((1, -1), (-1, 1))
    steps = np.arange(-40, 40, 0.7)
    surface = np.array([[stage2.log_ratio(envelope, content) for content in steps] for envelope in steps])
    assert (np.diff(surface, axis=0) > 0).all()
    assert (np.diff(surface, axis=1) > 0).all()


def test_the_parts_of_a_score_add_up(model, unseen):
    score = model.score(
        Evidence(unseen[0].evidence.features, {check.name: 1 for check in CHECKS}, truncation=2), prior=0.1
    )
    assert score.prior_log_odds + sum(score.nodes) + score.adjustment == pytest.approx(score.log_odds)
    assert score.with_prior(0.5).log_odds == pytest.approx(score.log_odds + np.log(9))


def test_dns_moves_the_score_though_no_sample_had_it(model, unseen):
    def log_odds(*outcomes):
        return model.score(
            Evidence(
                unseen[0].evidence.features,
                {check.name: n for check, n in zip(CHECKS, outcomes, strict=False) if n},
            )
        ).log_odds

    order = (DomainCheck.OWN_SERVER, DomainCheck.NO_ANSWER, DomainCheck.FOREIGN, DomainCheck.NO_SUCH_DOMAIN)
    own, unanswered, foreign, absent = (log_odds(check, 0, 0, 0) for check in order)
    assert own < unanswered < foreign < absent < log_odds(5, 5, 3, 0) < unanswered + DNS_CEILING
    assert unanswered == model.score(unseen[0].evidence).log_odds


def test_the_sites_counts_replace_a_default_once_both_classes_have_enough():
    foreign, own = (("sender_domain", check) for check in (DomainCheck.FOREIGN, DomainCheck.OWN_SERVER))
    defaults = network_weights(Counter(), Counter())
    assert network_weights(Counter({foreign: 10}), Counter({own: 5000})) == defaults
    learned = network_weights(Counter({foreign: 100}), Counter({own: 5000}))
    assert learned[0][DomainCheck.FOREIGN] < 0 < defaults[0][DomainCheck.FOREIGN]
    assert learned[1:] == defaults[1:]
