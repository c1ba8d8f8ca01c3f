"""The page that scores a pasted or uploaded message. `score` reads it, in its limited process."""

import json
import subprocess
import sys

from flask import Blueprint, render_template, request

from bayesmilter.errors import UserError
from bayesmilter.web.context import console

pages = Blueprint("trial", __name__)


@pages.get("/try")
def form() -> str:
    return render_template("try.html", result=None)


@pages.post("/try")
def scored() -> str:
    upload, path = request.files.get("file"), console().config_path
    raw = upload.read() if upload else request.form.get("text", "").lstrip().encode()
    if not raw.strip():
        raise UserError("paste a message, or choose a file")
    options = ["--config", str(path)] if path else []
    command = [sys.executable, "-P", "-m", "bayesmilter", *options, "score", "--json", "--explain", "-"]
    done = subprocess.run(command, input=raw, capture_output=True)
    complaint = done.stderr.decode(errors="replace").strip()
    if not done.stdout:
        raise UserError(complaint or "the message could not be read")
    return render_template(
        "try.html", result=json.loads(done.stdout.partition(b"\n")[0]), complaint=complaint
    )
