"""Measures on today's mail, by subject and body alone, with a background that lacks the mail under test.

With --build FILE it makes the background that ships, from all but `commercial`.
"""

import argparse
import csv
import json
import random
import re
import sys
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from bayesmilter.features.extract import extract_stored
from bayesmilter.model.background import load_background
from bayesmilter.training.background import build_background, without_years
from bayesmilter.training.build import Sample, build_model
from benchmarks.bench import new_service, read_mail, scratch
from benchmarks.scorecard import at_least, at_most, print_table, row
from rigs.generated_mail import write_index
from rigs.reading import SITE, message_of

WRITTEN_HAM = Path(__file__).with_name("written-ham.jsonl")
HEAD = b"From: a@example.net\nTo: b@example.org\nDate: 4 Mar 2025 12:00 +0000\nMIME-Version: 1.0\n"
JUNK, SURE = 0.9, 0.999
# For each site: the least of phishing and of list spam that is caught, and the most of list ham that is lost.
TARGETS = {
    "List mail and phishing": (0.85, 0.8, None),
    "300 list ham and 40 spam": (0.75, 0.75, at_most(0.002)),
    "Untrained": (0.6, 0.7, at_most(0.002)),
}
UNSEEN_KINDS = ("bounces", "campaign", "notices", "parcels", "templates", "spam")


def written_ham():
    """Model-written, with invented senders."""
    for each in map(json.loads, WRITTEN_HAM.read_text().splitlines()):
        yield "Subject: {subject}\nContent-Type: text/plain; charset=utf-8\n\n{text}".format(**each).encode()


def stripped(raw):
    head, *body = re.split(rb"(?<=\n)\r?\n", raw, maxsplit=1)
    kept = re.findall(rb"(?im)^(?:subject|content-type|content-transfer-encoding):.*\n(?:[ \t].*\n)*", head)
    return b"".join([HEAD, *kept, b"\n", *body])


def sample_of(raw, spam, for_background=False):
    message = message_of(raw)
    return Sample(extract_stored(without_years(message) if for_background else message, SITE), spam)


@cache
def samples_of(corpus, for_background=False):
    mail = read_mail(corpus / "index")
    return [sample_of(stripped(each.raw), each.label == "spam", for_background) for each in mail]


def of_class(spam, samples):
    return [sample for sample in samples if sample.spam == spam]


def thirds(samples):
    return [samples[len(samples) * n // 3 : len(samples) * (n + 1) // 3] for n in range(3)]


def halves(samples):
    return samples[: len(samples) // 2], samples[len(samples) // 2 :]


@cache
def common_background(corpora):
    written = [sample_of(raw, False, True) for raw in written_ham()]
    return (
        samples_of(corpora / "spamassassin", True) + thirds(samples_of(corpora / "lists", True))[0] + written
    )


def sites(corpora):
    """Each one's samples. They are from the second third of `lists`, and the first half of `recent-spam`."""
    lists, spam = thirds(samples_of(corpora / "lists"))[1], halves(samples_of(corpora / "recent-spam"))[0]
    chance = random.Random(1)
    few = chance.sample(of_class(False, lists), 300) + chance.sample(of_class(True, lists), 40)
    return [chance.sample(site, len(site)) for site in (lists + spam, few, [])]


def junked(measure, model, samples, target):
    found = np.array([model.score(sample.evidence).probability for sample in samples])
    detail = f"{sum(found >= JUNK):,} of {len(found):,}; {sum(found >= SURE):,} at {SURE}"
    return row(f"{measure} at {JUNK}", np.mean(found >= JUNK), "{:.1%}", target, detail)


def today(corpora):
    """the first third of `lists` is in the background, sites learn the second, and the last is judged"""
    last, later = thirds(samples_of(corpora / "lists"))[2], halves(samples_of(corpora / "recent-spam"))[1]
    wanted = samples_of(corpora / "commercial")
    held_out = build_background(samples_of(corpora / "background", True) + common_background(corpora))
    for (name, (least, least_of_lists, most_of_lists)), site in zip(
        TARGETS.items(), sites(corpora), strict=True
    ):
        model, shipped = (build_model(site.copy, each) for each in (held_out, load_background()))
        for what, judge, samples, target in (
            ("`commercial`, with the shipped background,", shipped, wanted, at_most(0.05)),
            ("`commercial`", model, wanted, at_most(0.05)),
            ("later list ham", model, of_class(False, last), most_of_lists),
            ("later `recent-spam`", model, later, at_least(least)),
            ("later list spam", model, of_class(True, last), at_least(least_of_lists)),
        ):
            yield junked(f"{name}: {what}", judge, samples, target)


def unseen(corpora):
    """one kind of mail at a time is left out of the background, with all of its senders, and is judged"""
    corpus = corpora / "background"
    with (corpus / "manifest.tsv").open() as file:
        listed = {corpus / line["file"]: line["kind"] for line in csv.DictReader(file, delimiter="\t")}
    kinds = [listed[each.path] for each in read_mail(corpus / "index")]
    for kind in UNSEEN_KINDS:
        others = compress(samples_of(corpus, True), [each != kind for each in kinds])
        background = build_background([*others, *common_background(corpora)])
        left_out = list(compress(samples_of(corpus), [each == kind for each in kinds]))
        for name, site in zip(TARGETS, sites(corpora), strict=True):
            yield junked(f"{name}: {kind}", build_model(site.copy, background), left_out, None)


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
        print_table({"today": today, "unseen": unseen}, ["today", "unseen"], arguments.corpora.absolute())
