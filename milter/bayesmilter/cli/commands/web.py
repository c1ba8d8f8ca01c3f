"""`web`: serves the console. The milter does not depend on it."""

import argparse
from importlib.util import find_spec

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError

DEFAULT_ADDRESS = "127.0.0.1:9896"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The first line of its output is the address to open. Keep it secret: it has the token."
    parser.add_argument(
        "--listen",
        default=DEFAULT_ADDRESS,
        metavar="HOST:PORT",
        help=f"on loopback, or unix:PATH (default: {DEFAULT_ADDRESS})",
    )
    parser.add_argument("--host", default="", metavar="NAME", help="the name of a reverse proxy with TLS")


def run(arguments: argparse.Namespace, config: Config) -> int:
    if not (find_spec("flask") and find_spec("waitress")):
        raise UserError("the console needs Flask and Waitress: install bayesmilter with its `web` extra")
    from bayesmilter.web.server import serve

    serve(config, arguments.config, arguments.listen, arguments.host.lower())
    return 0
