"""The box: private network, mount and process namespaces, with the real servers laid over the machine.

Only loopback exists inside, so no mail or DNS question gets out, and every server ends with the run.
"""

import os
import subprocess
import sys
from pathlib import Path

from rigs import packages

MARK = "BAYESMILTER_TEST_BOX"
UNSHARE = ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]


def is_inside():
    return MARK in os.environ


def can_enter():
    return subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


def enter():
    """Start this Python program again inside the box. Returns only if it is inside already."""
    if is_inside():
        return
    tree = packages.servers_tree()
    packages.debian13_tree()  # nothing can be downloaded from inside
    script = Path(__file__).with_name("box.sh")
    environment = os.environ | {MARK: "1", "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    os.execvpe("unshare", [*UNSHARE, script, tree, sys.executable, *sys.orig_argv[1:]], environment)


def require():
    assert is_inside(), "real servers run in private namespaces, which need root: use ./setup.sh test"
