"""Whether self-training helps. Each stream's start is the first training, and the rest is judged in order.

usage: python tests/benchmarks/self_training.py INDEX...

The model is built again at intervals, from what self-training and the users have added by then. Users either
teach nothing, or correct every spam that reached the inbox and every ham that was junked.
"""

import argparse
from itertools import product

import numpy as np
from scipy.stats import rankdata

from bayesmilter.cli.sources import MailInput
from bayesmilter.config.settings import Config
from bayesmilter.feedback.self_training import is_confident
from bayesmilter.mailboxes.index import read_index
from bayesmilter.model.background import load_background
from bayesmilter.training.build import Sample, build_model

CONFIG = Config()
FIRST_HAM = 1100  # a model teaches itself only from 1,000 ham on
MESSAGES_PER_BUILD = 500


def build(samples):
    return build_model(lambda: (samples[identity] for identity in sorted(samples)), load_background())


def judge_stream(first, rest, *, users_correct, self_training):
    """The scores of `rest`, and whether each label that self-training gave was wrong."""
    samples = {reading.identity: Sample(reading.evidence, reading.spam) for reading in first}
    scores, wrong = [], []
    for start in range(0, len(rest), MESSAGES_PER_BUILD):
        model = build(samples)
        for reading in rest[start : start + MESSAGES_PER_BUILD]:
            scores.append(score := model.score(reading.evidence))
            if users_correct and (score.probability >= CONFIG.thresholds.spam) != reading.spam:
                samples[reading.identity] = Sample(reading.evidence, reading.spam, correction=True)
            elif self_training and is_confident(score.probability, CONFIG.self_training, model.info):
                samples.setdefault(reading.identity, Sample(reading.evidence, score.probability > 0.5))
                wrong.append((score.probability > 0.5) != reading.spam)
    return scores, wrong


def ranking_error(scores, spam):
    """(1-ROCA)%, by the Mann-Whitney statistic."""
    ranks, positives = rankdata([score.log_odds for score in scores]), spam.sum()
    return 100 * (1 - (ranks[spam].sum() - positives * (positives + 1) / 2) / positives / (~spam).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("indexes", nargs="+", metavar="INDEX")
    print(
        "stream\tham\tspam\tusers correct\tself-training\t(1-ROCA)%\tham junked\tspam missed\tlabels\twrong"
    )
    for index in parser.parse_args().indexes:
        readings = list(MailInput(CONFIG.site).evidence(iter(read_index(index))))
        cut = [place for place, reading in enumerate(readings) if not reading.spam][FIRST_HAM]
        first, rest = readings[:cut], readings[cut:]
        spam = np.array([reading.spam for reading in rest])
        for users_correct, self_training in product((False, True), repeat=2):
            scores, wrong = judge_stream(
                first, rest, users_correct=users_correct, self_training=self_training
            )
            junked = np.array([score.probability >= CONFIG.thresholds.spam for score in scores])
            setting = [index, (~spam).sum(), spam.sum(), users_correct, self_training]
            errors = [f"{ranking_error(scores, spam):.3f}", (junked & ~spam).sum(), (~junked & spam).sum()]
            print(*setting, *errors, len(wrong), sum(wrong), sep="\t", flush=True)


if __name__ == "__main__":
    main()
