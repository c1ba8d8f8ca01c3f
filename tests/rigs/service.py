"""bayesmilter as an administrator runs it: a config file, its commands, and `run` in a process."""

import json
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
from prometheus_client.parser import text_string_to_metric_families

from rigs.milter_client import Connection
from rigs.waiting import PATIENCE_SECONDS, fetch, free_port, is_listening, wait_until

PROGRAM = (sys.executable, "-m", "bayesmilter")
INTERNAL_ERROR = re.compile("internal error|scoring failed|Traceback")


def to_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {to_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_toml, value)) + "]"
    return json.dumps(value, default=str, ensure_ascii=False)


class Service:
    """`settings` are the config's keys, with a dict for a table: thresholds={"reject": 0.99}."""

    def __init__(self, folder, nameserver, *, program=PROGRAM, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.program = program
        self.config = folder / "bayesmilter.toml"
        self.state_dir = settings.get("state_dir", folder / "state")
        self.process = None
        self.expects_internal_errors = False
        self._log = folder / "log"
        self._log.touch()
        self.settings = {
            "state_dir": self.state_dir,
            "milter": {"listen": f"inet:127.0.0.1:{free_port()}", "workers": 1},
            "metrics": {"listen": f"127.0.0.1:{free_port()}"},
            "dns": {"nameservers": [nameserver]},
        }
        self.configure(**settings)

    @property
    def address(self):
        """Also right for Postfix's `smtpd_milters`, if it is an inet address."""
        return self.settings["milter"]["listen"]

    @property
    def metrics_address(self):
        return self.settings["metrics"]["listen"]

    def configure(self, **settings):
        """Merge `settings` into the config file. A running service needs `reload()` to see them."""
        for key, value in settings.items():
            self.settings[key] = self.settings.get(key, {}) | value if isinstance(value, dict) else value
        self.config.write_text("".join(f"{key} = {to_toml(value)}\n" for key, value in self.settings.items()))

    def command(self, *words, check=True, stdin="", env=None):
        """Run `bayesmilter WORDS` with this config, and return the CompletedProcess, as text."""
        line = [*self.program, "--config", self.config, *words]
        done = subprocess.run(line, input=stdin, env=env, cwd=self.folder, capture_output=True, text=True)
        self._require_no_internal_error(done.stderr)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def status(self):
        return json.loads(self.command("status", "--json").stdout)

    def start(self, **popen_options):
        with self._log.open("ab") as log:
            options = {"stdout": log, "stderr": log, "cwd": self.folder} | popen_options
            self.process = subprocess.Popen([*self.program, "--config", self.config, "run"], **options)
        wait_until(lambda: self.process.poll() is not None or is_listening(self.address), "the milter")
        assert self.process.poll() is None, self.log
        return self

    def reload(self):
        self.process.send_signal(signal.SIGHUP)

    def stop(self):
        """SIGTERM, and the exit status."""
        if self.process is None:
            return None
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()

    def close(self):
        self.stop()
        self._require_no_internal_error(self.log)

    def _require_no_internal_error(self, output):
        assert self.expects_internal_errors or not INTERNAL_ERROR.search(output), output[-3000:]

    def children(self):
        """Its processes by kind, in the order of their first start."""
        front, maintenance, reserve, *workers = sorted(
            psutil.Process(self.process.pid).children(), key=lambda p: p.pid
        )
        return SimpleNamespace(front=front, maintenance=maintenance, reserve=reserve, workers=workers)

    def connect(self, *client, **options):
        return Connection(self.address, *client, **options)

    def judge(self, raw, *envelope, **options):
        """The Outcome of one message on a connection of its own."""
        with self.connect() as connection:
            return connection.send(raw, *envelope, **options)

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, text, count=1):
        """The last line that holds `text`, once there are `count` of them."""
        wait_until(lambda: self.log.count(text) >= count, f"{text!r} in the log")
        return [line for line in self.log.splitlines() if text in line][-1]

    def samples(self):
        """One scrape, as prometheus_client's samples: name, labels and value."""
        families = text_string_to_metric_families(fetch(f"http://{self.metrics_address}/metrics"))
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the series of that name that have these labels. There must be one."""
        series = [s for s in self.samples() if s.name == name and labels.items() <= s.labels.items()]
        assert series, f"{name}{labels} is not exported"
        return sum(sample.value for sample in series)
