"""What a model says of mail that its site has no samples of."""

import json
from pathlib import Path

import numpy as np
import pytest

from bayesmilter.model import signs
from bayesmilter.model.background import load_background
from bayesmilter.model.coverage import Coverage
from bayesmilter.model.file import load_starter
from bayesmilter.model.kinds import kind_of
from bayesmilter.training.build import Sample, Trainer, build_model
from rigs.generated_mail import ham, simple, spam, write_mbox
from rigs.reading import evidence_of, html, multipart

WRITTEN = Path(__file__).parents[1] / "benchmarks" / "written-ham.jsonl"
NOTE = "The notes that you asked for are with this message, and there are more for your review."
PITCH = "You have won the lottery jackpot, and your prize expires: claim this bonus now for your free cash."


def page(text, links=0):
    anchors = "".join(f'<a href="https://shop.example/{number}">More</a>' for number in range(links))
    return simple(f"<p>{text}</p>{anchors}", "Content-Type: text/html; charset=utf-8")


def narrow_site(bulk_ham=0):
    mail = [(simple(f"{NOTE} {number}"), False) for number in range(400)]
    mail += [(page(f"{PITCH} {number}", 9), True) for number in range(200)]
    mail += [(page(f"{NOTE} {number}", 9), False) for number in range(bulk_ham)]
    return [mail[place] for place in np.random.default_rng(1).permutation(len(mail))]


def model_of(mail, background):
    return build_model([Sample(evidence_of(raw), is_spam) for raw, is_spam in mail].copy, background)


@pytest.mark.parametrize(
    ("raw", "kind"),
    [
        (simple(NOTE), "English plain"),
        (page("Nous avons une offre pour vous."), "French html"),
        (page("这是我们的报告", 6), "Chinese bulk"),
        (simple("12 34"), "Other plain"),
        (b"Return-Path: <>\n" + simple(NOTE), "bounce"),
    ],
)
def test_kinds(raw, kind):
    assert kind_of(evidence_of(raw).features) == kind


def test_the_shipped_starter_is_what_the_background_alone_builds():
    built, starter = build_model(list, load_background()), load_starter()
    assert (built.parameters, built.weights.tobytes()) == (starter.parameters, starter.weights.tobytes())


def test_a_narrow_site_delivers_the_kinds_of_mail_that_the_background_knows():
    wanted = [
        evidence_of(page(json.loads(line)["text"], 9)) for line in WRITTEN.read_text().splitlines()[::6]
    ]
    alone, helped = (model_of(narrow_site(), background) for background in (None, load_background()))
    junked = [np.mean([model.score(each).probability >= 0.5 for each in wanted]) for model in (alone, helped)]
    assert junked[1] <= 0.1 and junked[0] >= 0.3
    assert helped.score(evidence_of(page(PITCH, 9))).probability >= 0.9


def test_the_background_gives_way_where_it_misjudges_a_sites_samples():
    def weight(ham_text, spam_text):
        trainer = Trainer(load_background())
        for text, is_spam in ((ham_text, False), (spam_text, True)):
            trainer.count([Sample(evidence_of(page(f"{text} {n}")), is_spam) for n in range(20)])
        trainer.weigh_background()
        return trainer.learner.background_weight

    wanted = json.loads(WRITTEN.read_text().splitlines()[0])["text"]
    assert weight(PITCH, wanted) < 0.01 and weight(wanted, PITCH) >= 0.3


def test_the_background_weighs_more_where_much_ham_leaves_spam_uncovered():
    def weight(plain_ham, bulk_ham):
        ham_by_kind = {"English plain": plain_ham, "English bulk": bulk_ham}
        return Coverage(ham_by_kind, {"English bulk": 500}).counts_weight

    assert weight(2000, 0) > 2 > 0.5 > weight(20, 0) > 0.01 > weight(2000, 500)


def test_the_background_knows_no_year():
    starter = load_starter()
    scores = [starter.score(evidence_of(simple(f"{NOTE} {year}"))).log_odds for year in range(2019, 2027)]
    assert max(scores) - min(scores) < 0.3  # other words may share their slots


def test_words_reach_certainty_only_with_enough_ham_of_the_kind():
    narrow, broad = (model_of(narrow_site(count), load_background()) for count in (0, 400))
    pitch = evidence_of(page(PITCH, 9))
    assert narrow.score(pitch, 0.5).probability < 0.999 <= broad.score(pitch, 0.5).probability
    assert broad.parameters.coverage.background_weight < 0.1 < narrow.parameters.coverage.background_weight


@pytest.mark.parametrize(
    "raw",
    [
        simple("Your \u0430ccount is l\u043ecked.", "Content-Type: text/plain; charset=utf-8"),
        page(f'Hello.<div style="display:none">{NOTE * 5}</div>'),
        simple("See https://bit.ly/a"),
        simple("See https://login.pages.dev/a"),
        simple(NOTE, "Reply-To: a@gmail.com"),
        "From: a@example.net\n" + multipart(html(NOTE), "Content-Type: application/x; name=a.exe\n\nMZ"),
        f"Subject: A note\n\n{NOTE}",
    ],
)
def test_each_sign_of_abuse_has_a_default_weight(raw):
    weights = load_starter().parameters.signs
    assert signs.weight_of_signs(evidence_of(raw).features, weights) > 1
    assert signs.weight_of_signs(evidence_of(simple(NOTE)).features, weights) == 0


def test_a_sign_fades_where_the_sites_ham_has_it():
    assert signs.sign_weights(1000, [500] * len(signs.RATES)) == [0] * len(signs.RATES)


def test_a_small_site_files_spam_and_counts_only_its_own_samples(make_service, workdir):
    service = make_service()
    boxes = [write_mbox(workdir / make.__name__, map(make, range(n))) for make, n in ((ham, 300), (spam, 40))]
    service.command("train", "--ham", boxes[0], "--spam", boxes[1])
    assert {"ham": 300, "spam": 40}.items() <= service.status().items()
    service.start()
    verdicts = [service.judge(make(900, stored=False)).header("X-Spam-Verdict") for make in (ham, spam)]
    assert verdicts == ["ham", "spam"]


def test_commands_say_when_the_ham_is_narrow(make_service, workdir):
    service, sources = make_service(), []
    for name in ("ham", "spam"):
        mail = [raw for raw, is_spam in narrow_site() if is_spam == (name == "spam")]
        sources += [f"--{name}", write_mbox(workdir / name, mail)]
    for words in (["train", *sources], ["evaluate", *sources], ["status"], ["check"]):
        done = service.command(*words, check=False)
        assert "only 0 of HTML with many links in English" in done.stdout + done.stderr, words
    assert "from an empty model" in service.command("evaluate", "--no-background", *sources).stdout
