"""A private Dovecot, 2.3 or 2.4, with IMAP, LMTP and Maildirs. Any user logs in with any password."""

import imaplib
import shutil
import smtplib
import subprocess

from rigs import box, packages
from rigs.mail_server import NOBODY
from rigs.process import ServerProcess
from rigs.waiting import free_port

COMMON = """\
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
service imap-login {{
  inet_listener imap {{
    port = {port}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Junk {{
    special_use = \\Junk
  }}
  mailbox Rubbish {{
    special_use = \\Trash
  }}
  mailbox Trash {{
    special_use = \\Trash
    auto = subscribe
  }}
}}
"""
VERSIONS = {
    "2.3": """\
mail_location = {format}:~/{home}
passdb {{
  driver = static
  args = nopassword=y
}}
userdb {{
  driver = static
  args = uid={uid} gid={uid} home={folder}/home/%u
}}
""",
    "2.4": """\
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
mail_driver = {format}
mail_path = ~/{home}
passdb static {{
  fields {{
    nopassword = yes
  }}
}}
userdb static {{
  fields {{
    uid = {uid}
    gid = {uid}
    home = {folder}/home/%{{user}}
  }}
}}
""",
}
# Runs a command with Debian 13's programs and libraries over this machine's, and none of 2.3's modules.
ON_DEBIAN_13 = """
mount -t overlay none -o lowerdir="$0/usr:/usr" /usr && mount --bind "$0/usr/lib/dovecot" /usr/lib/dovecot &&
exec "$@"
"""


class Dovecot(ServerProcess):
    """`config` is text to add to dovecot.conf. `transport` is for Postfix's virtual_transport."""

    def __init__(self, folder, version="2.3", config="", *, mail_format="maildir"):
        box.require()
        self.port = free_port()
        self.homes = folder / "home"
        self.config = folder / "dovecot.conf"
        self._lmtp_port = free_port()
        self.transport = f"lmtp:inet:[127.0.0.1]:{self._lmtp_port}"
        self.prefix = []
        if version == "2.4":
            self.prefix = ["unshare", "--mount", "sh", "-c", ON_DEBIAN_13, str(packages.debian13_tree())]
        self.homes.mkdir()
        shutil.chown(self.homes, NOBODY, NOBODY)
        names = {"format": mail_format, "home": mail_format.title(), "uid": NOBODY, "port": self.port}
        lmtp = f"service lmtp {{\n inet_listener lmtp {{\n port = {self._lmtp_port}\n }}\n}}\n"
        self.config.write_text((VERSIONS[version] + COMMON).format(folder=folder, **names) + lmtp + config)
        command = [*self.prefix, "dovecot", "-F", "-c", self.config]
        super().__init__(folder, command, f"inet:127.0.0.1:{self._lmtp_port}")

    def command(self, program, *words):
        """The output of doveadm, doveconf or sievec on this instance."""
        return subprocess.check_output([*self.prefix, program, "-c", self.config, *words], text=True)

    def imap(self, user="user@example.org"):
        """A logged-in imaplib session."""
        session = imaplib.IMAP4("127.0.0.1", self.port)
        session.login(user, "password")
        return session

    def deliver(self, raw, user="user@example.org"):
        with smtplib.LMTP("127.0.0.1", self._lmtp_port) as session:
            session.sendmail("news@example.net", [user], raw.replace(b"\n", b"\r\n"))

    def count(self, mailbox, user="user@example.org"):
        with self.imap(user) as session:
            return int(session.select(mailbox, readonly=True)[1][0])
