"""`block`: files a sender's mail as spam."""

import argparse

from bayesmilter.cli.sender_lists import add_arguments as add_arguments
from bayesmilter.cli.sender_lists import run_list
from bayesmilter.config.settings import Config


def run(arguments: argparse.Namespace, config: Config) -> int:
    return run_list(arguments, config, spam=True)
