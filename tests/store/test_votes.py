import pytest

from bayesmilter.store.votes import LessonKind, LessonRow, effective_label

HAM, SPAM = False, True
SELF, BULK, CORRECTION = LessonKind


def history(*lessons):
    return [
        LessonRow(number, 1, b"", teacher, kind, spam, number, 0, False, 1, 0, 0)
        for number, (teacher, kind, spam) in enumerate(lessons)
    ]


@pytest.mark.parametrize(
    ("lessons", "label", "kind"),
    [
        ([("ann", CORRECTION, SPAM), ("ann", CORRECTION, HAM)], HAM, CORRECTION),
        (
            [("ann", CORRECTION, SPAM)] * 3 + [("bob", CORRECTION, HAM), ("cy", CORRECTION, HAM)],
            HAM,
            CORRECTION,
        ),
        ([("ann", CORRECTION, SPAM), ("bob", CORRECTION, SPAM), ("cy", CORRECTION, HAM)], SPAM, CORRECTION),
        ([("ann", CORRECTION, HAM), ("bob", CORRECTION, SPAM)], HAM, CORRECTION),
        ([("ann", BULK, HAM), ("bob", BULK, HAM), ("cy", CORRECTION, SPAM)], SPAM, CORRECTION),
        ([("ann", BULK, HAM), ("(self)", SELF, SPAM)], HAM, BULK),
        ([("ann", CORRECTION, SPAM), ("ann", BULK, SPAM)], SPAM, CORRECTION),
        ([("ann", CORRECTION, SPAM), ("ann", BULK, HAM)], HAM, BULK),
    ],
    ids=["latest", "one-vote", "majority", "tie", "correction", "person", "repeated", "own-change"],
)
def test_the_label_that_stands(lessons, label, kind):
    for records in (history(*lessons), history(*lessons)[::-1]):
        standing = effective_label(records)
        assert (standing.spam, standing.kind) == (label, kind)
