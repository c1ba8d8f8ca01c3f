"""The pages of who taught what, and of undoing it."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bayesmilter.store.history import LargeUndoError, LessonFilter, in_latest_batches, list_lessons, undo
from bayesmilter.store.publication import open_for_change
from bayesmilter.store.samples import count_samples
from bayesmilter.text import counted, printable
from bayesmilter.web.context import console, stores

SHOWN = 200

pages = Blueprint("lessons", __name__)


@pages.get("/lessons")
def listing() -> str:
    with stores() as (_, training):
        batches = list_lessons(training, _selection() or in_latest_batches(training, SHOWN + 1))
    return render_template("lessons.html", batches=batches[: -SHOWN - 1 : -1], more=len(batches) > SHOWN)


@pages.get("/lessons/undo")
def preview(objection: str = "") -> str:
    with stores() as (_, training):
        batches, samples = list_lessons(training, _required_selection()), count_samples(training)
    return render_template(
        "undo.html", batches=batches[::-1], samples=samples, objection=objection, most=SHOWN
    )


@pages.post("/lessons/undo")
def take_back() -> ResponseReturnValue:
    try:
        with open_for_change(console().config) as training:
            undone = undo(training, _required_selection(), force="force" in request.form)
    except LargeUndoError as objection:
        return preview(str(objection))
    flash(f"{counted(undone, 'lesson')} undone. The service builds the new model")
    return redirect(url_for(".listing"), 303)


def _selection() -> LessonFilter | None:
    batch = request.args.get("batch", "")
    if batch and not (batch.isdecimal() and len(batch) < 18):
        abort(404)
    user = printable(request.args.get("user", "").strip())
    return LessonFilter(int(batch) if batch else None, user or None) if batch or user else None


def _required_selection() -> LessonFilter:
    return _selection() or abort(404)
