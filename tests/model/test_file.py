import os

import pytest

from bayesmilter.config.settings import Prior
from bayesmilter.model.file import STARTER_PATH, encode_model, load_serving, load_starter
from bayesmilter.model.info import (
    ModelError,
    ModelInfo,
    NewerModelError,
    model_path,
    serving_info,
    write_model,
)
from bayesmilter.model.prior import LiveShare, share_for
from bayesmilter.training.build import build_model
from rigs.generated_mail import simple
from rigs.reading import evidence_of

NOBODY = 65534


def test_a_model_comes_back_whole_private_and_with_its_folders_owner(workdir, model, unseen):
    os.chown(workdir, NOBODY, NOBODY)
    write_model(encode_model(model), model_path(workdir))
    loaded = load_serving(workdir)
    assert loaded.info == serving_info(workdir) == model.info
    assert loaded.score(unseen[0].evidence) == model.score(unseen[0].evidence)
    status = model_path(workdir).stat()
    assert (status.st_mode & 0o777, status.st_uid) == (0o600, NOBODY)
    assert list(workdir.iterdir()) == [model_path(workdir)]


@pytest.mark.parametrize(
    ("damage", "error", "words"),
    [
        (lambda data: b"", ModelError, "not a model file"),
        (lambda data: data[:50], ModelError, "damaged"),
        (lambda data: data[:-1], ModelError, "damaged"),
        (lambda data: data[:-1] + b"\1", ModelError, "damaged"),
        (lambda data: data.replace(b'"ham":3', b'"ham":9'), ModelError, "damaged"),
        (lambda data: data.replace(b"model 1 ", b"model 2 "), NewerModelError, "newer"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, model, damage, error, words):
    model_path(tmp_path).write_bytes(damage(encode_model(model)))
    with pytest.raises(error, match=words):
        load_serving(tmp_path)


def test_the_starter_serves_until_the_first_sample(tmp_path, samples):
    for count in (0, 1):
        write_model(encode_model(build_model(samples[:count].copy, None)), model_path(tmp_path))
        assert load_serving(tmp_path).info == serving_info(tmp_path)
        assert serving_info(tmp_path).is_starter == (not count)


def test_the_shipped_starter_is_small_and_matches_the_extractor():
    pitch = "Make money fast! Click here for your FREE offer, 100% guaranteed. To be removed, reply today."
    note = "I think the patch that you posted fixes the bug, but it doesn't build on my machine. Any ideas?"
    starter = load_starter()
    assert STARTER_PATH.stat().st_size < 4_000_000
    assert starter.score(evidence_of(simple(pitch, subject="Free money!"))).probability > 0.9
    assert starter.score(evidence_of(simple(note, subject="Re: the patch"))).probability < 0.1


def test_priors():
    lopsided = ModelInfo("id", 99, 4899)
    assert share_for(Prior(), lopsided) == 0.5
    assert share_for(Prior(), ModelInfo("id", 4899, 99)) == 0.25
    assert share_for(Prior("training"), lopsided) == 0.98
    by_domain = Prior(0.4, {"Bücher.example": 0.1, "example.net": 0.7})
    assert share_for(by_domain, lopsided, ("a@example.net",)) == 0.7
    assert share_for(by_domain, lopsided, ("a@example.net", "b@example.org")) == 0.4
    assert share_for(by_domain, lopsided, ("a@xn--bcher-kva.example",), live=0.9) == 0.1


def test_an_outbreak_raises_the_live_prior_within_its_bounds():
    live = LiveShare()
    assert live.estimate(0.3, (0.1, 0.9)) == 0.3
    for _ in range(300):
        live.observe(0.99)
    assert 0.5 < live.estimate(0.3, (0.1, 0.9)) < 0.9
    assert live.estimate(0.3, (0.1, 0.5)) == 0.5
