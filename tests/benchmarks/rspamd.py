"""The peer rspamd in its fastest form: the classifier with Redis, scanning in the milter's process.

Its other modules are off, but for SPF, DKIM and DMARC if it `authenticates`.
"""

import http.client
import subprocess
import time

from benchmarks.meters import cpu_seconds
from rigs.process import ServerProcess
from rigs.waiting import connect

WORKERS = 2
VERDICT_HEADER = "X-Spam-Status"
QUIET_SECONDS, QUIET_CPU_SECONDS = 3, 0.1
# The mounts end with rspamd, and it writes only under /run, so the tree stays as it was.
IN_TREE = 'for d in /dev /proc /run; do mount --rbind $d "$0$d" || exit; done; exec chroot "$0" rspamd "$@"'


class Rspamd(ServerProcess):
    """`tree` is a Debian root folder with rspamd installed. `folder` must be under /run."""

    patience = 180  # for its first compiling, before it listens

    def __init__(self, folder, tree, authenticates):
        (folder / "redis").mkdir()
        redis = ["redis-server", "--port", "0", "--unixsocket", folder / "redis.sock", "--save", ""]
        self._redis = ServerProcess(folder / "redis", redis, f"unix:{folder}/redis.sock", cwd=folder)
        _configure(folder, tree, authenticates)
        places = ("LOCAL_CONFDIR", "DBDIR", "RUNDIR", "LOGDIR", "RULESDIR")
        command = [*_program(tree), "-f", "-i", *(f"--var={name}={folder}" for name in places)]
        super().__init__(folder, command, f"unix:{folder}/milter.sock")
        before = 0
        while (used := cpu_seconds(self.pids)) - before > QUIET_CPU_SECONDS:  # it is still compiling patterns
            before = used
            time.sleep(QUIET_SECONDS)

    @property
    def pids(self):
        return [self._process.pid, self._redis._process.pid]

    def train(self, mail):
        for each in mail:
            self._post(f"/learn{each.label}", each.raw)
        assert any(b'"BAYES_' in self._post("/checkv2", each.raw) for each in mail), "rspamd learned nothing"

    def stop(self):
        super().stop()
        self._redis.stop()

    def _post(self, route, raw):
        controller = http.client.HTTPConnection("localhost")
        with connect(f"unix:{self.folder}/controller.sock") as controller.sock:
            controller.request("POST", route, raw)
            return controller.getresponse().read()


def version(tree):
    return subprocess.check_output([*_program(tree), "--version"], text=True).split()[3]


def _program(tree):
    return ["unshare", "--mount", "sh", "-c", IN_TREE, tree]


def _configure(folder, tree, authenticates):
    files = {module.name: "enabled = false;" for module in (tree / "etc/rspamd/modules.d").glob("*.conf")}
    files |= {
        "redis.conf": f'servers = "{folder}/redis.sock";',
        "milter_headers.conf": 'use = ["x-spam-status"]; skip_local = false;',
        "classifier-bayes.conf": "min_learns = 1;",
        "logging.inc": 'level = "error";',
        "options.inc": 'filters = ""; dns { nameserver = ["127.0.0.1:53"]; timeout = 1ms; retransmits = 1; }',
        "worker-normal.inc": "enabled = false;",
        "worker-controller.inc": f'bind_socket = "{folder}/controller.sock";',
        "worker-proxy.inc": f'bind_socket = "{folder}/milter.sock"; count = {WORKERS};'
        'upstream "local" { default = yes; self_scan = yes; }',
    }
    if authenticates:
        files = {
            name: text for name, text in files.items() if name not in ("spf.conf", "dkim.conf", "dmarc.conf")
        }
        files["milter_headers.conf"] = (
            'use = ["x-spam-status", "authentication-results"]; skip_local = false;'
        )
        files["options.inc"] = 'filters = "dkim"; dns { nameserver = ["127.0.0.1:53"]; }'
    (folder / "override.d").mkdir()
    for name, text in files.items():
        (folder / "override.d" / name).write_text(text + "\n")
    (folder / "rspamd.lua").touch()
