"""Measures on today's mail, by subject and body alone, with a background that lacks the mail under test.

With --build FILE it makes the background that ships, from all but `commercial`.
"""

import argparse
import json
import random
import re
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from bayesmilter.model.background import load_background
from bayesmilter.training.background import build_background
from bayesmilter.training.build import Sample, build_model
from benchmarks.bench import new_service, read_mail, scratch
from benchmarks.scorecard import at_least, at_most, print_table, row
from rigs.generated_mail import write_index
from rigs.reading import evidence_of

WRITTEN_HAM = Path(__file__).with_name("written-ham.jsonl")
HEAD = b"From: a@example.net\nTo: b@example.org\nDate: 4 Mar 2025 12:00 +0000\nMIME-Version: 1.0\n"
JUNK, SURE = 0.9, 0.999


def written_ham():
    """Model-written, with invented senders."""
    for each in map(json.loads, WRITTEN_HAM.read_text().splitlines()):
        yield "Subject: {subject}\nContent-Type: text/plain; charset=utf-8\n\n{text}".format(**each).encode()


def stripped(raw):
    head, *body = re.split(rb"(?<=\n)\r?\n", raw, maxsplit=1)
    kept = re.findall(rb"(?im)^(?:subject|content-type|content-transfer-encoding):.*\n(?:[ \t].*\n)*", head)
    return b"".join([HEAD, *kept, b"\n", *body])


def samples_of(corpus):
    return [Sample(evidence_of(stripped(m.raw)), m.label == "spam") for m in read_mail(corpus / "index")]


def of_class(spam, samples):
    return [sample for sample in samples if sample.spam == spam]


def today(corpora):
    """the first third of `lists` is in the background, sites learn the second, and the last is judged"""
    lists, spam, wanted = (samples_of(corpora / name) for name in ("lists", "recent-spam", "commercial"))
    first, second, last = (lists[len(lists) * n // 3 : len(lists) * (n + 1) // 3] for n in range(3))
    older, later = spam[: len(spam) // 2], spam[len(spam) // 2 :]
    known = samples_of(corpora / "background") + samples_of(corpora / "spamassassin") + first
    held_out = build_background(known + [Sample(evidence_of(raw), False) for raw in written_ham()])
    chance = random.Random(1)
    few = chance.sample(of_class(False, second), 300) + chance.sample(of_class(True, second), 40)
    for name, site, least, least_of_lists, most_of_lists in (
        ("List mail and phishing", second + older, 0.85, 0.8, None),
        ("300 list ham and 40 spam", few, 0.75, 0.75, at_most(0.002)),
        ("Untrained", [], 0.6, 0.7, at_most(0.002)),
    ):
        shuffled = chance.sample(site, len(site))
        model, shipped = (build_model(shuffled.copy, each) for each in (held_out, load_background()))
        for what, judge, samples, target in (
            ("`commercial`, with the shipped background,", shipped, wanted, at_most(0.05)),
            ("`commercial`", model, wanted, at_most(0.05)),
            ("later list ham", model, of_class(False, last), most_of_lists),
            ("later `recent-spam`", model, later, at_least(least)),
            ("later list spam", model, of_class(True, last), at_least(least_of_lists)),
        ):
            found = np.array([judge.score(sample.evidence).probability for sample in samples])
            detail = f"{sum(found >= JUNK):,} of {len(found):,}; {sum(found >= SURE):,} at {SURE}"
            yield row(f"{name}: {what} at {JUNK}", np.mean(found >= JUNK), "{:.1%}", target, detail)


def build(corpora, output):
    with scratch(None) as folder:
        indexes = [
            corpora / name / "index" for name in ("spamassassin", "lists", "recent-spam", "background")
        ]
        indexes.append(write_index(folder / "written", (("ham", raw) for raw in written_ham())))
        sources = [word for index in indexes for word in ("--index", index)]
        print(new_service(folder).command("starter", *sources, "--output", output).stdout)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--build", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    if arguments.build:
        build(arguments.corpora.absolute(), arguments.build.absolute())
    else:
        print_table({"today": today}, ["today"], arguments.corpora)
