"""Debian packages for the rigs, downloaded and unpacked into a cache. Nothing is installed."""

import fcntl
import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path.home() / ".cache" / "bayesmilter-rigs"
DOVECOT = ("dovecot-core", "dovecot-imapd", "dovecot-lmtpd", "dovecot-sieve")
# Two groups, because apt refuses to plan two mail servers at once.
SERVERS = (
    ("postfix", "opendkim", "opendkim-tools", "openssl", "prometheus", "postgresql", "systemd", *DOVECOT),
    ("sendmail-bin", "sendmail-cf", "m4", "nginx"),
)


def servers_tree():
    """This release's servers, with those of their dependencies that the machine lacks."""
    return _cached_tree(SERVERS, _machine_options)


def debian13_tree():
    """Dovecot 2.4 with all that it depends on."""
    return _cached_tree((DOVECOT,), _debian13_options)


def _cached_tree(groups, apt_options):
    digest = hashlib.sha256(repr(groups).encode()).hexdigest()[:12]
    tree = CACHE / digest
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tree.exists():
            print(f"Unpacking {', '.join(sum(groups, ()))} into {tree}", file=sys.stderr)
            folder = CACHE / "partial"
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            apt = ["apt-get", "-qq", "-oAPT::Sandbox::User=root", *apt_options(folder)]
            for group in groups:
                _download(apt, group, folder)
            _unpack(folder).rename(tree)
            shutil.rmtree(folder)
    return tree


def _download(apt, names, folder):
    plan = subprocess.check_output([*apt, "--simulate", "--no-install-recommends", "install", *names])
    missing = re.findall(r"^Inst (\S+)", plan.decode(), re.MULTILINE)
    subprocess.run([*apt, "download", *{*names, *missing}], cwd=folder, check=True)


def _unpack(folder):
    tree = folder / "tree"
    for name in ("bin", "sbin", "lib", "lib64"):
        (tree / "usr" / name).mkdir(parents=True)
        (tree / name).symlink_to(f"usr/{name}")
    for package in folder.glob("*.deb"):
        files = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", package])
        subprocess.run(["tar", "-x", "--keep-directory-symlink", "-C", tree], input=files, check=True)
    return tree


def _machine_options(folder):
    subprocess.run(["apt-get", "-qq", "update"])  # an unrelated source may be out of reach
    return []


def _debian13_options(folder):
    """An apt of its own, which knows only Debian 13 and believes that nothing is installed."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    mirror = subprocess.check_output(query, text=True).split()[0]
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "sources.list").write_text(f"deb [signed-by={keyring}] {mirror} trixie main\n")
    (folder / "lists").mkdir()
    options = [
        f"-oDir::Etc::SourceList={folder}/sources.list",
        "-oDir::Etc::SourceParts=/dev/null",
        f"-oDir::State::Lists={folder}/lists",
        "-oDir::State::status=/dev/null",
        f"-oDir::Cache={folder}",
    ]
    subprocess.run(["apt-get", "-qq", "-oAPT::Sandbox::User=root", *options, "update"], check=True)
    return options
