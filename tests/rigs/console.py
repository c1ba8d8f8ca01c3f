"""`bayesmilter web` with a service's config."""

import subprocess
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from rigs.waiting import free_port


class WebConsole:
    def __init__(self, folder, service, *options):
        self.port = free_port()
        self.base = f"http://127.0.0.1:{self.port}"
        self._log = folder / "log"
        command = [*service.program, "--config", service.config, "web", "--listen", f"127.0.0.1:{self.port}"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*command, *options], stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.address = self._process.stdout.readline().strip()
        self._client = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def fetch(self, path):
        return self._client.open(f"{self.base}/{path}").read().decode()

    def log_in(self):
        self._client.open(self.address).close()
        return self

    @property
    def log(self):
        return self._log.read_text()

    def stop(self):
        self._process.terminate()
        self._process.communicate()
        assert "Traceback" not in self.log, self.log
