"""The exact build, at a low priority and in a process of its own, which alone loads scipy.

It reads its orders from standard input, and ends if that closes, so it never outlives its parent.
"""

import os
import pickle
import subprocess
import sys
import threading

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.processes.limits import be_killed_first
from bayesmilter.store.training_set import open_training_set
from bayesmilter.training.publishing import publish_model

NICENESS = 5  # a quarter of a busy core. With less, a busy host would hold up the builds of its whole fleet
NOT_BUILT = 3  # an exit status: another process, perhaps on another host, is building


class Build:
    """The maintenance process's end. With `rebuild` it builds even if no sample has changed."""

    def __init__(self, config: Config, *, rebuild: bool) -> None:
        self._cpu_before = _childrens_cpu_seconds()
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin
        self._process.stdin.write(pickle.dumps((config, rebuild)))

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    @property
    def cpu_seconds(self) -> float:
        """Once it has ended."""
        return _childrens_cpu_seconds() - self._cpu_before

    def result(self) -> bool:
        """Once it has ended, whether it built. Raises UserError if it failed."""
        complaint = self._process.communicate()[0].decode(errors="replace")
        status = self._process.returncode
        if status < 0:
            raise UserError(f"the build was ended by signal {-status}, perhaps for lack of memory")
        if status not in (0, NOT_BUILT):
            raise UserError(complaint or f"the build ended with status {status}")
        return status == 0


def _childrens_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _main() -> int:
    os.nice(NICENESS)
    be_killed_first()
    config, rebuild = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with open_training_set(config) as database:
            return 0 if publish_model(database, config, wait=False, rebuild=rebuild) else NOT_BUILT
    except (UserError, OSError) as error:
        print(error, end="")
        return 1


if __name__ == "__main__":
    sys.exit(_main())
