"""The running service learns by itself."""

import json
import time
from pathlib import Path

from bayesmilter.config.loading import load_config
from bayesmilter.features.evidence import Evidence
from bayesmilter.feedback.spool import waiting
from bayesmilter.model.info import model_path, serving_info
from bayesmilter.network.sender_domain import DomainCheck
from bayesmilter.service.maintenance import model_updates
from bayesmilter.store.journal import open_journal
from bayesmilter.store.publication import local_model_id
from bayesmilter.store.samples import corrections_since
from bayesmilter.store.training_set import open_training_set
from rigs.feedback import campaign, run_hook
from rigs.generated_mail import GTUBE, ham, simple, spam, write_mbox
from rigs.postgresql import Postgresql
from rigs.waiting import wait_until


def probability(service, raw):
    return float(service.judge(raw).header("X-Spam-Probability"))


def test_a_correction_goes_live_ahead_of_the_exact_build(make_trained_service, spool, settled):
    service = make_trained_service(dns={"enabled": False})  # a late answer would move the score too
    assert probability(service.start(), campaign(2)) < 0.5
    service.stop()
    run_hook(spool, "spam", campaign(1))  # while it is down
    with open_training_set(load_config(service.config)) as training, training.lock("build"):
        service.start()
        wait_until(lambda: probability(service, campaign(2)) > 0.9, "a higher score")
        wait_until(lambda: service.metric("bayesmilter_builds_total", result="quick") == 1, "the metric")
        assert service.status()["build_pending"]
    exact = settled(service, spam=301)["model"]
    assert exact in service.command("train").stdout
    assert service.metric("bayesmilter_lessons_total", outcome="spam") == 1
    assert service.metric("bayesmilter_feedback_age_seconds") > 0

    pid = service.process.pid
    family = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    assert len(family) == 5
    assert not any("/scipy/" in Path(f"/proc/{member}/maps").read_text() for member in family)


def test_feedback_learns_what_dns_said_at_delivery(make_trained_service, spool, settled):
    service = make_trained_service().start()
    service.judge(spam(900, stored=False), "offers@no-such-domain.example")
    run_hook(spool, "spam", spam(900))
    settled(service, spam=301)
    with open_training_set(load_config(service.config)) as training:
        [(evidence, *_)] = corrections_since(training, 0, 10)
    assert Evidence.from_bytes(evidence).results["sender_domain"] == DomainCheck.NO_SUCH_DOMAIN


def test_a_broken_journal_does_not_stop_the_learning(make_trained_service, spool, settled):
    service = make_trained_service()
    (service.state_dir / "journal.sqlite").write_bytes(b"damaged" * 1000)
    run_hook(spool, "spam", campaign(1))
    settled(service.start(), spam=301)
    assert service.log.count("cannot keep the journal") == 1


def test_no_feedback_is_lost_while_the_database_is_down(make_service, launch, spool, settled, find):
    database = launch(Postgresql)
    service = make_service(store=database.url).start()
    wait_until(lambda: service.metric("bayesmilter_store_up"))
    database.stop()
    run_hook(spool, "spam", campaign(1))
    service.judge(campaign(1))
    service.wait_for_log("cannot write the journal")
    wait_until(lambda: service.metric("bayesmilter_spool_lessons") == 1)
    assert service.metric("bayesmilter_store_up") == 0

    database.start()
    settled(service, spam=1)
    assert not waiting(spool)
    [entry] = find(service, "glazing-outlet.example")
    assert entry["label"] == "spam"
    assert json.loads(service.command("report", "--json").stdout)["messages"] == 1
    service.command("review", "--ham", entry["reference"])
    settled(service, ham=1, spam=0)


def test_a_lesson_never_replaces_a_copied_model(make_trained_service, spool):
    service = make_trained_service()
    for path in set(service.state_dir.iterdir()) - {model_path(service.state_dir)}:
        path.unlink()
    model = service.status()["model"]
    run_hook(spool, "spam", campaign(1))
    service.start().wait_for_log("nothing is learned here")
    assert len(waiting(spool)) == 1
    assert service.status()["model"] == model


def test_a_damaged_model_file_is_built_again(make_trained_service, monkeypatch):
    monkeypatch.setattr(model_updates, "REPAIR_SECONDS", 0)
    config = load_config(make_trained_service().config)
    model = serving_info(config.state_dir).id
    model_path(config.state_dir).write_bytes(b"damaged")
    upkeep = model_updates.ModelUpdater()
    with open_training_set(config) as training:
        wait_until(lambda: upkeep.update(training, config) or local_model_id(config.state_dir) == model)


def test_a_refused_model_shows_in_the_log_and_a_metric(make_trained_service, workdir):
    service = make_trained_service().start()
    service.command("train", "--spam", write_mbox(workdir / "wrong", map(ham, range(700))), check=False)
    service.wait_for_log("the newest model is not served")
    assert service.metric("bayesmilter_model_refused") == 1
    service.command("undo", "--batch", "2")
    wait_until(lambda: service.metric("bayesmilter_model_refused") == 0)


def test_self_training_is_marked_overruled_and_removable(make_trained_service, spool, settled, find):
    service = make_trained_service(self_training={"interval": 0.1}, dns={"enabled": False}).start()
    before = service.status()["model"]
    service.judge(ham(5000, stored=False))  # while it is off
    middling = probability(service, campaign(1))
    service.stop()
    limits = {"ham_below": middling / 2, "spam_above": (1 + middling) / 2}
    service.configure(self_training={"enabled": True, **limits})
    service.start().judge(campaign(1))
    for raw in (simple(GTUBE), ham(5001, stored=False), spam(5001, stored=False), spam(5002, stored=False)):
        service.judge(raw)
    settled(service, ham=1101, spam=302)
    assert "(self)" in service.command("lessons", "--self-training").stdout

    run_hook(spool, "ham", spam(5002))
    settled(service, ham=1102, spam=301)
    service.command("undo", "--self-training")
    settled(service, ham=1101, spam=300)
    service.command("undo", "--user", "user@example.org")
    assert settled(service, ham=1100, spam=300)["model"] == before


def test_the_unsure_queue_is_scored_once_under_the_starter_model(make_service, workdir, find):
    service = make_service(thresholds={"unsure": 0})
    service.command("train", "--ham", write_mbox(workdir / "few", map(ham, range(5))))
    service.start().judge(simple())
    find(service, "news@example.net")
    with open_journal(load_config(service.config)) as journal:
        version = journal.value("PRAGMA data_version")
        time.sleep(2)  # the journal's own upkeep writes only every ten seconds
        assert journal.value("PRAGMA data_version") == version
