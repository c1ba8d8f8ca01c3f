"""A benchmark's surroundings: scratch folders, a loopback resolver, and labelled mail in files."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bayesmilter.config.settings import Milter
from bayesmilter.mailboxes.index import read_index
from rigs.service import Service

NAMESERVER = "127.0.0.1:53"  # the box's own


class Mail(NamedTuple):
    label: str
    path: Path

    @property
    def raw(self):
        """Without a mailbox's separator line."""
        raw = self.path.read_bytes()
        return raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw


def read_mail(index):
    entries = read_index(str(index.absolute()))
    return [Mail("spam" if entry.spam else "ham", Path(entry.path)) for entry in entries]


def only(label, mail):
    return [each for each in mail if each.label == label]


def index_of(mail, folder):
    (folder / "index").write_text("".join(f"{label} {path}\n" for label, path in mail))
    return folder / "index"


@contextmanager
def scratch(parent="/run"):
    """A folder that the servers' users can enter. By default it is in the box's memory."""
    with tempfile.TemporaryDirectory(dir=parent) as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def running(server):
    try:
        yield server
    finally:
        server.stop()


def new_service(folder, **milter):
    """Default settings, on a unix socket unless `milter` says otherwise."""
    defaults = {"listen": f"unix:{folder}/milter.sock", "workers": Milter().workers}
    return Service(folder, NAMESERVER, milter=defaults | milter)
