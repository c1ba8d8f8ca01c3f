"""Socket addresses as the config writes them. Each parser raises ValueError with the form that it expects."""

from ipaddress import ip_address

from msgspec import Struct

DNS_PORT = 53
MAX_SOCKET_PATH_BYTES = 107  # sun_path in <sys/un.h>, less its NUL


class HostPort(Struct, frozen=True):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def host_port(text: str) -> HostPort:
    """Read `HOST:PORT`, with an IPv6 address in brackets."""
    host, _, port = text.rpartition(":")
    bracketed = host.startswith("[") and host.endswith("]")
    host = host[1:-1] if bracketed else host
    if not host or " " in host or "/" in host or (":" in host and not bracketed) or not port.isdecimal():
        raise ValueError('write it as "HOST:PORT", or as "[ADDRESS]:PORT" for IPv6')
    if not 0 < int(port) < 65536:
        raise ValueError("use a port from 1 to 65535")
    return HostPort(host, int(port))


def milter_endpoint(text: str) -> HostPort | str:
    """Read a milter socket in Postfix's or libmilter's syntax. A unix socket comes back as its path."""
    kind, _, where = text.partition(":")
    if kind in ("unix", "local") and where:
        if len(where.encode()) > MAX_SOCKET_PATH_BYTES:
            raise ValueError(f"use a socket path of at most {MAX_SOCKET_PATH_BYTES} bytes")
        return where
    port, at, host = where.partition("@")
    if kind not in ("inet", "inet6") or not (at or ":" in where):
        raise ValueError('write it as "inet:HOST:PORT", "inet:PORT@HOST" or "unix:PATH"')
    return host_port(f"[{host.strip('[]')}]:{port}" if at else where)


def nameserver(text: str) -> HostPort:
    """Read an IP address with an optional port."""
    try:
        return HostPort(str(ip_address(text)), DNS_PORT)
    except ValueError:
        pass
    try:
        server = host_port(text)
        ip_address(server.host)
    except ValueError:
        raise ValueError('write an IP address, as in "127.0.0.1", "127.0.0.1:53" or "[::1]:53"') from None
    return server
