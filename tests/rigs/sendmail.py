"""A private Sendmail that delivers all mail for example.org as files in one folder."""

import shutil
import subprocess

from rigs import box
from rigs.mail_server import NOBODY, MailServer
from rigs.process import ServerProcess
from rigs.waiting import free_port

PROGRAM = "/usr/libexec/sendmail/sendmail"
MC = """\
include(`/usr/share/sendmail/cf/m4/cf.m4')OSTYPE(`linux')
define(`QUEUE_DIR',`{folder}/queue')define(`confPID_FILE',`{folder}/pid')define(`STATUS_FILE',`{folder}/status')
define(`ALIAS_FILE',`')define(`confFORWARD_PATH',`')define(`confDEF_USER_ID',`{nobody}:{nobody}')
define(`confTO_IDENT',`0')define(`confQUEUE_LA',`1000')define(`confREFUSE_LA',`1000')
define(`LOCAL_MAILER_PATH',`{folder}/deliver')MODIFY_MAILER_FLAGS(`LOCAL',`-wA')MODIFY_MAILER_FLAGS(`LOCAL',`+n')
FEATURE(`no_default_msa')FEATURE(`nocanonify')FEATURE(`accept_unresolvable_domains')
DAEMON_OPTIONS(`Addr=127.0.0.1,Port={port}')
{extra}
MAILER(`local')MAILER(`smtp')LOCAL_DOMAIN(`example.org')
"""


class Sendmail(ServerProcess, MailServer):
    """`mc` is text to add to sendmail.mc, such as INPUT_MAIL_FILTER lines."""

    def __init__(self, folder, mc=""):
        box.require()
        self.port = free_port()
        self.inbox = folder / "inbox"
        self.config = folder / "sendmail.cf"
        (folder / "queue").mkdir(mode=0o700)
        self.inbox.mkdir()
        shutil.chown(self.inbox, NOBODY)
        (folder / "deliver").write_text(f"#!/bin/sh\ncd {self.inbox} && cat >.$$ && mv .$$ $$\n")
        (folder / "deliver").chmod(0o755)
        source = MC.format(folder=folder, nobody=NOBODY, port=self.port, extra=mc)
        self.config.write_bytes(subprocess.check_output(["m4"], input=source.encode()))
        command = [PROGRAM, "-C", self.config, "-bD", "-X", folder / "log"]
        super().__init__(folder, command, f"inet:127.0.0.1:{self.port}")

    def command(self, *words):
        """The output of `sendmail WORDS` on this instance: "-bp", "-qQ" lists held mail."""
        return subprocess.check_output([PROGRAM, "-C", self.config, *words], text=True)

    def smtp(self, ip="203.0.113.7", *, helo="mx.example.net"):
        """An SMTP session from `ip`, which joins the box's loopback. Its name comes from the DNS rig."""
        subprocess.run(["ip", "address", "replace", f"{ip}/32", "dev", "lo"], check=True)
        return self._session(helo, ip)
