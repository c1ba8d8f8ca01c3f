"""Send a million messages through one service, with reloads, and check that memory and descriptors stay flat.

usage: python tests/benchmarks/soak.py [--messages N]
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from bayesmilter.model.info import model_path
from rigs.dns_server import DnsServer
from rigs.generated_mail import ham, spam, write_mbox
from rigs.milter_client import Wire
from rigs.service import Service

ROUNDS = 50  # each ends with a reload of the config and of the model
CONNECTIONS = 2
MESSAGES_PER_CONNECTION = 50
NEW_DOMAIN_SHARE = 0.1
ALLOWED_GROWTH = 1.1  # of the second half's peak over the first's, in which the caches fill


def converse(service, wires, seed):
    """One connection from a new client. No two of its messages are the same."""
    chance = random.Random(seed)
    address = f"100.{chance.randrange(64, 128)}.{chance.randrange(256)}.{chance.randrange(256)}"
    with service.connect(address, f"[{address}]") as connection:
        for _ in range(MESSAGES_PER_CONNECTION):
            wire, word = chance.choice(wires), f"w{chance.getrandbits(40):x}"
            domain = word if chance.random() < NEW_DOMAIN_SHARE else f"d{chance.randrange(200)}"
            varied = Wire([*wire.headers, (b"X-Token", word.encode())], wire.body + word.encode())
            outcome = connection.send(varied, f"{word}@{domain}.example", queue_id=word)
            assert outcome.header("X-Spam-Probability"), outcome


def usage(service):
    """The PSS in MiB and the descriptors of the supervisor and its children."""
    supervisor = psutil.Process(service.process.pid)
    family = [supervisor, *supervisor.children(recursive=True)]
    return sum(p.memory_full_info().pss for p in family) / 2**20, sum(p.num_fds() for p in family)


def soak(service, dns, messages):
    wires = [Wire.of(make(number, stored=False)) for number in range(2000, 2500) for make in (ham, spam)]
    per_round = max(messages // ROUNDS // MESSAGES_PER_CONNECTION, 1)
    model, copy = model_path(service.state_dir), service.state_dir / "copy"
    readings = []
    print("messages\tseconds\tPSS MiB\tdescriptors")
    began = time.monotonic()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        for start in range(0, ROUNDS * per_round, per_round):
            list(pool.map(lambda seed: converse(service, wires, seed), range(start, start + per_round)))
            time.sleep(0.5)  # for connections to close
            memory, descriptors = usage(service)
            readings.append((memory, descriptors))
            sent = (start + per_round) * MESSAGES_PER_CONNECTION
            print(f"{sent}\t{time.monotonic() - began:.0f}\t{memory:.1f}\t{descriptors}", flush=True)
            dns.questions.clear()
            service.reload()
            shutil.copy(model, copy)
            copy.rename(model)
    assert service.metric("bayesmilter_messages_total") == sent
    assert service.metric("bayesmilter_errors_total") == service.metric("bayesmilter_restarts_total") == 0
    for name, series in zip(("memory", "descriptors"), zip(*readings, strict=True), strict=True):
        early, late = max(series[: ROUNDS // 2]), max(series[ROUNDS // 2 :])
        assert late <= early * ALLOWED_GROWTH, f"{name} grew from {early:.0f} to {late:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    messages = parser.parse_args().messages
    with tempfile.TemporaryDirectory() as name:
        folder, dns = Path(name), DnsServer()
        for number in range(200):
            dns.add(f"d{number}.example", "MX", f"10 mx.d{number}.example.")
            dns.add_host(f"mx.d{number}.example", f"192.0.2.{number}")
        service = Service(folder, dns.address, milter={"listen": f"unix:{folder}/milter.sock", "workers": 2})
        good, bad = (write_mbox(folder / make.__name__, map(make, range(1100))) for make in (ham, spam))
        service.command("train", "--ham", good, "--spam", bad)
        service.start(stderr=subprocess.DEVNULL)
        try:
            soak(service, dns, messages)
        finally:
            service.stop()
    print("flat")


if __name__ == "__main__":
    main()
