"""A server that runs in the foreground as a child of the test."""

import subprocess

from rigs import box
from rigs.waiting import PATIENCE_SECONDS, is_listening, wait_until


class ServerProcess:
    """Runs `command`, with its output in `folder/log`, and returns once `address` takes connections."""

    patience = PATIENCE_SECONDS

    def __init__(self, folder, command, address, **popen_options):
        box.require()
        self.folder = folder
        self.address = address
        self._command = command
        self._popen_options = popen_options
        self.start()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._popen_options)
        name = type(self).__name__
        wait_until(lambda: self._process.poll() is not None or self.is_ready(), name, self.patience)
        assert self._process.poll() is None, self.log

    def is_ready(self):
        return is_listening(self.address)

    def stop(self):
        self._process.terminate()
        self._process.wait()
        # Its children may hold the socket a moment longer, and would pass for the next start.
        wait_until(lambda: not is_listening(self.address), "the socket to close")

    def restart(self):
        self.stop()
        self.start()

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")
