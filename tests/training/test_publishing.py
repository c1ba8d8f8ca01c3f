import pytest

from bayesmilter.features.evidence import Evidence
from bayesmilter.model.file import load_serving
from bayesmilter.model.info import serving_info
from bayesmilter.store.history import LessonFilter, undo
from bayesmilter.store.publication import needs_build
from bayesmilter.store.teaching import teach
from bayesmilter.store.training_set import open_training_set
from bayesmilter.store.votes import LessonKind
from bayesmilter.training import publishing
from bayesmilter.training.publishing import publish_corrections, publish_model
from rigs.lessons import folders, lesson


@pytest.fixture
def first_id(database, config):
    teach(database, config.site, [*folders(200, 100), *(lesson("news", n) for n in range(100))], "")
    return publish_model(database, config).model


def correction(number, label="ham"):
    return lesson(label, number, spam=True, teacher="ann", kind=LessonKind.CORRECTION)


def log_odds(config, taught):
    return load_serving(config.state_dir).score(Evidence.from_bytes(taught.evidence)).log_odds


def test_a_correction_is_live_before_the_exact_build_and_undo_is_exact(database, config, first_id):
    before = log_odds(config, correction(900))
    teach(database, config.site, [correction(900)], "")
    assert publish_corrections(database, config)
    assert not publish_corrections(database, config)
    assert log_odds(config, correction(900)) > before
    assert needs_build(database)
    undo(database, LessonFilter(teacher="ann"))
    publish_model(database, config)
    assert serving_info(config.state_dir).id == first_id
    assert not needs_build(database)


def test_a_slow_build_does_not_take_back_a_correction_made_meanwhile(database, config, first_id, monkeypatch):
    before = log_odds(config, correction(900))
    build = publishing.build_model

    def slow_build(samples, background):
        with open_training_set(config) as other:
            assert publish_model(other, config, wait=False) is None
            teach(other, config.site, [correction(900)], "")
            assert publish_corrections(other, config)
        return build(samples, background)

    monkeypatch.setattr(publishing, "build_model", slow_build)
    publish_model(database, config, rebuild=True)
    assert log_odds(config, correction(900)) > before
    assert needs_build(database)


def test_a_model_that_calls_known_ham_spam_is_refused_until_undone_or_forced(database, config, first_id):
    poison = [correction(number, "news") for number in range(100)]
    teach(database, config.site, poison, "")
    publish_corrections(database, config)
    assert "of the known ham spam" in publish_model(database, config).refusal
    served = load_serving(config.state_dir)
    assert sum(served.score(Evidence.from_bytes(each.evidence)).probability >= 0.9 for each in poison) <= 30
    assert not needs_build(database)

    undo(database, LessonFilter(teacher="ann"))
    publication = publish_model(database, config)
    assert (publication.model, publication.refusal) == (first_id, None)

    teach(database, config.site, poison, "")
    assert publish_model(database, config, force=True).model != first_id
    teach(database, config.site, [lesson("spam", 900)], "")
    assert publish_model(database, config).refusal is None
