"""`find`, as an administrator who is asked "where is my mail?" uses it."""

import pytest

from bayesmilter.config.loading import load_config
from bayesmilter.store import search
from bayesmilter.store.journal import open_journal
from rigs.generated_mail import GTUBE, simple
from rigs.postgresql import Postgresql
from rigs.waiting import wait_until


@pytest.mark.parametrize("shared", [False, True], ids=["sqlite", "postgresql"])
def test_it_finds_mail_by_what_people_remember(make_service, launch, shared, monkeypatch):
    service = make_service(**({"store": launch(Postgresql).url} if shared else {})).start()
    invoice = simple(
        subject="=?utf-8?q?Rechnung_f=C3=BCr_M=C3=A4rz_100%?=", author="Paper Works <a@paper.example>"
    )
    service.judge(invoice, "a@paper.example", ["ann@example.org"])
    with service.connect("192.0.2.10") as connection:
        connection.send(simple(GTUBE, subject="Offer \x1b[2J"), "b@shop.example", ["joann@example.org"])

    def found(*words):
        lines = service.command("find", *words, check=False).stdout.splitlines()
        return ["invoice" if "Paper Works" in line else "offer" for line in lines]

    def check():
        for words in (
            ["MÄRZ"],
            ["works", "rechnung"],
            ["100%"],
            ["--to", "ann@example.org"],
            ["paper.example"],
        ):
            assert found(*words) == ["invoice"], words
        for words in (["192.0.2.10"], ["joann"], ["--verdict", "spam"]):
            assert found(*words) == ["offer"], words
        assert found("--since", "1h", "--to", "example.org") == ["offer", "invoice"]
        assert found("192.0.2.1") == found("r_chnung") == found("offer", "--since", "2999-01-01") == []

    with open_journal(load_config(service.config)) as journal:
        wait_until(lambda: journal.value("SELECT count(*) FROM journal_search") == 2)
        check()
        monkeypatch.setattr(search, "RECENT_ENTRIES", 0)  # so that the first is among the older ones
        both = search.search(journal, search.Search("example"), 5)
        assert [entry.sender for entry in both] == ["b@shop.example", "a@paper.example"]
        service.stop()
        journal.execute("DELETE FROM journal_search")  # as after an upgrade
        check()
    shown = service.command("find", "--details", "offer").stdout
    assert ("It is a test message." in shown, "\x1b" in shown) == (True, False)


def test_mail_that_one_host_relays_to_another_is_journalled_once(make_service, make_postfix, launch, find):
    store = launch(Postgresql).url
    backup, main = (make_service(store=store).start() for _ in range(2))
    inner = make_postfix(smtpd_milters=main.address)
    outer = make_postfix(smtpd_milters=backup.address, virtual_transport=f"smtp:[127.0.0.1]:{inner.port}")
    queue_id = outer.send(simple(subject="Relayed")).queue_id
    inner.delivered(1)
    main.wait_for_log("client=203.0.113.7 ")
    find(backup, queue_id)
    main.stop()
    assert [entry["queue_id"] for entry in find(backup, "relayed")] == [queue_id]
