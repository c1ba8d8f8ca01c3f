import html.parser
import json
import math
import re
import sys

import pytest

from rigs.generated_mail import GTUBE, ham, simple, spam, write_index, write_mbox

HOSTILE = "<script>alert(1)</script><img src=//x.example/>=1B[2J=0A$opening"


def alternating(count):
    return [(make.__name__, make(number)) for number in range(count) for make in (ham, spam)]


def evaluate(site, *words, check=True):
    """The finished command, and its score lines."""
    path = site.folder / "scores"
    done = site.command("evaluate", *words, "--scores", path, check=check)
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    return done, [(label, float(probability), float(log_odds)) for label, probability, log_odds in rows]


def served_log_odds(site, learned, unseen):
    site.command("train", "--index", write_index(site.folder / "learned", learned))
    box = write_mbox(site.folder / "unseen", [raw for _, raw in unseen])
    return [json.loads(line)["log_odds"] for line in site.command("score", "--json", box).stdout.splitlines()]


def test_each_message_is_scored_before_it_is_learned_and_no_state_is_made(site, tmp_path):
    messages = alternating(100)
    done, rows = evaluate(site, "--index", write_index(tmp_path / "all", messages))
    assert [label for label, _, _ in rows] == [label for label, _ in messages]
    assert all(p == pytest.approx(1 / (1 + math.exp(-log_odds))) for _, p, log_odds in rows)
    assert all((p > 0.5) == (label == "spam") for label, p, _ in rows[100:])
    caught = sum(label == "spam" and p >= 0.9 for label, p, _ in rows)
    assert re.search(rf"^ +0\.9 +{caught} +{caught}\.00% .* 0 +0\.00% +2\.95% +spam$", done.stdout, re.M)
    assert done.stdout.startswith("100 ham and 100 spam.") and "Note" not in done.stdout
    assert not site.state_dir.exists()

    # Neither its own label nor later mail may reach a message's score.
    _, early = evaluate(site, "--index", write_index(tmp_path / "early", [*messages[:60], ("spam", ham(30))]))
    assert [row[1:] for row in early] == [row[1:] for row in rows[:61]]


def test_folders_arrive_by_date_and_lines_keep_the_inputs_order(site, tmp_path):
    hams, spams = [ham(n) for n in range(0, 120, 2)], [spam(n) for n in range(1, 120, 2)]
    boxes = write_mbox(tmp_path / "bad", spams[::-1]), write_mbox(tmp_path / "good", hams)
    _, rows = evaluate(site, "--spam", boxes[0], "--ham", boxes[1])
    by_date = [pair for h, s in zip(hams, spams, strict=True) for pair in (("ham", h), ("spam", s))]
    _, expected = evaluate(site, "--index", write_index(tmp_path / "index", by_date))
    assert rows == expected[1::2][::-1] + expected[::2]


def test_undated_folders_are_mixed(site, tmp_path):
    good, bad = (
        write_mbox(tmp_path / make.__name__, [simple(make(n).decode()[-400:]) for n in range(60)])
        for make in (ham, spam)
    )
    _, rows = evaluate(site, "--ham", good, "--spam", bad)
    _, swapped = evaluate(site, "--spam", bad, "--ham", good)
    assert rows == swapped[60:] + swapped[:60]


def test_the_newest_mail_is_scored_as_the_trained_model_would(site, tmp_path):
    messages = alternating(80)
    done, rows = evaluate(site, "--index", write_index(tmp_path / "all", messages), "--newest", "25%")
    assert all(math.isnan(probability) for _, probability, _ in rows[:120])
    assert [row[2] for row in rows[120:]] == served_log_odds(site, messages[:120], messages[120:])
    assert done.stdout.startswith("20 ham and 20 spam.")


def test_folders_as_folds_are_scored_as_the_trained_model_would(site, tmp_path):
    messages = alternating(120)
    first, second = write_index(tmp_path / "1", messages[:120]), write_index(tmp_path / "2", messages[120:])
    _, rows = evaluate(site, "--index", first, "--index", second, "--folds", "folders")
    assert [row[2] for row in rows[:120]] == served_log_odds(site, messages[120:], messages[:120])


@pytest.mark.parametrize("method", [(), ("--folds", "4")])
def test_repeats_do_not_flatter_random_labels(site, tmp_path, method):
    messages = [("spam" if number % 2 else "ham", ham(number)) for number in range(200)]
    once, rows = evaluate(site, "--index", write_index(tmp_path / "once", messages), *method)
    extras = [*messages, ("spam", ham(0)), ("ham", simple(GTUBE)), ("ham", b"")]
    twice, more = evaluate(site, "--index", write_index(tmp_path / "twice", messages + extras), *method)
    assert more[:200] == rows and len(more) == 403 and all(0 < row[1] < 1 for row in more)
    assert "nor counted: 203." in twice.stdout and "count as ham: 1." in twice.stdout
    errors = {re.search(r"ROCA\)% +([\d.]+)%", done.stdout)[1] for done in (once, twice)}
    assert len(errors) == 1 and 35 < float(errors.pop()) < 65


def test_an_unreadable_entry_keeps_its_line_and_fails_the_command(site, tmp_path):
    index = write_index(tmp_path / "all", alternating(3))
    index.write_text("spam gone\n" + index.read_text())
    done, rows = evaluate(site, "--index", index, check=False)
    assert done.returncode == 1 and "gone: No such file" in done.stderr
    assert [math.isnan(row[1]) for row in rows] == [True] + [False] * 6


def test_classes_from_different_dates_are_pointed_out(site, tmp_path):
    messages = [("ham", ham(n)) for n in range(20)] + [("spam", spam(50_000 + n)) for n in range(20)]
    done, _ = evaluate(site, "--index", write_index(tmp_path / "all", messages))
    assert (
        "different dates: most ham is from 2026-03-02 to 2026-03-02, and most spam from 2027" in done.stdout
    )


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_mail_stays_text(site, tmp_path):
    subject = f"=?utf-8?q?{HOSTILE.replace(' ', '_').replace('src=', 'src=3D')}?="
    mislabelled = re.sub(rb"Subject: .*", b"Subject: " + subject.encode(), spam(999))
    index = write_index(tmp_path / "<b>\x1b", [*alternating(60), ("ham", mislabelled)])
    report = tmp_path / "report.html"
    done, _ = evaluate(site, "--index", index, "--report", report)
    page = Page(report)
    shown = r"<script>alert(1)</script><img src=//x.example/>\x1b[2J\n$opening"
    assert shown in page.text and shown in done.stdout and "\x1b" not in done.stdout + page.text
    assert not {"script", "b", "link", "a"} & {tag for tag, _ in page.tags}
    pictures = [attributes for tag, attributes in page.tags if tag == "img"]
    assert [each["alt"].split()[0] for each in pictures] == ["Decision", "Weighted", "ROC", "Reliability"]
    assert all(each["src"].startswith("data:image/svg+xml;base64,") for each in pictures)
    assert report.stat().st_mode & 0o777 == 0o600 and done.stderr == ""


@pytest.mark.parametrize("messages", [[("spam", spam(1))], [("ham", ham(1))], alternating(1), alternating(3)])
def test_a_handful_of_mail_gets_a_report_and_no_advice(site, tmp_path, messages):
    done, rows = evaluate(
        site, "--index", write_index(tmp_path / "few", messages), "--report", tmp_path / "r"
    )
    assert len(rows) == len(messages) and done.stderr == "" and "nan" not in done.stdout
    assert len(re.findall(r"^  (unsure|spam|reject) +none", done.stdout, re.M)) == 3
    assert "the background" in Page(tmp_path / "r").text


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("--folds", "1"), "from 2 to 100"),
        (("--newest", "0.5"), "whole percentage"),
        (("--folds", "2", "--newest", "20"), "not allowed with"),
        (("--folds", "folders"), "not in 1"),
        (("--newest", "75"), "the oldest 25% of the mail has no spam"),
        (("--report", "nowhere/report.html"), "can't write nowhere/report.html"),
        (("--scores", "mail/index"), "would be overwritten"),
    ],
)
def test_a_mistaken_option_is_explained(site, words, complaint):
    write_index(site.folder / "mail", alternating(2))
    done = site.command("evaluate", "--index", "mail/index", *words, check=False)
    assert done.returncode and complaint in done.stderr and not done.stdout


def test_a_report_without_matplotlib_is_refused_before_the_work(make_service):
    code = "import sys; sys.modules['matplotlib'] = None; import bayesmilter.__main__"
    site = make_service(program=(sys.executable, "-c", code))
    done = site.command("evaluate", "--index", "unread", "--report", "page", check=False)
    assert done.returncode == 1 and "`report` extra" in done.stderr
