"""The manual's own commands, run as they are written on Debian's stock configs."""

import imaplib
import json
import os
import re
import shutil
import smtplib
import subprocess
from pathlib import Path

import pytest

from rigs import box, packages
from rigs.dovecot import ON_DEBIAN_13
from rigs.generated_mail import simple
from rigs.postgresql import Postgresql
from rigs.process import ServerProcess
from rigs.waiting import wait_until

ROOT = Path(__file__).parents[2]
DOVECOT = Path("/etc/dovecot")
PASSWORD = "a long secret"


def block(page, heading, kind="sh", number=0):
    section = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    return re.findall(rf"(?s)```{kind}\n(.*?)```", section)[number]


def certificate(key, public):
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=db.example.org"]
    subprocess.run([*request, "-keyout", key, "-out", public], check=True, capture_output=True)


class StockDovecot(ServerProcess):
    """As its package sets it up, but that it listens on loopback and needs no PAM."""

    def __init__(self, folder, version):
        box.require()
        tree = packages.debian13_tree() if version == "2.4" else Path("/")
        self.prefix = ["unshare", "--mount", "sh", "-c", ON_DEBIAN_13, str(tree)] if version == "2.4" else []
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", DOVECOT], check=True)
        shutil.copytree(tree / "usr/share/dovecot/conf.d", DOVECOT / "conf.d")
        shutil.copy(tree / "usr/share/dovecot/dovecot.conf", DOVECOT)
        (DOVECOT / "private").mkdir()
        certificate(DOVECOT / "private/dovecot.key", DOVECOT / "private/dovecot.pem")
        subprocess.run(
            ["useradd", "--home-dir", folder / "ann", "--create-home", "--user-group", "ann"], check=True
        )
        subprocess.run(["install", "-d", "-g", "mail", "-m", "2775", "/var/mail"], check=True)
        subprocess.run(["install", "-o", "ann", "-m", "600", "/dev/null", "/var/mail/ann"], check=True)
        if version == "2.4":
            local = f"passdb static {{\n password = {PASSWORD}\n}}\nmail_home = {folder}/ann\n"
        else:
            local = "passdb {\n driver = static\n args = nopassword=y\n}\n"
        local += "listen = 127.0.0.1\nprotocols = imap lmtp\n"
        local += f"log_path = {folder}/log\nstate_dir = {folder}/state\n"
        (DOVECOT / "local.conf").write_text(local)
        super().__init__(folder, [*self.prefix, "dovecot", "-F"], "inet:127.0.0.1:143")

    def stop(self):
        super().stop()
        subprocess.run(["umount", "--lazy", DOVECOT], check=True)
        subprocess.run(["userdel", "--force", "--remove", "ann"], capture_output=True)


@pytest.mark.parametrize("version", ["2.3", "2.4"])
def test_the_dovecot_recipe(launch, make_trained_service, spool, settled, version):
    dovecot = launch(StockDovecot, version)
    service = make_trained_service().start()

    def check():
        line = [*dovecot.prefix, *service.program, "--config", service.config, "check"]
        return subprocess.run(line, capture_output=True, text=True).stdout

    assert "Dovecot's config lacks file-spam.sieve" in check()
    recipe = block("feedback.md", "Set up Dovecot").replace("/opt/bayesmilter/share", str(ROOT / "config"))
    reload = 'systemctl() { doveadm "$1"; }\n'  # the unit's own ExecReload
    subprocess.run(
        [*dovecot.prefix, "sh", "-ec", reload + recipe.replace("2.3.conf", f"{version}.conf")], check=True
    )
    assert "ok       Dovecot files spam" in check()

    with smtplib.LMTP("/run/dovecot/lmtp") as session:
        session.sendmail(
            "news@example.net", ["ann"], simple("Hello.", "X-Spam-Verdict: spam").replace(b"\n", b"\r\n")
        )
    with imaplib.IMAP4("127.0.0.1") as session:
        session.login("ann", PASSWORD)
        assert any(b"Junk" in folder for folder in session.lsub()[1])
        assert session.select("Junk")[1] == [b"1"]
        session.uid("MOVE", "1:*", "INBOX")
    settled(service, ham=1101)
    assert "sieve" not in "".join(re.findall(r"Error: .*", dovecot.log)).lower()


@pytest.mark.parametrize("public", [False, True], ids=["own certificate", "trusted by the system"])
def test_the_fleets_url_connects(launch, make_service, workdir, public):
    server = launch(Postgresql)
    data = server.folder / "data"
    certificate(data / "server.key", data / "server.crt")
    shutil.chown(data / "server.key", "postgres")
    (data / "pg_hba.conf").write_text(
        "local all all trust\n"
        + block("fleet.md", "With PostgreSQL", "text").replace("192.0.2.0/24", "127.0.0.1/32")
    )
    server.listen_with_tls()
    environment = os.environ | {
        "PGHOST": str(server.folder),
        "PATH": f"{server.programs}:{os.environ['PATH']}",
    }
    recipe = block("fleet.md", "With PostgreSQL").replace(
        "sudo -u postgres", "setsid -w runuser -u postgres --"
    )
    subprocess.run(["sh", "-ec", recipe], input=b"PASSWORD\nPASSWORD\n", env=environment, cwd="/", check=True)
    url = json.loads(block("fleet.md", "With PostgreSQL", "toml").partition("=")[2])
    trusted = Path(url.partition("sslrootcert=")[2])
    if public:
        url, trusted = url.partition("&sslrootcert=")[0], Path("/etc/ssl/certs/ca-certificates.crt")
    service = make_service(store=url)
    hosts = Path("/etc/hosts").read_text()
    before = trusted.read_text() if public else ""
    try:
        Path("/etc/hosts").write_text(hosts + "127.0.0.1 db.example.org\n")
        assert service.status()["store"] is None
        trusted.parent.mkdir(exist_ok=True)
        trusted.write_text(before + (data / "server.crt").read_text())
        assert wait_until(lambda: service.status()["store"]) == "postgresql://db.example.org/bayesmilter"
    finally:
        Path("/etc/hosts").write_text(hosts)
        trusted.write_text(before)
