"""A private OpenDKIM that signs or verifies for example.net, with a key made for it and no DNS."""

import base64
import subprocess

from rigs.milter_client import Connection
from rigs.process import ServerProcess
from rigs.waiting import free_port

DOMAIN = "example.net"
SELECTOR = "test"
SIGNING_CLIENT = "10.9.9.9"


class OpenDkim(ServerProcess):
    """A verifying milter at `address`, which writes Authentication-Results as mx.example.org."""

    def __init__(self, folder):
        private_key = subprocess.check_output(["openssl", "genrsa", "2048"])
        public_key = subprocess.check_output(
            ["openssl", "pkey", "-pubout", "-outform", "DER"], input=private_key
        )
        (folder / "key").write_bytes(private_key)
        record = f"{SELECTOR}._domainkey.{DOMAIN} v=DKIM1; k=rsa; p={base64.b64encode(public_key).decode()}\n"
        (folder / "dns").write_text(record)
        port = free_port()
        (folder / "verify.conf").write_text(
            f"Socket inet:{port}@127.0.0.1\nMode sv\nAuthservID mx.example.org\n"
            f"TestDNSData file:{folder}/dns\nInternalHosts {SIGNING_CLIENT}\nRequireSafeKeys no\n"
            f"Domain {DOMAIN}\nSubDomains yes\nSelector {SELECTOR}\nKeyFile {folder}/key\n"
        )
        super().__init__(folder, ["opendkim", "-f", "-x", folder / "verify.conf"], f"inet:127.0.0.1:{port}")

    def stop(self):
        self._process.kill()  # libmilter takes 5 s to notice SIGTERM
        self._process.wait()

    def sign(self, raw):
        """The message with a DKIM-Signature on top."""
        with Connection(self.address, SIGNING_CLIENT) as connection:
            return f"DKIM-Signature: {connection.send(raw).header('DKIM-Signature')}\n".encode() + raw

    def verifies(self, raw):
        with Connection(self.address) as connection:
            return "dkim=pass" in connection.send(raw).header("Authentication-Results")
