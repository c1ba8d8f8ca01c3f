"""The speed benchmark's sections for the commands. Times are wall-clock, and the state is on disk."""

import subprocess
import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import psutil

from bayesmilter.model.info import model_path
from benchmarks.bench import index_of, new_service, only, scratch
from benchmarks.bogofilter import LEARN, SCORE, Bogofilter
from benchmarks.mail_cache import LABELS, WRITERS
from benchmarks.meters import MIB, interleaved, sampled_pss, timed
from benchmarks.scorecard import at_most, ratio_row, row, under

BULK_MESSAGES = 60_000
GROWTH_MESSAGES = (6000, 60_000, 600_000)
STARTS_PER_ROUND = 7
STEADY = at_most(1.25)  # flat or linear, but for noise


def bulk(arena):
    """`train` and `score` on all the real mail and on 60,000 generated messages, over `bogofilter -b`"""

    def us(boxes, count):
        with scratch(arena.options.work) as folder:
            service = new_service(folder)
            seconds = _train(service, boxes, count)
            return {"train": seconds, "score": timed(service.command, "score", *boxes.values())}

    def bogofilter(boxes, count, mbox):
        with scratch(arena.options.work) as folder:
            run = partial(Bogofilter(folder).run, mbox=mbox)
            seconds = sum(timed(run, LEARN[label], [box]) for label, box in boxes.items())
            lines = []
            scoring = timed(lambda: lines.extend(run(SCORE, boxes.values()).splitlines()))
            assert len(lines) > 0.95 * count
            return {"train": seconds, "score": scoring}

    def compared(what, form, boxes, count):
        runs = [partial(us, boxes, count), partial(bogofilter, boxes, count, form == "mbox")]
        ours, theirs = interleaved(runs, arena.rounds)
        for command in ours:
            measure = f"`{command}`, {count:,} {what} messages as {form}: time over bogofilter's"
            yield ratio_row(measure, ours[command], theirs[command], "s", at_most(1 / 2))

    real, count = [each for mail in arena.real_mail.values() for each in mail], arena.scaled(BULK_MESSAGES)
    for form, write in WRITERS.items():
        if real:
            with scratch(arena.options.work) as folder:
                boxes = {label: write(folder / label, (m.raw for m in only(label, real))) for label in LABELS}
                yield from compared("real", form, boxes, len(real))
        yield from compared("generated", form, arena.cache.mailboxes(form, count), count)


def evaluate(arena):
    """`evaluate` over `train` on the same mail"""
    name, mail = next(iter(arena.corpora.items()))

    def run(command):
        with scratch(arena.options.work) as folder:
            return {"s": timed(new_service(folder).command, command, "--index", index_of(mail, folder))}

    ours, training = interleaved([partial(run, "evaluate"), partial(run, "train")], arena.rounds)
    yield ratio_row(
        f"`evaluate` over `train`, {len(mail):,} of {name}", ours["s"], training["s"], "s", at_most(3)
    )


def startup(arena):
    """`--help`, `status`, and `score` of one message, over Python's own start"""
    program = [Path(sys.executable).with_name("bayesmilter"), "--config", arena.trained.config]

    def run(command):
        return {"ms": 1000 * timed(subprocess.run, command, check=True, capture_output=True)}

    for words, code, limit in (
        (["--help"], "pass", 5),
        (["status"], "pass", 5),
        (["score", arena.corpora["generated"][1].path], "import numpy", 2),
    ):
        runs = [partial(run, [*program, *words]), partial(run, [sys.executable, "-c", code])]
        ours, bare = interleaved(runs, arena.rounds * STARTS_PER_ROUND)
        measure = f"Start-up: `{words[0]}` over `python -c '{code}'`"
        yield ratio_row(measure, ours["ms"], bare["ms"], "ms", at_most(limit))


def growth(arena):
    """6,000, 60,000 and 600,000 samples from mboxes, one of 2 GB. Slow, so only if named"""
    counts = sorted({arena.scaled(count) for count in GROWTH_MESSAGES})
    boxes = {count: arena.cache.mailboxes("mbox", count) for count in counts}

    def run(count):
        with scratch(arena.options.work) as folder:
            service = new_service(folder)
            others = set(psutil.Process().children(recursive=True))
            with sampled_pss(lambda: set(psutil.Process().children(recursive=True)) - others) as memory:
                seconds = _train(service, boxes[count], count)
            return {
                "train": 1e6 * seconds / count,
                "memory": max(memory),
                "score": timed(service.command, "score", *boxes[counts[0]].values()),
                "model": model_path(service.state_dir).stat().st_size / MIB,
            }

    results = dict(
        zip(counts, interleaved([partial(run, count) for count in counts], arena.rounds), strict=True)
    )
    for fewer, more in pairwise(counts):
        for key, measure, unit in (
            ("train", "training time a sample", "µs"),
            ("score", "scoring time", "s"),
            ("model", "the model's size", "MiB"),
        ):
            what = f"Growth, {more:,} samples over {fewer:,}: {measure}"
            yield ratio_row(what, results[more][key], results[fewer][key], unit, STEADY)
        detail = f"the larger mbox has {boxes[more]['ham'].stat().st_size / 1e9:.2f} GB"
        what = f"Growth, {more:,} samples: peak memory of `train` (PSS)"
        yield row(what, results[more]["memory"], "{:.0f} MiB", under(1024), detail)


def _train(service, boxes, count):
    seconds = timed(service.command, "train", "--ham", boxes["ham"], "--spam", boxes["spam"])
    status = service.status()
    assert status["ham"] + status["spam"] > 0.95 * count, status
    return seconds
