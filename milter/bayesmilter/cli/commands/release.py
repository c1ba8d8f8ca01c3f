"""`release`: what the timer runs. It lets out held mail that is due, and obeys orders from `review`."""

import argparse
import os
import time

from bayesmilter.cli.output import warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mta.hold_queues import local_queue
from bayesmilter.quarantine.release import carry_out, held_here, orders_in, record_results, vanished
from bayesmilter.store.database import StoreError
from bayesmilter.store.journal import open_journal
from bayesmilter.text import printable
from bayesmilter.units import HOUR

PATIENCE_SECONDS = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "bayesmilter-release.timer runs this, as root. Mail that has been held for policy.hold_hours is "
        "released even while the journal is out of reach. Mail that somebody else holds is left alone."
    )


def run(arguments: argparse.Namespace, config: Config) -> int:
    if os.geteuid():
        raise UserError("run this as root, which the mail server's queue commands need")
    known, failed = [], False
    try:
        with open_journal(config, create=False) as journal:
            known = held_here(journal)
    except StoreError as error:
        warn(f"only mail that is due is released, since the journal cannot be read: {error}")
        failed = True
    queue = local_queue()
    if queue is None:
        if known:
            raise UserError("mail is held, but not on this host: run the timer where the mail server runs")
        return int(failed)
    results = list(carry_out(queue, orders_in(known), time.time() - config.policy.hold_hours * HOUR))
    results += vanished(queue, known, results)
    for result in results:
        print(printable(str(result), 1000))
    if known and results:
        with open_journal(config, patience=PATIENCE_SECONDS) as journal:
            record_results(journal, known, results)
    return int(failed or any(result.problem for result in results))
