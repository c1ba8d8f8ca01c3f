"""The pages of single messages: the search, one message, and the review queue."""

import time
from functools import partial

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bayesmilter.quarantine.review_queue import head_of_queue
from bayesmilter.quarantine.reviewer import ReviewAction, Reviewer
from bayesmilter.quarantine.views import views_of
from bayesmilter.store.review_queue import STILL_HELD
from bayesmilter.store.search import Search, entry_with, search
from bayesmilter.units import DAY
from bayesmilter.web.context import console, stores

SHOWN = 50
NEWEST_REVIEWED = 3000

_ACTIONS: dict[str, ReviewAction] = {"ham": "ham", "spam": "spam"}

pages = Blueprint("messages", __name__)


@pages.get("/messages")
def listing() -> str:
    given = request.args
    days = min(given.get("days", 0, int), 100_000)
    wanted = Search(
        given.get("q", ""),
        since=time.time() - days * DAY if days > 0 else 0.0,
        until=given.get("before", float("inf"), float),
        verdict=given.get("verdict", "").replace("\0", ""),
        recipient=given.get("to", "").strip(),
    )
    with stores() as (journal, training):
        entries = search(journal, wanted, SHOWN + 1)
        views = views_of(journal, training, entries[:SHOWN])
    older = entries[SHOWN:] and url_for(
        ".listing",
        q=wanted.text,
        days=days,
        verdict=wanted.verdict,
        to=wanted.recipient,
        before=entries[SHOWN].judged,
    )
    return render_template("messages.html", views=views, older=older, journal=console().config.journal)


@pages.get("/messages/<reference>")
def message(reference: str) -> str:
    with stores() as (journal, training):
        entry = entry_with(journal, reference) or abort(404)
        [view] = views_of(journal, training, [entry])
    return render_template("message.html", view=view, author=entry.author, is_held=view.hold in STILL_HELD)


@pages.post("/messages/<reference>")
def label(reference: str) -> ResponseReturnValue:
    action = _ACTIONS.get(request.form.get("label", "")) or abort(400)
    with stores() as (journal, _):
        Reviewer(journal, console().config, flash, partial(flash, category="warning")).settle(
            {reference: action}
        )
    return redirect(url_for(".review") if "queue" in request.form else request.path, 303)


@pages.get("/review")
def review() -> str:
    with stores() as (journal, training):
        head, _ = head_of_queue(journal, training, SHOWN, NEWEST_REVIEWED)
        views = views_of(journal, training, [queued.entry for queued in head if queued.hold in ("", "held")])
    return render_template("review.html", views=views)
