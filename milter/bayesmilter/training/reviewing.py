"""Which mail in the boundary queue is the most useful to label."""

from collections import defaultdict

from bayesmilter.mail.domains import organisation_of
from bayesmilter.store.boundary import STILL_HELD, Queued


def most_useful_first(queue: list[Queued]) -> list[Queued]:
    """Held mail leads, since somebody may be waiting for it. Then the model's doubt decides.

    One label tells much about other mail from the same domain. So a domain's most doubtful message counts
    for all of its doubt, and the rest for less and less.
    """
    alike: defaultdict[tuple[bool, str], list[Queued]] = defaultdict(list)
    for queued in sorted(queue, key=_doubt, reverse=True):
        entry = queued.entry
        alike[queued.hold in STILL_HELD, organisation_of(entry.author) or entry.reference].append(queued)
    ranked = [
        ((is_held, _doubt(queued) / (1 + place) if place else sum(map(_doubt, group))), queued)
        for (is_held, _), group in alike.items()
        for place, queued in enumerate(group)
    ]
    return [queued for _, queued in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _doubt(queued: Queued) -> float:
    return queued.probability * (1 - queued.probability)
