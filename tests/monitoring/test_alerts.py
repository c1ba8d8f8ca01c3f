"""The alert rules under promtool, and the rules and the dashboard against a real Prometheus."""

import itertools
import json
import math
import re
import subprocess
from pathlib import Path

import pytest

from rigs.generated_mail import ham, spam
from rigs.prometheus import Prometheus

MONITORING = Path(__file__).parents[2] / "config/monitoring"
ALERTS = MONITORING / "alerts.yml"
ALERT_NAMES = re.findall(r"- alert: Bayesmilter(\w+)", ALERTS.read_text())
DAY = 1440  # samples are a minute apart
WEEK = 7 * DAY


def share_of_spam(*periods):
    """Counters of ten messages a minute, from (minutes, how many of the ten are spam)."""
    rates = [spams for minutes, spams in periods for _ in range(minutes)]
    return {
        'messages_total{verdict="spam"}': " ".join(map(str, itertools.accumulate(rates))),
        'messages_total{verdict="ham"}': " ".join(
            map(str, itertools.accumulate(10 - rate for rate in rates))
        ),
    }


def dns_questions(failures, answers):
    return {
        'dns_questions_total{outcome="timeout"}': f"0+{failures}x30",
        'dns_questions_total{outcome="answer"}': f"0+{answers}x30",
    }


def models(first, second):
    return {f'model_info{{model="{first}"}}': "1x30", f'model_info{{model="{second}",instance="b"}}': "1x30"}


# The alert that fires, or None; the minute to look at; the series.
CASES = [
    ("Down", 5, {"up": "1 0x5"}),
    ("Down", 5, {"workers": "2 0x5"}),
    ("Down", 10, {"up": "1 stale"}),
    (None, 3, {"up": "1 1 0 1"}),
    ("Errors", 5, {'errors_total{kind="scoring"}': "0 0 0 1 1 1"}),
    (None, 30, {'errors_total{kind="scoring"}': "0 1x30"}),
    ("Restarting", 5, {'restarts_total{cause="hung"}': "0 0 0 1 1 1"}),
    ("ReloadFailed", 5, {'reload_failing{file="model"}': "0 1x5"}),
    (None, 5, {'reload_failing{file="config"}': "0 1 0x5"}),
    ("OnStarterModel", DAY + 5, {"model_starter": f"1x{DAY + 5}"}),
    (None, 60, {"model_starter": "1x60"}),
    ("NoFeedback", 1, {"feedback_age_seconds": "700000x1", "uptime_seconds": "60x1"}),
    ("NoFeedback", 1, {"feedback_age_seconds": "0x1", "uptime_seconds": "700000x1"}),
    (None, 1, {"feedback_age_seconds": "0x1", "uptime_seconds": "60x1"}),
    (None, 1, {"feedback_age_seconds": "60x1", "uptime_seconds": "700000x1"}),
    ("NotLearning", 15, {"model_refused": "1x15"}),
    ("NotLearning", 15, {"store_up": "0x15"}),
    ("NotLearning", 15, {'builds_total{result="failed"}': "0+1x15"}),
    (None, 15, {'builds_total{result="exact"}': "0+1x15", "store_up": "1x15", "model_refused": "0x15"}),
    ("BlocklistFailing", 35, {"blocklists_failing": "1x35"}),
    ("DnsFailing", 30, dns_questions(10, 1)),
    (None, 30, dns_questions(10, 30)),
    (None, 30, dns_questions(1, 0)),
    ("SpamShareJumped", DAY + 175, share_of_spam((DAY + 90, 2), (90, 7))),
    (None, DAY + 175, share_of_spam((DAY + 90, 2), (90, 3))),
    (None, WEEK + 175, share_of_spam((180, 7), (WEEK - 90, 2), (90, 7))),
    ("ModelsDiffer", 15, models("1f", "2e")),
    (None, 15, models("1f", "1f")),
]


def labelled(series):
    name, _, labels = series.rstrip("}").partition("{")
    instance = "" if "instance=" in labels else 'instance="a",'
    return f'{"" if name == "up" else "bayesmilter_"}{name}{{job="bayesmilter",{instance}{labels}}}'


@pytest.mark.parametrize(("alert", "minute", "series"), CASES, ids=[str(case[0]) for case in CASES])
def test_an_alert_fires_alone_and_only_when_it_should(tmp_path, alert, minute, series):
    inputs = {"up": f"1x{minute}"} | series
    firing = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{minute}m",
        "exp_samples": [{"labels": f'{{alertname="Bayesmilter{alert}"}}', "value": 1}] if alert else [],
    }
    test = {
        "interval": "1m",
        "input_series": [{"series": labelled(name), "values": values} for name, values in inputs.items()],
        "promql_expr_test": [firing],
    }
    plan = {
        "rule_files": [str(ALERTS)],
        "evaluation_interval": "5m" if minute > DAY else "1m",
        "tests": [test],
    }
    (tmp_path / "test.yml").write_text(json.dumps(plan))

    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)


def test_every_alert_has_a_case_and_a_line_in_the_manual():
    manual = (MONITORING.parents[1] / "docs/monitoring.md").read_text()

    assert re.findall(r"`Bayesmilter(\w+)`", manual) == ALERT_NAMES
    assert {alert for alert, _, _ in CASES if alert} == set(ALERT_NAMES)


def test_the_dashboard_and_the_rules_on_a_real_prometheus(make_trained_service, launch):
    service = make_trained_service().start()
    prometheus = launch(Prometheus, service.metrics_address, rule_files=[ALERTS])
    prometheus.wait_for("up == 1")
    for number in range(2000, 2005):
        service.judge(ham(number, stored=False))
        service.judge(spam(number, stored=False))
    prometheus.wait_for("sum(bayesmilter_messages_total) == 10")

    for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            query = re.sub(r"\$__(rate_interval|range)", "1m", target["expr"]).replace("$instance", ".*")
            rows = prometheus.query(query)
            assert rows, query
            for labels, value in rows:
                assert math.isfinite(value), query
                assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= labels.keys(), query
    for selector in re.findall(r"(?<!:)bayesmilter_\w+(?:{.*?})?", ALERTS.read_text()):
        assert prometheus.query(selector), selector
    assert prometheus.query("ALERTS") == []

    service.stop()
    prometheus.wait_for('ALERTS{alertname="BayesmilterDown"}')
