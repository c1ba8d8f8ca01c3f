"""The page of the allow and block lists, and of users' own preferences."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bayesmilter.feedback.sender_lists import change_list
from bayesmilter.store.preferences import listed, recent_moves
from bayesmilter.text import printable
from bayesmilter.web.context import console, stores

MOVES_SHOWN = 200

pages = Blueprint("senders", __name__)


@pages.get("/senders")
def listing() -> str:
    with stores() as (_, training):
        lists = {"allow": listed(training, False), "block": listed(training, True)}
        moves = recent_moves(training, printable(request.args.get("user", "").strip()), MOVES_SHOWN)
    standing = {(row.teacher, row.digest): row for row in reversed(moves)}
    return render_template(
        "senders.html", lists=lists, moves=sorted(standing.values(), key=lambda row: -row.taught)
    )


@pages.post("/senders")
def change() -> ResponseReturnValue:
    form = request.form
    done, problem = change_list(
        console().config,
        form["sender"],
        form.get("user", "").strip(),
        spam=form["list"] == "block",
        remove="remove" in form,
    )
    flash(done)
    if problem:
        flash(problem, "warning")
    reference = form.get("reference", "")
    return redirect(
        url_for("messages.message", reference=reference) if reference else url_for(".listing"), 303
    )
