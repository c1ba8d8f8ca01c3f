"""Builds the background from labelled corpora."""

import random
import re
from base64 import b64encode
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from bayesmilter.mail.message import Message
from bayesmilter.model.background import FIELDS, Background
from bayesmilter.model.learner import Learner, amounts_to_learn, surprise
from bayesmilter.model.stage1 import SLOT_SHIFT, SLOTS
from bayesmilter.training.build import Sample, batch_of, groups_of

ORDERS = 4  # the counts are the mean of this many shuffles, so that no sample weighs much by its place
PASSES = 2
HEAD_START = 1.0  # on each sample's margin, so that the many easy ones count for less than at a site
SCALE = 1.5  # of the counts
FEWEST_SPAM = 5  # a feature of fewer spam is left out. Wanted mail is scarce, so one ham is enough
LEAST_COUNT = 0.05
STEP = 1 / 32  # counts are rounded to it, so that they pack well

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def without_years(message: Message) -> Message:
    """A year tells only which corpus a message is from."""
    content = message.content
    texts = content.text, content.hidden_text, message.header("subject")
    content.text, content.hidden_text, subject = (_YEAR.sub("", normalize("NFKC", each)) for each in texts)
    message.fields["subject"] = b"=?utf-8?b?%b?=" % b64encode(subject.encode(errors="replace"))
    return message


def build_background(samples: Sequence[Sample]) -> Background:
    samples = [sample.with_only(FIELDS) for sample in samples]
    holders = np.zeros(SLOTS, np.int32)
    for sample in samples:
        holders[sample.evidence.features >> SLOT_SHIFT] += 1 if sample.spam else FEWEST_SPAM
    slots = np.flatnonzero(holders >= FEWEST_SPAM)
    learned = [_learner_of(samples, random.Random(seed)).as_background(slots) for seed in range(ORDERS)]
    counts = np.mean([each.counts for each in learned], axis=0)
    kept = counts.sum(axis=1) >= LEAST_COUNT
    totals = SCALE * np.mean([each.totals for each in learned], axis=0)
    stored = (np.rint(SCALE * counts[kept] / STEP) * STEP).astype(np.float16)
    return Background(slots[kept], stored.astype(np.float32), totals)


def _learner_of(samples: Sequence[Sample], chance: random.Random) -> Learner:
    learner = Learner()
    shuffled = [sample for _ in range(PASSES) for sample in chance.sample(samples, len(samples))]
    for batch, spam in map(batch_of, groups_of(shuffled)):
        surprises = surprise(learner.scores(batch), spam, HEAD_START)
        learner.learn(batch, spam, amounts_to_learn(batch, surprises))
    return learner
