"""The journal, and the commands that read it."""

import json
import math
import os
import time
import tracemalloc

import pytest
from msgspec.structs import replace

from bayesmilter.config.loading import load_config
from bayesmilter.config.settings import Config, Journal
from bayesmilter.quarantine.review_queue import head_of_queue, most_useful_first
from bayesmilter.service.front.journal_writer import MAX_QUEUED
from bayesmilter.store import journal as store
from bayesmilter.store import search
from bayesmilter.store.review_queue import QueuedMessage
from bayesmilter.store.training_set import open_training_set
from bayesmilter.units import DAY
from rigs.generated_mail import GTUBE, ham, simple, spam
from rigs.milter_client import Wire

BLANK = store.JournalEntry(
    b"", 0.0, *[""] * 7, b"", b"", b"", 0.5, "unsure", "accept", "score", "", b"", False, False
)


def test_find_explains_and_a_rejected_message_can_be_taught(make_trained_service, find, settled):
    service = make_trained_service(thresholds={"reject": 0.9}).start()
    raw = spam(900, stored=False)
    reply = service.judge(raw, "Bounces@Lists.example.net", queue_id="7QUEUE7").reply
    [entry] = find(service, reply.split()[-1])
    assert (entry["verdict"], entry["action"], entry["client"]) == ("spam", "reject", "203.0.113.7")
    log_odds = entry["prior"] + sum(entry["nodes"].values()) + entry["stage2"]
    assert 1 / (1 + math.exp(-log_odds)) == pytest.approx(entry["probability"])
    author = entry["from"].partition("<")[2].rstrip(">")
    for text in ("7QUEUE7", f"<{entry['message_id']}>", "bounces@lists.example.net", author.upper(),
                 "@lists.example.net"):  # fmt: skip
        assert find(service, text) == [entry]
    for text in ("7QUEUE", "%", "' OR 1 = 1 --", "lists.example.com", "\udcff"):
        assert "no message matches" in service.command("find", text, check=False).stderr
    assert "give some TEXT" in service.command("find", "", check=False).stderr

    service.command("review", "--ham", entry["reference"])
    settled(service, ham=1101)
    assert "1 duplicate" in service.command("train", "--ham", "-", stdin=spam(900).decode()).stdout


def test_it_keeps_no_body_and_nothing_of_skipped_mail(make_service, find):
    service = make_service().start()
    service.judge(simple("x", "Message-ID: <outgoing-id@example.org>", subject="outgoing"), login="ann")
    service.judge(simple("confidential", subject="=?utf-8?q?caf=C3=A9=1B[2J=0Aforged?="))
    assert find(service, "news@example.net")[0]["subject"] == "café\x1b[2J\nforged"
    assert "café\\x1b[2J\\nforged" in service.command("find", "example.net").stdout
    service.stop()
    stored = b"".join(path.read_bytes() for path in service.state_dir.iterdir())
    assert b"forged" in stored
    assert b"confidential" not in stored
    assert b"outgoing" not in stored


def test_it_can_be_switched_off(make_service):
    service = make_service(journal={"enabled": False}).start()
    service.judge(simple())
    service.stop()
    assert "the journal is off" in service.command("find", "example.net", check=False).stderr


def test_a_locked_journal_costs_entries_and_never_mail(make_service):
    service = make_service()
    message = Wire.of(simple())
    with store.open_journal(load_config(service.config)) as journal:
        with journal.writing(), service.start().connect() as connection:
            assert all(connection.send(message).header("X-Spam-Probability") for _ in range(MAX_QUEUED + 7))
            assert service.metric("bayesmilter_journal_dropped_total") == 7
            service.wait_for_log("cannot write the journal")
        service.wait_for_log("can write the journal again")
        assert journal.value("SELECT count(*) FROM journal") == MAX_QUEUED


def test_the_report_counts_what_would_have_been_rejected_and_was_rescued(make_trained_service, find):
    service = make_trained_service(thresholds={"reject": 0.91}, policy={"dry_run": True}).start()
    service.judge(simple(GTUBE))
    for number in range(5000, 5003):
        service.judge(ham(number, stored=False))
        service.judge(spam(number, stored=False))
    first, second, _ = (
        e["reference"] for e in find(service, "news@example.net", 7)[:6] if e["verdict"] == "spam"
    )
    service.command("review", "--ham", first, "--spam", second)
    report = json.loads(service.command("report", "--json").stdout)
    expected = {"messages": 3, "rescued": 1, "confirmed": 1}
    assert report["messages"] == 6
    assert report["thresholds"]["0.91"] == report["actions"]["would-reject"] == expected
    assert "0.91 (reject) 3 50.0% 1 1" in " ".join(service.command("report").stdout.split())
    assert "no messages" in service.command("report", "--since", "2999-01-01").stdout


def test_it_keeps_to_its_size(tmp_path):
    config = Config(state_dir=tmp_path, journal=Journal(max_megabytes=20))
    now = time.time()
    with store.open_journal(config) as journal:
        for batch in range(100):
            entries = [replace(BLANK, identity=b"%d.%d" % (batch, n), judged=now + batch) for n in range(100)]
            with journal.writing():
                store.trim_to_size(journal, config)
                store.append(journal, [(entry, os.urandom(1000 + 70 * n)) for n, entry in enumerate(entries)])
                store.append_sent(journal, [(now, batch)])
        assert store.first_deliveries(journal, [b"0.0", b"70.0", b"99.99"]).keys() == {b"70.0", b"99.99"}
        assert 15 << 20 < (tmp_path / "journal.sqlite").stat().st_size < 21 << 20

        assert journal.value("SELECT count(*) FROM boundary") == journal.value("SELECT count(*) FROM journal")


def test_only_ham_that_somebody_else_had_days_ago_shows_that_a_sender_is_kept(config):
    def is_kept_after(count=1, **changes):
        old = replace(BLANK, author="news@shop.example", verdict="ham", judged=time.time() - 5 * DAY)
        with store.open_journal(config) as journal, journal.writing():
            store.append(journal, [(replace(old, **changes), b"") for _ in range(count)])
            return store.others_have_had(journal, "news@shop.example", {"ann@example.org"})

    assert not is_kept_after(2 * store.RECIPIENT_LISTS_READ, recipients="Ann+shop@example.org")
    assert not is_kept_after(recipients="bob@example.org", judged=time.time())
    assert not is_kept_after(recipients="bob@example.org", verdict="spam")
    assert not is_kept_after(recipients="bob@example.org", author="more-news@shop.example")
    assert is_kept_after(recipients="ann@example.org\nbob@example.org")


def test_a_search_gives_each_match_once_and_the_newest_first(config, monkeypatch):
    monkeypatch.setattr(search, "RECENT_ENTRIES", 250)
    entries = [replace(BLANK, subject=b"odd" if number % 2 else b"even") for number in range(3000)]
    with store.open_journal(config) as journal:
        with journal.writing():
            store.append(journal, [(entry, b"") for entry in entries])
        search.index_entries(journal)
        for limit in (1, 130, 2000):
            found = search.search(journal, search.Search("even"), limit)
            assert [each.id for each in found] == [each.id for each in entries[-2::-2]][:limit]


@pytest.fixture
def aged(config, monkeypatch):
    """aged(days) sets the clock that far past the start, trims, and gives the number of entries left."""
    start = time.time()

    def aged(days, *, passed=10, write=False):
        monkeypatch.setattr(time, "time", lambda: start + days * DAY)
        with store.open_journal(config) as journal, journal.writing():
            if write:
                store.append(journal, [(replace(BLANK, judged=time.time()), b"")])
                store.append_sent(journal, [(time.time(), 1)])
            store.trim_to_age(journal, config, passed)
            [left] = {
                journal.value(f"SELECT count(*) FROM {name}")
                for name in ("journal", "journal_evidence", "boundary")
            }
            return left, journal.value("SELECT count(*) FROM sent_mail")

    return aged


def test_a_clock_that_is_wrong_for_a_moment_neither_wipes_the_journal_nor_blocks_expiry(aged):
    assert aged(0, write=True) == (1, 1)
    assert aged(3000, write=True) == (2, 2)
    assert aged(-9000) == (2, 2)
    assert aged(1, passed=DAY, write=True) == (3, 3)
    assert aged(14.5, passed=13 * DAY) == (2, 3)
    assert aged(15.5, passed=DAY) == (0, 3)
    assert aged(62, passed=46 * DAY) == (0, 0)


def test_expiry_catches_up_after_a_long_stop(aged):
    aged(0, write=True)
    assert [aged(30, passed=3 * 3600)[0] for _ in range(2)] == [1, 0]


def test_review_of_a_long_queue_takes_little_memory(config):
    with store.open_journal(config) as journal, open_training_set(config) as training:
        entries = [
            replace(BLANK, identity=b"%d" % n, subject=bytes(400), probability=0.8) for n in range(40_000)
        ]
        entries[30_000].probability = 0.5
        with journal.writing():
            store.append(journal, [(entry, b"") for entry in entries])
        tracemalloc.start()
        head, length = head_of_queue(journal, training, 3)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (head[0].entry.identity, len(head), length) == (b"30000", 3, 40_000)
    assert peak < 20 << 20


def test_the_queue_leads_with_held_mail_and_then_the_most_telling():
    def queued(name, domain, probability, hold=""):
        return QueuedMessage(
            probability, "unsure", hold, replace(BLANK, reference=name, author=f"a@{domain}")
        )

    queue = [
        queued("nearly sure", "a.example", 0.85),
        queued("more of the same", "b.example", 0.61),
        queued("doubtful", "c.example", 0.5),
        queued("one of two", "b.example", 0.6),
        queued("held", "d.example", 0.89, "held"),
    ]
    order = [each.entry.reference for each in most_useful_first(queue)]
    assert order == ["held", "one of two", "doubtful", "nearly sure", "more of the same"]
