"""The pages that sum up the journal: Overview and Thresholds."""

import time
from collections import Counter, defaultdict
from datetime import date, timedelta

from flask import Blueprint, render_template, request

from bayesmilter.errors import UserError
from bayesmilter.model.info import narrow_ham_advice, serving_info
from bayesmilter.quarantine.views import views_of
from bayesmilter.store.corrections import recently_rescued
from bayesmilter.store.journal import first_deliveries
from bayesmilter.store.totals import LEVELS, messages_by_level, verdicts_by_hour
from bayesmilter.units import DAY
from bayesmilter.web.context import console, stores

DAYS, BANDS = 14, 20
MAX_RESCUED, RESCUED_SHOWN = 1000, 30
COMPARED = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999)

pages = Blueprint("overview", __name__)


@pages.get("/")
def overview() -> str:
    config = console().config
    days = [date.today() - timedelta(ago) for ago in reversed(range(DAYS))]
    since = time.mktime(days[0].timetuple())
    with stores() as (journal, _):
        hours, levels = verdicts_by_hour(journal, since), messages_by_level(journal, since)
    by_day: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for hour, verdict, count in hours:
        by_day[date.fromtimestamp(hour)][verdict] += count
    bands = [0] * BANDS
    for level, count in levels.items():
        bands[int(level * BANDS + 1e-9)] += count
    return render_template(
        "overview.html",
        days=[(day, by_day[day]) for day in days],
        busiest=max(by_day[day].total() for day in days),
        totals=sum((by_day[day] for day in days), Counter[str]()),
        bands=bands,
        settings=config,
        model=serving_info(config.state_dir),
        advice=narrow_ham_advice(config.state_dir),
        findings=console().findings,
    )


@pages.get("/thresholds")
def thresholds() -> str:
    configured, since = console().config.thresholds, time.time() - DAYS * DAY
    chosen = request.args.get("at", max(level for level in LEVELS if level <= configured.spam), float)
    if chosen not in LEVELS:
        raise UserError("choose a threshold from the list")
    with stores() as (journal, training):
        levels = messages_by_level(journal, since)
        rescued = list(first_deliveries(journal, recently_rescued(training, since, MAX_RESCUED)).values())
        lost = sorted((e for e in rescued if e.probability >= chosen), key=lambda e: -e.probability)
        views = views_of(journal, training, lost[:RESCUED_SHOWN])
    shown = {*COMPARED, chosen, configured.unsure, configured.spam, configured.reject}
    rows = [
        (
            at,
            sum(count for level, count in levels.items() if level >= at),
            sum(e.probability >= at for e in rescued),
        )
        for at in LEVELS
        if at in shown
    ]
    return render_template(
        "thresholds.html",
        rows=rows,
        total=sum(levels.values()),
        chosen=chosen,
        levels=LEVELS[1:],
        configured=configured,
        views=views,
    )
