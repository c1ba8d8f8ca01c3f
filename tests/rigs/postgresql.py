"""A private PostgreSQL on a unix socket. `url` is the value for `store`."""

import shutil
import signal
import subprocess
from pathlib import Path

from rigs import box
from rigs.process import ServerProcess

AS_POSTGRES = {"user": "postgres", "group": "postgres", "extra_groups": [], "cwd": "/"}


class Postgresql(ServerProcess):
    def __init__(self, folder):
        box.require()
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self.url = f"postgresql://postgres@/postgres?host={folder}"
        shutil.chown(folder, "postgres")
        initdb = [
            self.programs / "initdb",
            "--auth=trust",
            "--no-sync",
            "--locale=C",
            "-EUTF8",
            folder / "data",
        ]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **AS_POSTGRES)
        settings = ["--listen_addresses=", f"--unix_socket_directories={folder}", "--fsync=off"]
        command = [self.programs / "postgres", "-D", folder / "data", *settings]
        super().__init__(folder, command, f"unix:{folder}/.s.PGSQL.5432", **AS_POSTGRES)

    def is_ready(self):
        return subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url]).returncode == 0

    def listen_with_tls(self):
        """On loopback too, with `server.crt` and `server.key` from its data folder."""
        self._command += ["--listen_addresses=127.0.0.1", "--ssl=on"]
        self.restart()

    def stop(self):
        self._process.send_signal(signal.SIGINT)  # SIGTERM would wait for the clients to leave
        self._process.wait()
