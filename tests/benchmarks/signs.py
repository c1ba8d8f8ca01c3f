"""Print how often wanted mail and spam have each sign of abuse, for `RATES` in model/signs.py.

CORPORA has the folders lists, commercial and background. In lists each sender's name counts once, so that no
robot decides. One is added to each count.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from bayesmilter.features.sender import name_of
from bayesmilter.model.signs import RATES, signs_in
from benchmarks.bench import read_mail
from rigs.reading import evidence_of, message_of

if __name__ == "__main__":
    found = {"ham": {}, "spam": {}}
    for name in ("lists", "commercial", "background"):
        for each in read_mail(Path(sys.argv[1], name, "index")):
            sender = (name == "lists" and name_of(message_of(each.raw))[0]) or each.path
            found[each.label].setdefault(sender, signs_in(evidence_of(each.raw).features))
    ham, spam = ((np.sum(list(rows.values()), axis=0) + 1) / len(rows) for rows in found.values())
    print(f"{len(found['ham']):,} ham and {len(found['spam']):,} spam")
    for sign, *rates in zip(RATES, ham, spam, strict=True):
        print("{}: {:.4f}, {:.4f}".format(sign.name, *rates))
