"""Print every accuracy figure beside its target, as a Markdown table. Needs root and bogofilter.

CORPORA has a folder for each corpus, with an `index` of `spam|ham PATH` lines in arrival order:
spamassassin, enron1, enron2, enron3, ccert, lingspam (in its ten folders), pu1 and lists.
The resolver answers nothing, since the hosts in old mail are long gone.
"""

import random
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from bayesmilter.config.settings import Thresholds
from bayesmilter.evaluation.measures import COSTS, Scored
from benchmarks import padding
from benchmarks.bench import Mail, new_service, only, read_mail, running, scratch
from benchmarks.bogofilter import DEFAULT_CUTOFF, Bogofilter
from benchmarks.scorecard import at_least, at_most, parser_for, print_table, row, under
from benchmarks.served import RELAY, Served
from rigs import box
from rigs.dns_server import DnsServer
from rigs.generated_mail import write_index

# The lowest (1-ROCA)% of OSBF-Lua 3, bogofilter 1.2.5 and rspamd 3.12, each scoring and then learning.
BEST_PEERS = {
    "spamassassin": (0.061, "OSBF-Lua"),
    "enron1": (0.310, "OSBF-Lua"),
    "enron2": (0.187, "OSBF-Lua"),
    "enron3": (0.269, "OSBF-Lua"),
    "ccert": (0.401, "rspamd"),
    "lingspam": (0.201, "bogofilter"),
    "pu1": (0.333, "OSBF-Lua"),
}
# Total cost ratios: our targets, and the best of Androutsopoulos et al., 2000.
LINGSPAM_TARGETS, LINGSPAM_PUBLISHED = (45, 15, 10), (5.66, 3.94, 2.86)
STREAMS = ("enron1", "enron2", "enron3")
FILTERS = (Served, Bogofilter)
JUNK, SURE = Thresholds().spam, 0.999
FLIPPED_SHARE = 0.03
DRAWS = 3
MISTAKE_ROUNDS = 5
PADDINGS = {
    "600 nonsense words": (padding.nonsense, at_least(0.9)),
    "hidden ham text": (padding.hidden_ham, at_least(0.9)),
    "a harmless alternative": (padding.harmless_alternative, at_least(0.9)),
    "visible ham text before it": (padding.ham_before, at_least(0.75)),
    "visible ham text after it": (padding.ham_after, at_least(0.75)),
}


def online(corpora):
    """`evaluate` on seven corpora: each message is scored and then learned"""
    results = {name: evaluated(corpora / name, "--no-background") for name in BEST_PEERS}
    for name, (best, peer) in BEST_PEERS.items():
        detail = f"the target is {peer}'s"
        if name != "spamassassin":  # which the background holds
            detail += f"; with the background {100 * evaluated(corpora / name).ranking_error():.3f}"
        yield row(f"(1-ROCA)%, {name}", 100 * results[name].ranking_error(), "{:.3f}", under(best), detail)
    ours, theirs = evaluated(corpora / "lists", "--no-background"), online_bogofilter(corpora / "lists")
    detail = f"bogofilter {100 * theirs.ranking_error():.3f}"
    yield row("(1-ROCA)%, lists", 100 * ours.ranking_error(), "{:.3f}", None, detail)
    each = results.values()
    mean = 100 * geometric_mean(r.ranking_error() for r in each)
    peers = f"best peers {geometric_mean(best for best, _ in BEST_PEERS.values()):.3f}"
    yield row("(1-ROCA)%, geometric mean", mean, "{:.3f}", at_most(0.073), peers)
    missed = fmean(r.missed_at_few_false_positives() for r in each)
    yield row("Spam missed at 0.1% false positives, mean", missed, "{:.1%}", at_most(0.1))
    yield row("Brier score, mean", fmean(r.brier() for r in each), "{:.4f}", at_most(0.0085))
    whole = joined(each)
    yield row(f"Ham at or above {SURE}", whole.lost(SURE), "{}", at_most(2), f"of {whole.ham:,}")
    yield row(f"Spam at or above {SURE}", whole.caught(SURE) / whole.spam, "{:.1%}", at_least(0.6))


def folds(corpora):
    """Ling-Spam's ten published folds"""
    results = evaluated(corpora / "lingspam", "--folds", "folders")
    for cost, target, published in zip(COSTS, LINGSPAM_TARGETS, LINGSPAM_PUBLISHED, strict=True):
        ratio = results.total_cost_ratio(cost)
        measure = f"Ling-Spam, total cost ratio at λ = {cost}"
        yield row(measure, ratio, "{:.1f}", at_least(target), f"published {published}")


def served(corpora):
    """`train` on the first half of each Enron stream, and the rest through the socket"""
    for labels, share, limit in (("clean", 0, 1 / 2), ("3% flipped", FLIPPED_SHARE, 1 / 3)):
        splits = [(flipped(older, share), newer) for older, newer in streams(corpora)]
        ours, theirs = (100 * sum(r.ranking_error() for r in tried(kind, splits)) for kind in FILTERS)
        measure = f"Enron through the socket, {labels} labels: ranking error over bogofilter's"
        yield row(measure, ours / theirs, "{:.2f}", at_most(limit), f"summed, {ours:.3f}% and {theirs:.3f}%")


def postfix(corpora):
    """`train` on every other message of enron1, and the rest through Postfix"""
    mail = read_mail(corpora / "enron1/index")
    with trained(Served, mail[::2]) as ours:
        for route, client in (("relayed", RELAY), ("all from one client", ())):
            results = scored(mail[1::2], ours.probabilities_behind_postfix(mail[1::2], *client))
            measure = f"enron1 through Postfix, {route}: on the wrong side of 0.5"
            detail = f"{results.lost(0.5)} of {results.ham:,} ham lost"
            yield row(measure, results.wrong_share(), "{:.2%}", under(0.015), detail)


def padded(corpora):
    """how often padded spam is caught, over how often it is without the padding"""
    mail = read_mail(corpora / "lingspam/index")
    for name, splits in (("Enron", streams(corpora)), ("Ling-Spam", [(mail[::2], mail[1::2])])):
        paddings = [padding.unpadded, *(pad for pad, _ in PADDINGS.values())]
        ours, theirs = sum(caught_with(paddings, *split) for split in splits)
        for place, (how, (_, target)) in enumerate(PADDINGS.items(), 1):
            measure = f"{name}: spam with {how}, caught at {JUNK} as often as without"
            detail = f"bogofilter {theirs[place] / theirs[0]:.1%}"
            yield row(measure, ours[place] / ours[0], "{:.1%}", target, detail)


def lopsided(corpora):
    """classes of 50 to 1 both ways, and 50 of each, drawn from the Enron streams together"""
    older, newer = (
        [each for part in parts for each in part] for parts in zip(*streams(corpora, 0.6), strict=True)
    )
    for sizes in ({"ham": 2500, "spam": 50}, {"ham": 50, "spam": 2500}, {"ham": 50, "spam": 50}):
        draws = [
            [each for label, size in sizes.items() for each in chance.sample(only(label, older), size)]
            for chance in map(random.Random, range(DRAWS))
        ]
        splits = [(draw, newer[number::DRAWS]) for number, draw in enumerate(draws)]
        situation = "Trained on {ham:,} ham and {spam:,} spam".format(**sizes)
        yield compared(situation, *(tried(kind, splits) for kind in FILTERS))


def sorted_folders(corpora):
    """the labels are the verdicts of a bogofilter that learned the first tenth of each Enron stream"""
    for cutoff in (0.5, DEFAULT_CUTOFF):
        splits, wrong = [], []
        for older, newer in streams(corpora):
            first, rest = split_at(older, 0.2)
            with trained(Bogofilter, first) as earlier:
                labels = ["spam" if p > cutoff else "ham" for p in earlier.probabilities(rest)]
            wrong += [label != each.label for label, each in zip(labels, rest, strict=True)]
            splits.append(([Mail(label, each.path) for label, each in zip(labels, rest, strict=True)], newer))
        situation = f"Sorted by bogofilter at {cutoff}, {fmean(wrong):.1%} wrongly"
        yield compared(situation, *(tried(kind, splits) for kind in FILTERS))


def mistakes(corpora):
    """after the first quarter of each Enron stream, only mistakes are learned"""
    splits = streams(corpora, 0.25)
    yield compared("Trained once", *(tried(kind, splits) for kind in FILTERS))
    results = ([corrected(kind, *split) for split in splits] for kind in FILTERS)
    yield compared("Then on mistakes only", *results)


def streams(corpora, older_share=0.5):
    return [split_at(read_mail(corpora / name / "index"), older_share) for name in STREAMS]


def split_at(mail, share):
    cut = int(len(mail) * share)
    return mail[:cut], mail[cut:]


def flipped(mail, share):
    chosen = set(random.Random(0).sample(mail, round(len(mail) * share)))
    other = {"ham": "spam", "spam": "ham"}
    return [Mail(other[each.label], each.path) if each in chosen else each for each in mail]


def evaluated(corpus, *options):
    with scratch() as folder:
        new_service(folder).command("evaluate", "--index", corpus / "index", "--scores", "scores", *options)
        labels, *numbers = np.loadtxt(folder / "scores", str, unpack=True)
    return Scored(labels == "spam", *np.array(numbers, float))


@contextmanager
def trained(kind, mail):
    with scratch() as folder:
        learner = kind(folder)
        learner.train(mail)
        yield learner


def tried(kind, splits):
    """The results of a new filter on each (mail to learn, mail to judge)."""
    results = []
    for older, newer in splits:
        with trained(kind, older) as learner:
            results.append(scored(newer, learner.probabilities(newer)))
    return results


def online_bogofilter(corpus):
    mail, probabilities = read_mail(corpus / "index"), [0.5]
    with trained(Bogofilter, mail[:1]) as learner:
        for each in mail[1:]:
            probabilities += learner.probabilities([each])
            learner.train([each])
    return scored(mail, probabilities)


def corrected(kind, older, newer):
    results = []
    step = -(-len(newer) // MISTAKE_ROUNDS)
    with trained(kind, older) as learner:
        for some in (newer[start : start + step] for start in range(0, len(newer), step)):
            results.append(latest := scored(some, learner.probabilities(some)))
            if wrong := [some[n] for n in np.flatnonzero((latest.probability >= JUNK) != latest.is_spam)]:
                learner.correct(wrong)
    return joined(results)


def caught_with(paddings, older, newer):
    """The count of spam caught, by filter and by padding."""
    words, chance = padding.harmless_words(only("ham", newer)), random.Random(0)
    spam = only("spam", newer)
    forms = (("spam", padding.padded(each.raw, pad, words, chance)) for pad in paddings for each in spam)
    with scratch() as folder:
        mail = read_mail(write_index(folder, forms))
        probabilities = np.array([tried(kind, [(older, mail)])[0].probability for kind in FILTERS])
    return (probabilities >= JUNK).reshape(len(FILTERS), len(paddings), -1).sum(axis=2)


def scored(mail, probabilities):
    """Ranked by the probability, which is all that a header gives."""
    return Scored(np.array([each.label == "spam" for each in mail]), *np.array([probabilities] * 2))


def joined(results):
    columns = ((r.is_spam, r.probability, r.log_odds) for r in results)
    return Scored(*map(np.concatenate, zip(*columns, strict=True)))


def compared(situation, ours, theirs):
    def at_thresholds(results):
        whole = joined(results)
        lost, caught = whole.lost(JUNK) / whole.ham, whole.caught(JUNK) / whole.spam
        return f"{caught:.1%} caught and {lost:.2%} lost at {JUNK}, {whole.lost(SURE)} lost at {SURE}"

    errors = [100 * fmean(r.ranking_error() for r in results) for results in (ours, theirs)]
    detail = f"{at_thresholds(ours)}; bogofilter {errors[1]:.3f}, {at_thresholds(theirs)}"
    return row(f"{situation}: (1-ROCA)%", errors[0], "{:.3f}", None, detail)


SECTIONS = {
    run.__name__.partition("_")[0]: run
    for run in (online, folds, served, postfix, padded, lopsided, sorted_folders, mistakes)
}


def main():
    parser = parser_for(__doc__, SECTIONS)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    arguments = parser.parse_args()
    box.enter()
    with running(DnsServer(53)) as dns:
        dns.servfail()
        print_table(SECTIONS, arguments.only, arguments.corpora.absolute())


if __name__ == "__main__":
    main()
