import random
import time

import numpy as np
from msgspec.structs import replace

from bayesmilter.features.evidence import Evidence
from bayesmilter.mail.site import Site
from bayesmilter.store import retention
from bayesmilter.store.corrections import count_corrections
from bayesmilter.store.counters import counter
from bayesmilter.store.history import LessonFilter, forget, list_lessons, undo
from bayesmilter.store.retention import expire
from bayesmilter.store.samples import all_samples, count_samples
from bayesmilter.store.teaching import Lesson, Tally, teach
from bayesmilter.store.votes import LessonKind
from bayesmilter.units import DAY

SITE = Site()
DNS_RESULTS = {"sender_domain": 1, "client_name": 1}

START = time.time()


def evidence(*features, results=None):
    return Evidence(np.array(features, np.uint32), results or {}).to_bytes()


def lesson(number, spam=False, teacher="ann", kind=LessonKind.BULK, copy=0, **more):
    return Lesson(number.to_bytes(16), evidence(number, copy), spam, teacher, kind, **more)


def contents(database):
    with database.reading():
        return [row[:3] for row in all_samples(database)]


def test_counts_and_that_a_second_run_changes_nothing(database):
    assert teach(database, SITE, [lesson(1), lesson(2), lesson(1)], "") == Tally(2, 1, batch=1)
    revision = counter(database, "revision")
    assert teach(database, SITE, [lesson(1), lesson(2)], "") == Tally(duplicate=2)
    assert counter(database, "revision") == revision
    assert teach(database, SITE, [lesson(1, True, "bob", LessonKind.CORRECTION)], "") == Tally(
        relabelled=1, batch=2
    )
    assert teach(database, SITE, [lesson(1)], "") == Tally(overruled=1)
    assert count_samples(database) == (1, 1)


def test_undoing_leaves_what_the_other_lessons_alone_give_in_any_order(database):
    chance = random.Random(5)
    for _ in range(20):
        lessons = [
            lesson(
                chance.randrange(5),
                spam=chance.random() < 0.5,
                teacher=chance.choice("abc"),
                kind=chance.choice([LessonKind.BULK, LessonKind.CORRECTION]),
                copy=chance.randrange(3),
                live=chance.random() < 0.2,
                taught=1000.0 + number,
            )
            for number in range(30)
        ]
        for each in lessons:
            teach(database, SITE, [each], "")
        undo(database, LessonFilter(teacher="b"))
        undo(database, LessonFilter(since=1020.0))
        after_undo = contents(database)
        assert count_samples(database) == tuple(sum(row[1] == spam for row in after_undo) for spam in (0, 1))
        undo(database, LessonFilter())
        for teacher in "ca":
            teach(database, SITE, [each for each in lessons[:20] if each.teacher == teacher], "")
        assert contents(database) == after_undo
        forget(database, [each.identity for each in lessons])
        assert [database.value(f"SELECT count(*) FROM {t}") for t in ("lessons", "evidence", "batches")] == [
            0
        ] * 3


def test_of_two_copies_the_same_one_is_kept_whichever_came_first(database):
    results = []
    for copies in ((1, 2), (2, 1)):
        for copy in copies:
            teach(database, SITE, [lesson(1, copy=copy)], "")
        results.append(contents(database))
        undo(database, LessonFilter())
    assert results[0] == results[1]


def test_evidence_from_delivery_is_used_until_its_lesson_is_undone(database):
    teach(database, SITE, [lesson(1, True)], "")
    before = contents(database)
    live = replace(
        lesson(1, True, "bob", LessonKind.CORRECTION), evidence=evidence(7, results=DNS_RESULTS), live=True
    )
    batch = teach(database, SITE, [live], "").batch
    assert contents(database) == [(live.evidence, 1, LessonKind.CORRECTION)]
    assert undo(database, LessonFilter(batch=batch)) == 1
    assert contents(database) == before


def test_a_later_extractor_refreshes_a_sample_and_keeps_its_dns(database):
    old = bytes([1, 0, 0, 0, 1, 0, 1, 0, 7, 0, 0, 0])  # version 1
    teach(database, SITE, [replace(lesson(1, teacher="bob"), evidence=old, live=True)], "")
    assert teach(database, SITE, [lesson(1)], "").refreshed == 1
    assert contents(database) == [(evidence(1, 0, results=DNS_RESULTS), 0, LessonKind.BULK)]


def test_new_site_settings_refresh_a_sample(database):
    teach(database, SITE, [lesson(1)], "")
    behind_relay = Site(trusted_relays=("192.0.2.1",))
    assert teach(database, behind_relay, [lesson(1, copy=9)], "") == Tally(duplicate=1, refreshed=1)
    assert contents(database)[0][0] == evidence(1, 9)


def test_a_teachers_name_is_kept_as_harmless_text(database):
    teach(database, SITE, [lesson(1, teacher="a'\0\x1b\udcff%?")], "x\ny")
    [summary] = list_lessons(database, LessonFilter())
    assert (summary.teacher, summary.note, summary.ham) == (r"a'\x00\x1b\udcff%?", r"x\ny", 1)


def numbers(database):
    return {int.from_bytes(identity) for (identity,) in database.rows("SELECT identity FROM samples")}


def test_the_size_limit_takes_the_oldest_of_the_larger_class_but_no_correction(database):
    ham = [
        lesson(n, kind=LessonKind.CORRECTION if n == 1 else LessonKind.BULK, dated=100.0 + n)
        for n in range(1, 21)
    ]
    guess = lesson(21, kind=LessonKind.SELF_TRAINING, dated=500.0)
    teach(database, SITE, [*ham, guess, *(lesson(n, True, dated=1.0) for n in (31, 32, 33))], "")
    assert expire(database, 10, None) == 14
    assert numbers(database) == {1, *range(15, 21), 31, 32, 33}


def test_the_age_limit_keeps_enough_of_each_class(database, monkeypatch):
    monkeypatch.setattr("bayesmilter.store.retention.KEPT_AT_ANY_AGE", 3)
    ham = [
        lesson(n, kind=LessonKind.CORRECTION if n == 1 else LessonKind.BULK, dated=float(n))
        for n in range(1, 11)
    ]
    teach(database, SITE, [*ham, *(lesson(n, True, dated=n / 100) for n in range(31, 36))], "")
    expire(database, 100, oldest_date=7)
    assert numbers(database) == {1, 7, 8, 9, 10, 33, 34, 35}


def test_a_lesson_from_a_fast_clock_can_be_reversed(database, monkeypatch):
    with monkeypatch.context() as fast:
        fast.setattr(time, "time", lambda: START + 30 * DAY)
        teach(database, SITE, [lesson(1, True, kind=LessonKind.CORRECTION)], "")
    assert count_corrections(database, "ann", time.time() - DAY) == 0
    assert teach(database, SITE, [lesson(1, False, kind=LessonKind.CORRECTION)], "").relabelled == 1


def test_a_fast_clock_does_not_age_the_samples(database, monkeypatch):
    first = retention.oldest_date(database, 365)
    monkeypatch.setattr(time, "time", lambda: START + 3000 * DAY)
    assert retention.oldest_date(database, 365) <= first + 2 * DAY
