"""Time, CPU and memory of whole families of processes, and medians of interleaved runs."""

import threading
import time
from contextlib import contextmanager, suppress
from statistics import median

import psutil

MIB = 2**20


def interleaved(runs, rounds):
    """Call each run in turn, `rounds` times. A run returns a dict of figures, and each gets its median."""
    results = [[run() for run in runs] for _ in range(rounds)]
    return [{key: median(one[key] for one in each) for key in each[0]} for each in zip(*results, strict=True)]


def timed(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def family(pids):
    roots = [psutil.Process(pid) for pid in pids]
    return roots + [child for root in roots for child in root.children(recursive=True)]


def cpu_seconds(pids):
    """From each process's own clock (as clock_getcpuclockid(3) names it), since /proc counts in 10 ms."""
    return sum(time.clock_gettime(~p.pid << 3 | 2) + sum(p.cpu_times()[2:4]) for p in family(pids))


def pss_mib(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / MIB


@contextmanager
def sampled_pss(processes, interval=0.2):
    """Yields a list that fills with the PSS of what `processes()` returns."""
    readings, done = [0], threading.Event()

    def sample():
        while not done.wait(interval):
            readings.append(pss_mib(processes()))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield readings
    finally:
        done.set()
        thread.join()
