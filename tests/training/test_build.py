import random

import numpy as np
import pytest

from bayesmilter.config.settings import Prior
from bayesmilter.model import stage1
from bayesmilter.training.build import Sample, build_model, corrected, online_scores
from rigs.generated_mail import WORDS, ham, simple, spam
from rigs.reading import evidence_of, html, message_of, multipart


def mistakes(model, samples):
    return sum((model.score(sample.evidence).probability > 0.5) != sample.spam for sample in samples)


def test_a_build_learns_and_is_repeatable(model, samples, unseen):
    assert (model.info.ham, model.info.spam, mistakes(model, unseen)) == (300, 300, 0)
    assert build_model(lambda: samples, None).info == model.info
    assert build_model(lambda: samples[1:], None).info.id != model.info.id


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_build_from_next_to_nothing_still_scores(samples, count):
    assert 0 < build_model(lambda: samples[:count], None).score(samples[5].evidence).probability < 1


def test_wrong_bulk_labels_are_doubted_and_corrections_are_not(samples):
    def wrongly_learned(correction):
        flipped = [Sample(s.evidence, not s.spam, correction) for s in samples[::20]]
        noisy = [flipped[n // 20] if n % 20 == 0 else sample for n, sample in enumerate(samples)]
        return len(flipped) - mistakes(build_model(lambda: noisy, None), flipped)

    assert wrongly_learned(correction=False) <= 2
    assert wrongly_learned(correction=True) >= 20


def test_a_field_that_only_one_class_has_does_not_read_as_that_class():
    exported = [
        Sample(evidence_of(ham(n, stored=False).replace(b"Received", b"X")), False) for n in range(100)
    ]
    delivered = [Sample(evidence_of(spam(n)), True) for n in range(100)]
    mixed = [sample for pair in zip(exported, delivered, strict=True) for sample in pair]
    _, _, ip, pairing, *_ = build_model(lambda: mixed, None).score(evidence_of(spam(500))).nodes
    assert abs(ip) + abs(pairing) < 0.2


def test_a_quick_correction_catches_the_next_one_and_spares_the_rest(model, unseen):
    text = "Your parcel is waiting at our depot; settle the customs charge tonight to arrange redelivery"
    first, second = (evidence_of(simple(f"{text} {n}", subject="Parcel waiting")) for n in (1, 2))
    quick = corrected(model, [Sample(first, True, correction=True)])
    assert model.score(second).probability < 0.9 < quick.score(second).probability
    assert mistakes(quick, unseen) == 0


def test_online_scores_come_before_learning(samples):
    scores = online_scores(samples, Prior(0.5), None)
    assert scores[0].probability == 0.5
    assert (
        np.mean([(s.probability > 0.5) == each.spam for s, each in zip(scores, samples, strict=True)]) > 0.95
    )
    assert {s.probability for s in online_scores(samples[:5], Prior(0.5), None, range(5))} == {0.5}


def words(choices, count):
    return " ".join(random.Random(count).choices(choices, k=count))


HAM_TEXT = words(WORDS["ham"], 600)
NONSENSE = " ".join(words("qxzjvkw", 8 + n).replace(" ", "")[:8] for n in range(600))
PADDINGS = {
    "nonsense": lambda text: f"\n{text} {NONSENSE}",
    "hidden ham": lambda text: html(f'<div style="display:none">{HAM_TEXT}</div>{text}'),
    "a harmless alternative": lambda text: multipart("\n" + HAM_TEXT, html(text), kind="alternative"),
}


def padded_log_odds(model, pad):
    texts = [message_of(spam(n)).content.text for n in range(1000, 1040)]
    return np.array([model.score(evidence_of(pad(text))).log_odds for text in texts])


def share_caught(model, pad):
    return np.mean(padded_log_odds(model, pad) > 0)


@pytest.mark.parametrize("form", ["\n{ham} {spam}", "\n{spam} {ham}"])
def test_a_spammy_passage_is_heard_beside_visible_ham(model, form, monkeypatch):
    def pad(text):
        return form.format(ham=HAM_TEXT[:1500], spam=text)

    heard = np.median(padded_log_odds(model, pad))
    monkeypatch.setattr(stage1, "PASSAGE_PENALTY", np.inf)
    assert heard > np.median(padded_log_odds(model, pad)) + 1


@pytest.mark.parametrize("padding", PADDINGS)
def test_padding_does_not_save_spam(model, padding):
    assert share_caught(model, PADDINGS[padding]) >= 0.9


def test_hidden_text_can_only_speak_for_spam(model):
    def keywords(hidden):
        return model.score(evidence_of(html(f"<p>please see this</p>{' ' * 5000}<p hidden>{hidden}"))).nodes[
            -1
        ]

    assert keywords(HAM_TEXT) == pytest.approx(keywords(NONSENSE), abs=0.2)
    assert keywords(words(WORDS["spam"], 600)) > keywords(NONSENSE) + 1


def test_evaluation_discounts_a_wrong_label_as_a_build_does(samples, monkeypatch):
    wrong = [Sample(each.evidence, each.spam != (place % 15 == 0)) for place, each in enumerate(samples)]

    def margin():
        scores = online_scores(wrong, Prior(), None)
        return sum(
            score.log_odds * (1 if each.spam else -1) < 0 for score, each in zip(scores, samples, strict=True)
        ), scores

    errors, discounted = margin()
    monkeypatch.setattr("bayesmilter.training.build.NOTABLE_SURPRISE", 1)
    errors_without, undiscounted = margin()
    assert discounted != undiscounted
    assert errors <= errors_without
