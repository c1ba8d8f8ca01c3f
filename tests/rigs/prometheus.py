"""A private Prometheus that scrapes its targets several times a second, as the job "bayesmilter"."""

import json
import urllib.parse

from rigs.process import ServerProcess
from rigs.waiting import fetch, free_port, wait_until


class Prometheus(ServerProcess):
    """`targets` are HOST:PORT."""

    def __init__(self, folder, *targets, rule_files=()):
        self._host = f"127.0.0.1:{free_port()}"
        config = {
            "global": {"scrape_interval": "250ms", "evaluation_interval": "250ms"},
            "rule_files": [str(path) for path in rule_files],
            "scrape_configs": [{"job_name": "bayesmilter", "static_configs": [{"targets": targets}]}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        command = [
            "prometheus",
            f"--config.file={folder}/prometheus.yml",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address={self._host}",
        ]
        super().__init__(folder, command, f"inet:{self._host}")

    def is_ready(self):
        return "Server is ready" in self.log

    def query(self, expression):
        """The result of an instant query, as (labels, value) pairs."""
        page = fetch(f"http://{self._host}/api/v1/query?query={urllib.parse.quote(expression)}")
        return [(row["metric"], float(row["value"][1])) for row in json.loads(page)["data"]["result"]]

    def wait_for(self, expression):
        """The first result that is not empty. Prometheus takes 5 s to notice its targets."""
        return wait_until(lambda: self.query(expression), expression)
