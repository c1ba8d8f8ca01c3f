"""A private nginx with one `server` block for TLS, on loopback, under a certificate of its own."""

import re
import subprocess

from rigs.process import ServerProcess

ADDRESS = "127.0.0.1:443"


class Nginx(ServerProcess):
    def __init__(self, folder, server):
        key, certificate = folder / "key", folder / "certificate"
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=example.org"]
        subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
        settings = {"listen": ADDRESS, "ssl_certificate": certificate, "ssl_certificate_key": key}
        for name, value in settings.items():
            server = re.sub(rf"\b{name} [^ ;]+", f"{name} {value}", server)
        modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{module}_temp_path {module};" for module in modules)
        config = f"daemon off; user root; pid pid; events {{}} http {{ access_log log; {paths} {server} }}"
        (folder / "nginx.conf").write_text(config)
        command = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        super().__init__(folder, command, f"inet:{ADDRESS}")
