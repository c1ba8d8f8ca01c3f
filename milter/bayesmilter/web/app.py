"""The console's application: who may use it, and how text and errors are shown."""

import secrets
import time
from hmac import compare_digest
from urllib.parse import urlsplit

from flask import Flask, Response, abort, flash, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from bayesmilter.errors import UserError
from bayesmilter.store.database import StoreError
from bayesmilter.text import printable
from bayesmilter.web import lessons, messages, overview, senders, trial
from bayesmilter.web.context import Console, console

MAX_UPLOAD_BYTES = 10 << 20
MAX_TEXT_LENGTH = 4000

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PROBLEMS = {
    404: ("Not found", "There is no such page. A message may have left the journal since."),
    405: ("Not found", "This address takes only a form from the console's own pages."),
    413: ("Too large", f"A message may have at most {MAX_UPLOAD_BYTES >> 20} MiB."),
}


def create_app(state: Console, port: str) -> Flask:
    app = Flask(__name__)
    app.extensions["console"] = state
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_NAME=f"bayesmilter{port}",  # cookies know no ports
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=bool(state.proxy),
        MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_UPLOAD_BYTES,
    )
    app.jinja_env.finalize = lambda value: printable(value, MAX_TEXT_LENGTH) if type(value) is str else value
    app.jinja_env.filters.update(
        when=lambda at: time.strftime("%d %b %H:%M", time.localtime(at)),
        number="{:,}".format,
        sentence=lambda text: text[:1].upper() + text[1:],
    )
    app.before_request(_guard)
    app.after_request(_harden)
    app.register_error_handler(UserError, _refused)
    for status, (title, text) in _PROBLEMS.items():
        app.register_error_handler(status, lambda _, s=status, a=title, b=text: _problem(a, b, s))
    for module in (overview, messages, senders, lessons, trial):
        app.register_blueprint(module.pages)
    return app


def _guard() -> ResponseReturnValue | None:
    """The Host check stops a site that points its own name at loopback."""
    state = console()
    names = (*_LOOPBACK, request.environ.get("REMOTE_ADDR"), urlsplit(f"//{state.proxy}").hostname)
    origin = request.headers.get("Origin")
    is_safe = request.method in ("GET", "HEAD")
    if not request.host or urlsplit(request.host_url).hostname not in names:
        abort(_closed("The console does not answer to this name. Behind a proxy, start it with --host."))
    if origin not in (f"http://{request.host}", f"https://{request.host}") and (origin or not is_safe):
        abort(_closed("This request did not come from the console's own pages."))
    if is_safe and compare_digest(request.args.get("token", "").encode(), state.token.encode()):
        session["is_open"] = True
        return redirect("/", 303)
    if not session.get("is_open"):
        abort(_closed("Open the address that `bayesmilter web` printed when it started. It has the token."))
    return None


def _closed(text: str) -> Response:
    return Response(f"{text}\n", 403, mimetype="text/plain")


def _harden(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _refused(error: UserError) -> ResponseReturnValue:
    if isinstance(error, StoreError):
        advice = "Mail is judged meanwhile. `bayesmilter check` says more."
        return _problem("The database cannot be used", f"{error}. {advice}", 503)
    if request.method == "POST" and (request.referrer or "").startswith(f"{request.origin}/"):
        flash(str(error)[:500], "warning")
        return redirect(request.referrer, 303)
    return _problem("That did not work", str(error), 400)


def _problem(title: str, text: str, status: int) -> ResponseReturnValue:
    return render_template("problem.html", title=title, text=text), status
