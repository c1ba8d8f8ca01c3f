"""Searches for mail whose reading takes more than linear time, or much memory.

Each trial repeats a few random pieces of syntax in one place of a message, at two sizes.
"""

import argparse
import multiprocessing
import random
import resource
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from rigs.reading import evidence_of, html, multipart

PIECES = r"""
< > </ <a <a> <b> <p> <div> <table> <td> <svg> <select> <option> <font <!-- --> " ' = href= style= & &# ;
: { } ( ) [ ] /* */ \ @ @media , . # * ~ + ! - -- var( url( rgb( color:#fff display:none font-size:0 0 1
e a é а \u200b 中 :// http www. / % ? =? ?b? ?q? ?= name= *0* --b From xn-- _ BEGIN:VCALENDAR SUMMARY by
with from
""".split()
PIECES += [" ", "\n", "\r", "\t", "\n ", "\u200b", "\x1b$", "\0"]
PLACES = [
    *(f"{name}: %s\n\nbody" for name in ("From", "To", "Subject", "Date", "Received", "Content-Disposition")),
    "Content-Type: text/plain; %s\n\nbody",
    "\n%s",
    "Content-Transfer-Encoding: base64\n\n%s",
    "Content-Transfer-Encoding: quoted-printable\n\n%s",
    "Content-Type: text/calendar\n\n%s",
    "Content-Type: text/plain; format=flowed; delsp=yes\n\n%s",
    "Content-Type: multipart/mixed; boundary=b\n\n--b\n%s",
    multipart("\nhi", "Content-Type: application/octet-stream\n\n<html>%s"),
    *map(
        html,
        [
            "%s",
            "%s",
            "<style>%s</style><p>a",
            "<style>%s{display:none}</style><p>a",
            "<style>p{%s}</style><p>a",
        ],
    ),
    *map(html, ['<p style="%s">a', '<p style="color:%s">a', '<a href="%s">a', '<a href="//a.example">%s']),
]
SMALL, LARGE = 50_000, 400_000  # characters
NOTABLE_SECONDS, MAX_SECONDS, MAX_MEMORY = 0.1, 0.5, 200 << 20


def seconds_for(place, piece, size):
    raw = (place % (piece * (size // len(piece)))).encode()
    began = time.process_time()
    evidence_of(raw)
    return time.process_time() - began


def trials(seeds):
    for seed in seeds:
        chance = random.Random(seed)
        place, piece = chance.choice(PLACES), "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 20, resource.RLIM_INFINITY))
        try:
            small, large = (seconds_for(place, piece, size) for size in (SMALL, LARGE))
        except Exception as error:
            print(f"{error!r}: {piece!r} in {place!r}", flush=True)
            continue
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        is_superlinear = large > NOTABLE_SECONDS and large > 2.5 * small * LARGE / SMALL
        if is_superlinear or large > MAX_SECONDS or memory > MAX_MEMORY:
            print(f"{small:.2f} s, {large:.2f} s, {memory >> 20} MiB: {piece!r} in {place!r}", flush=True)
            if memory > MAX_MEMORY:
                return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    end, seed = time.monotonic() + arguments.seconds, arguments.seed
    while time.monotonic() < end:
        process = multiprocessing.get_context("fork").Process(target=trials, args=(range(seed, seed + 100),))
        process.start()
        process.join()
        if process.exitcode:
            print(f"one of the seeds from {seed} ended the process with {process.exitcode}")
        seed += 100
    print(f"{seed - arguments.seed} trials")


if __name__ == "__main__":
    main()
