"""`bayesmilter run`: the milter service, in the foreground."""

import argparse

from bayesmilter.config.settings import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "SIGHUP reloads the config. SIGTERM lets open messages finish. The log goes to standard error."
    )


def run(arguments: argparse.Namespace, config: Config) -> int:
    from bayesmilter.service.supervisor.process import Supervisor

    Supervisor(config, arguments.config).run()
    return 0
