"""Starts the console: its socket, its user and its work in the background."""

import os
import pwd
import secrets
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import waitress

from bayesmilter.checks.everything import findings
from bayesmilter.checks.result import warning
from bayesmilter.config.endpoints import host_port
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mta.postconf import read_postfix
from bayesmilter.mta.sendmail_cf import read_sendmail
from bayesmilter.store.database import StoreError
from bayesmilter.store.journal import open_journal
from bayesmilter.store.search import index_entries
from bayesmilter.web.app import MAX_UPLOAD_BYTES, create_app
from bayesmilter.web.context import Console

CHECK_SECONDS, INDEX_SECONDS = 600, 2


def serve(config: Config, config_path: Path | None, address: str, proxy: str) -> None:
    listener, place = _listen(address)
    _become_owner(config.state_dir)
    console = Console(config, config_path and config_path.absolute(), secrets.token_urlsafe(32), proxy)
    app = create_app(console, place.rpartition(":")[2] if ":" in place else "")
    for job, seconds in ((_check, CHECK_SECONDS), (_index, INDEX_SECONDS)):
        threading.Thread(target=_repeat, args=(job, console, seconds), daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    print(f"{f'https://{proxy}' if proxy else f'http://{place}'}/?token={console.token}", flush=True)
    waitress.serve(app, sockets=[listener], ident="", max_request_body_size=4 * MAX_UPLOAD_BYTES, _quiet=True)


def _listen(address: str) -> tuple[socket.socket, str]:
    """The socket, and its name in a URL."""
    try:
        if address.startswith("unix:"):
            path = Path(address.removeprefix("unix:"))
            if path.is_socket():
                path.unlink()
            listener = socket.create_server(str(path), family=socket.AF_UNIX)
            path.chmod(0o666)  # for a proxy's user. The token guards it, as it does a port
            return listener, "localhost"
        place = host_port(address)
        host = ip_address("127.0.0.1" if place.host == "localhost" else place.host)
        if not host.is_loopback:
            raise ValueError("the console has no TLS, so use loopback, with an SSH tunnel or a reverse proxy")
        family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
        return socket.create_server((str(host), place.port), family=family), str(place)
    except (ValueError, OSError) as error:
        raise UserError(f"cannot listen on {address}: {error}") from None


def _become_owner(state_dir: Path) -> None:
    if os.geteuid() or not state_dir.exists() or not (facts := state_dir.stat()).st_uid:
        return
    groups = []
    with suppress(KeyError):
        account = pwd.getpwuid(facts.st_uid)
        groups = os.getgrouplist(account.pw_name, account.pw_gid)
    os.setgroups(groups)
    os.setgid(groups[0] if groups else facts.st_gid)
    os.setuid(facts.st_uid)


def _repeat(job: Callable[[Console], None], console: Console, seconds: float) -> None:
    while True:
        job(console)
        time.sleep(seconds)


def _check(console: Console) -> None:
    """Not for a request, since it waits for DNS. A test message each time would fill the journal."""
    try:
        postfix = read_postfix()
        console.findings = list(
            dict.fromkeys(
                findings(console.config, postfix, None if postfix else read_sendmail(), sends_mail=False)
            )
        )
    except (UserError, OSError) as error:
        console.findings = [warning(f"the checks could not run: {error}", "run `bayesmilter check` as root")]


def _index(console: Console) -> None:
    """The service does this too, while it runs."""
    with suppress(StoreError, OSError), open_journal(console.config, create=False) as journal:
        while index_entries(journal):
            pass
