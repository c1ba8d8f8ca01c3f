import json
import math
import subprocess
import sys

import pytest

from rigs.generated_mail import GTUBE, ham, simple, spam, write_mbox


def scores(site, *words, **options):
    return [
        json.loads(line) for line in site.command("score", "--json", *words, **options).stdout.splitlines()
    ]


def test_a_line_for_each_message_in_order(trained, mail, tmp_path):
    box = write_mbox(tmp_path / "new", [spam(900), ham(900)])
    first, second, *rest = scores(trained, box, mail.ham)
    assert (first["source"], first["verdict"], second["verdict"]) == (f"{box}:1", "spam", "ham")
    assert first["probability"] == pytest.approx(1 / (1 + math.exp(-first["log_odds"])))
    assert [each["source"] for each in rest] == sorted(map(str, (mail.ham / "cur").iterdir()))
    assert scores(trained, "-", stdin=spam(900).decode()) == [first | {"source": "-"}]


def test_malformed_mail_is_scored_and_its_name_cannot_steer_a_terminal(site, tmp_path):
    (tmp_path / "a\x1b[2J\n\udcff.eml").write_bytes(b"\0\xff" * 100)
    (tmp_path / "b.eml").touch()
    (tmp_path / "c.eml").write_bytes(simple(GTUBE))
    lines = site.command("score", tmp_path).stdout.splitlines()
    assert len(lines) == len(scores(site, tmp_path)) == 3
    assert lines[0].endswith(r"a\x1b[2J\n\udcff.eml")
    assert lines[2].split()[1] == "spam"
    assert not site.state_dir.exists()


def test_an_explanation_adds_up_to_the_score(site):
    [result] = scores(site, "--explain", "-", stdin=spam(1).decode())
    parts = result["explanation"]
    assert parts["prior"] + sum(parts["nodes"].values()) + parts["stage2"] == pytest.approx(
        result["log_odds"]
    )
    assert "keywords" in site.command("score", "--explain", "-", stdin=spam(1).decode()).stdout


def test_a_reader_that_leaves_early_gets_no_traceback(site, mail):
    line = [*site.program, "--config", site.config, "score", "--explain", mail.ham]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.stderr.read() == b""


@pytest.mark.parametrize(
    ("words", "too_slow"),
    [
        (["--help"], {"numpy", "msgspec"}),
        (["status"], {"numpy", "logging", "psycopg"}),
        (["score", "-"], {"scipy", "prometheus_client", "multiprocessing", "tqdm", "sqlite3"}),
    ],
)
def test_quick_commands_import_nothing_slow(site, words, too_slow):
    site.program = (sys.executable, "-X", "importtime", "-m", "bayesmilter")
    lines = site.command(*words, stdin="Subject: a\n\nb").stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "argparse" in imported
    assert not imported & too_slow


def test_gtube_scores_as_it_does_in_the_milter(site):
    assert site.command("score", "-", stdin=simple(GTUBE).decode()).stdout.startswith("1.000000 spam")
