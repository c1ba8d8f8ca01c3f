"""How soon a correction changes the live score, what that does to the mail, and what the journal costs.

usage: python tests/benchmarks/feedback.py delay [--samples N]
       python tests/benchmarks/feedback.py journal
"""

import argparse
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median, quantiles

sys.path.insert(0, str(Path(__file__).parents[1]))

from invented_mail import label_of, recent, short
from meters import cpu_seconds

from rigs.dns_server import DnsServer
from rigs.feedback import make_spool, run_hook
from rigs.generated_mail import write_mbox
from rigs.milter_client import Wire
from rigs.service import Service

CORRECTIONS = 10
PAUSE_SECONDS = 0.005  # between messages
UNTRAINED = 10_000_000  # messages from this number on are in no training set
JOURNAL_ROUNDS = 20
MESSAGES_PER_ROUND = 400
JOURNAL_MEGABYTES = 4  # so that it is full, and each new entry also costs an old one's removal


def trained_service(folder, dns, samples, **settings):
    service = Service(folder, dns.address, milter={"listen": f"unix:{folder}/socket"}, **settings)
    sources = []
    for label in ("ham", "spam"):
        mbox = write_mbox(folder / label, (short(n) for n in range(samples) if label_of(n) == label))
        sources += [f"--{label}", mbox]
    print(service.command("train", *sources).stdout, end="", flush=True)
    return service


def timed_probability(connection, wire, latencies):
    time.sleep(PAUSE_SECONDS)
    began = time.perf_counter()
    probability = connection.send(wire).header("X-Spam-Probability")
    latencies.append(time.perf_counter() - began)
    return probability


def measure_delay(folder, dns, samples):
    """Each correction calls a message what the model does not, and most come during an exact build."""
    spool = make_spool(folder / "spool")
    service = trained_service(folder / "service", dns, samples, feedback={"spool": spool}).start()
    quiet, busy, delays = [], [], []
    try:
        with service.connect() as connection:
            for number in range(UNTRAINED, UNTRAINED + CORRECTIONS):
                for _ in range(100):
                    timed_probability(connection, Wire.of(short(number)), quiet)
            first = time.monotonic()
            for number in range(UNTRAINED, UNTRAINED + CORRECTIONS):
                raw = short(number)
                before = float(timed_probability(connection, wire := Wire.of(raw), busy))
                towards = 1 if before < 0.5 else -1
                quick_models = service.metric("bayesmilter_builds_total", result="quick")
                began = time.monotonic()
                run_hook(spool, "spam" if towards > 0 else "ham", raw)
                while (
                    towards * (float(timed_probability(connection, wire, busy)) - before) <= 0
                    or service.metric("bayesmilter_builds_total", result="quick") == quick_models
                ):
                    assert time.monotonic() < began + 60, "the score did not move"
                delays.append(time.monotonic() - began)
        while not service.metric("bayesmilter_builds_total", result="exact"):
            time.sleep(0.2)
        exact = time.monotonic() - first
    finally:
        service.stop()
    print(f"seconds from the hook to a changed score: median {median(delays):.1f}, most {max(delays):.1f}")
    print(f"the first exact model was written within {exact:.0f} s")
    for name, latencies in (("before", quiet), ("meanwhile", busy)):
        percentiles = quantiles(latencies, n=100)
        print(f"ms a message {name}: median {percentiles[49] * 1e3:.2f}, p99 {percentiles[98] * 1e3:.2f}")


def measure_journal(folder, dns):
    """Two services take turns at the same mail. All of their processes' CPU counts."""
    journal = {"max_megabytes": JOURNAL_MEGABYTES}
    services = [
        trained_service(folder / str(enabled), dns, 1000, journal=journal | {"enabled": enabled}).start()
        for enabled in (False, True)
    ]
    numbers = count(UNTRAINED)
    try:
        for make in (short, recent):
            began = [cpu_seconds([service.process.pid]) for service in services]
            for turn in range(JOURNAL_ROUNDS):
                wires = [Wire.of(make(next(numbers))) for _ in range(MESSAGES_PER_ROUND)]
                for service in services[:: 1 if turn % 2 else -1]:
                    with service.connect() as connection:
                        for wire in wires:
                            connection.send(wire)
            time.sleep(2)  # for the last batch
            off, on = (
                (cpu_seconds([service.process.pid]) - start) / JOURNAL_ROUNDS / MESSAGES_PER_ROUND * 1e6
                for service, start in zip(services, began, strict=True)
            )
            print(
                f"{make.__name__} mail: {off:.0f} us a message without, {on:.0f} with: {on / off:.3f} times"
            )
    finally:
        for service in services:
            service.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["delay", "journal"])
    parser.add_argument("--samples", type=int, default=100_000)
    arguments = parser.parse_args()
    dns = DnsServer(0)
    try:
        with tempfile.TemporaryDirectory() as folder:
            if arguments.what == "delay":
                measure_delay(Path(folder), dns, arguments.samples)
            else:
                measure_journal(Path(folder), dns)
    finally:
        dns.stop()


if __name__ == "__main__":
    main()
