"""A private Postfix that delivers all mail for example.org to one Maildir, and nothing elsewhere."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from rigs import box
from rigs.mail_server import NOBODY, MailServer
from rigs.process import ServerProcess
from rigs.waiting import free_port

QUEUES = ("active", "bounce", "corrupt", "defer", "deferred", "flush", "hold", "incoming", "maildrop",
          "private", "public", "saved", "trace")  # fmt: skip


class Postfix(ServerProcess, MailServer):
    """`settings` are main.cf parameters; `main_cf` and `master_cf` are text to append to those files.

    smtpd is chrooted as in Debian, so the milter `unix:/m/sock` is the file `queue / "m/sock"`.
    """

    def __init__(self, folder, *, main_cf="", master_cf="", **settings):
        box.require()
        self.port = free_port()
        self.config = folder / "etc"
        self.queue = folder / "queue"
        self.maildir = folder / "mail" / "Maildir"
        self.inbox = self.maildir / "new"
        self._lay_out(folder)
        defaults = {
            "compatibility_level": "3.6",
            "queue_directory": self.queue,
            "data_directory": folder / "data",
            "maillog_file": folder / "log",
            "maillog_file_prefixes": folder,
            "myhostname": "mx.example.org",
            "inet_interfaces": "loopback-only",
            "inet_protocols": "all" if Path("/proc/net/if_inet6").exists() else "ipv4",
            "mynetworks": "127.0.0.1",
            "mydestination": "",
            "alias_maps": "",
            "alias_database": "",
            "default_transport": "error",
            "local_header_rewrite_clients": "",
            "in_flow_delay": "0",
            "smtpd_authorized_xclient_hosts": "static:all",
            "virtual_mailbox_domains": "example.org",
            "virtual_mailbox_base": folder / "mail",
            "virtual_mailbox_maps": "static:Maildir/",
            "virtual_mailbox_limit": "0",
            "virtual_uid_maps": f"static:{NOBODY}",
            "virtual_gid_maps": f"static:{NOBODY}",
        }
        lines = "".join(f"{key} = {value}\n" for key, value in (defaults | settings).items())
        (self.config / "main.cf").write_text(lines + main_cf)
        services = Path("/usr/share/postfix/master.cf.dist").read_text()
        services = services.replace("\nsmtp      inet", f"\n127.0.0.1:{self.port} inet")
        (self.config / "master.cf").write_text(services + master_cf)
        # `postfix start` would spend seconds on checking the permissions of files that we just made.
        master = self.command("postconf", "-h", "daemon_directory").strip() + "/master"
        super().__init__(folder, [master], f"inet:127.0.0.1:{self.port}", env=self.environment)

    @property
    def environment(self):
        """Points Postfix's own commands at this instance."""
        return os.environ | {"MAIL_CONFIG": str(self.config)}

    def command(self, *words, stdin=None):
        """The output of postconf, postsuper, postqueue, sendmail and the like."""
        self._age_config()
        output = subprocess.check_output(words, input=stdin, env=self.environment)
        self._age_config()
        return output.decode()

    def smtp(self, ip="203.0.113.7", host="mx.example.net", *, helo=None, login=None):
        """An SMTP session that Postfix takes to be from `ip`, with the confirmed name `host` (or None)."""
        session = self._session(helo or host or "unnamed.example.net")
        address = f"IPV6:{ip}" if ":" in ip else ip
        name = host or "[UNAVAILABLE]"
        identity = f"ADDR={address} NAME={name} REVERSE_NAME={name}" + (f" LOGIN={login}" if login else "")
        code, text = session.docmd("XCLIENT", identity)
        assert code == 220, text
        session.ehlo()
        return session

    @contextlib.contextmanager
    def as_default_instance(self):
        """Lets users other than root submit with `sendmail`, which trusts only /etc/postfix."""
        default = Path("/etc/postfix/main.cf")
        default.unlink(missing_ok=True)
        default.write_text(f"alternate_config_directories = {self.config}\n")
        try:
            yield
        finally:
            default.unlink()

    def queued(self):
        """What `postqueue -j` lists. Held mail has the `queue_name` "hold"."""
        return [json.loads(line) for line in self.command("postqueue", "-j").splitlines()]

    def _age_config(self):
        """Postfix's programs wait for two seconds before they read a file that has just changed."""
        for path in self.config.glob("*.cf"):
            os.utime(path, (0, 0))

    def _lay_out(self, folder):
        self.config.mkdir(parents=True)
        for name in ("pid", "etc"):
            (self.queue / name).mkdir(parents=True)
        for name in ("resolv.conf", "hosts"):
            shutil.copy(f"/etc/{name}", self.queue / "etc")
        owners = {self.queue / name: "postfix" for name in QUEUES}
        for path, owner in (owners | {folder / "data": "postfix", folder / "mail": NOBODY}).items():
            path.mkdir()
            shutil.chown(path, owner, "postdrop")
        (self.queue / "maildrop").chmod(0o1730)
