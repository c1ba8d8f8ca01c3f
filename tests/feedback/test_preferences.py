"""One move is enough, and changes nobody else's mail. The allow and block lists."""

import json

import pytest

from bayesmilter.model.file import load_serving
from bayesmilter.model.preferences import Preferences, preferences_path
from bayesmilter.service.maintenance.preference_file import update_preference_file
from bayesmilter.store.backup import back_up, open_backup, restore
from bayesmilter.store.history import LessonFilter, undo
from bayesmilter.store.preferences import PreferenceRow, add_preferences
from bayesmilter.store.teaching import Lesson, teach
from bayesmilter.store.votes import ADMINISTRATOR, LessonKind
from bayesmilter.training.publishing import publish_model
from rigs.console import WebConsole
from rigs.feedback import campaign, move, run_hook
from rigs.generated_mail import GTUBE, ham, simple, spam
from rigs.postgresql import Postgresql
from rigs.reading import evidence_of, message_of
from rigs.signing import publish_text
from rigs.waiting import wait_until

ANN, BOB = "ann@example.org", "bob@example.org"
NEWS = "editor@dept1.example.net"  # the trained site has ham from it
TEXT = "The agenda for the seminar on Tuesday is attached, with the minutes and the draft budget."
FORGER = "198.51.100.9"


def issue(number, *headers, author=NEWS, text=TEXT, subject="A note"):
    return simple(
        f"{text} {number}", f"Message-ID: <{number}@news.example>", *headers, author=author, subject=subject
    )


@pytest.fixture(autouse=True)
def senders(dns):
    for domain in ("dept1.example.net", "shop.example", "lists.example", "glazing-outlet.example"):
        publish_text(dns, domain, "v=spf1 ip4:203.0.113.7 -all")


def verdict(service, raw, *recipients, sender=NEWS, ip="203.0.113.7"):
    with service.connect(ip) as connection:
        return connection.send(raw, sender, recipients).header("X-Spam-Verdict")


def becomes(expected, *arguments, **options):
    wait_until(lambda: verdict(*arguments, **options) == expected, f"the verdict {expected}", timeout=10)


def test_one_move_is_enough_and_is_that_users_alone(
    make_trained_service, make_postfix, make_dovecot, launch, settled
):
    service = make_trained_service(feedback={"mail_accounts": ["nobody"]}, thresholds={"reject": 0.9}).start()
    dovecot = make_dovecot("2.3")
    aliases = f"inline:{{sales@example.org={ANN}}}"
    postfix = make_postfix(
        smtpd_milters=service.address, virtual_transport=dovecot.transport, virtual_alias_maps=aliases
    )
    before = service.status()

    def deliver(number, recipient, user, folder, count):
        assert postfix.send(issue(number), NEWS, [recipient]).code == 250
        wait_until(lambda: dovecot.count(folder, user) == count, f"{count} in {folder} of {user}")

    deliver(1, "sales@example.org", ANN, "INBOX", 1)
    move(dovecot, "INBOX", "Junk", ANN)
    becomes("spam", service, issue(0), "sales@example.org")
    deliver(2, ANN, ANN, "Junk", 2)
    deliver(3, BOB, BOB, "INBOX", 1)
    assert (verdict(service, issue(0), "Ann+news@example.org"), verdict(service, issue(0), ANN, BOB)) == (
        "spam",
        "ham",
    )
    assert (service.status()["model"], service.status()["spam"]) == (before["model"], before["spam"])
    assert (
        "has moved this sender's mail to Junk"
        in service.command("find", "--details", "2@news.example").stdout
    )

    assert json.loads(service.command("find", "--json", "1@news.example").stdout)["moved"] == "to Junk"
    assert json.loads(service.command("report", "--json").stdout)["verdicts"]["ham"]["confirmed"] == 1
    assert "moved to Junk" in launch(WebConsole, service).log_in().fetch("messages?q=1@news.example")

    assert ANN in service.command("lessons").stdout
    assert "1 lesson undone" in service.command("undo", "--user", ANN).stdout
    becomes("ham", service, issue(0), ANN)

    move(dovecot, "Junk", "Newsletters", ANN)
    becomes("ham", service, issue(0, text=GTUBE), ANN)
    with service.connect(FORGER) as connection:
        assert connection.send(issue(0, text=GTUBE), NEWS, [ANN]).header("X-Spam-Verdict") != "ham"
    move(dovecot, "Newsletters", "Junk", ANN)
    becomes("spam", service, issue(0), ANN)
    assert settled(service, ham=before["ham"], spam=before["spam"])["model"] == before["model"]
    becomes("ham", service, issue(0), BOB)


def junk(postfix, spool, service, raw, sender, count, **client):
    postfix.deliver(raw, sender, [ANN], **client)
    run_hook(spool, "spam", postfix.delivered()[-1].read_bytes(), ANN)
    service.wait_for_log("feedback outcome=spam", count)


def test_junking_a_forgery_or_a_list_post_blocks_nobody_else(service, postfix, spool):
    headers = ("List-Id: <talk.lists.example>", "List-Post: <mailto:talk@lists.example>")
    junk(postfix, spool, service, issue(1, text="Pay now.", subject="Invoice"), NEWS, 1, ip=FORGER)
    junk(postfix, spool, service, issue(2, *headers, text="Me too."), "talk@lists.example", 2)
    becomes("spam", service, issue(3, *headers), ANN, sender="talk@lists.example")
    assert verdict(service, issue(4), ANN) == "ham"
    assert (
        verdict(service, issue(5, *headers, author="a@dept2.example.net"), ANN, sender="talk@lists.example")
        == "ham"
    )


def test_new_spam_from_a_verified_sender_still_teaches_the_site(service, postfix, spool, settled):
    sender = "sales@glazing-outlet.example"
    junk(postfix, spool, service, campaign(1), sender, 1)
    settled(service, spam=301)
    wait_until(lambda: verdict(service, campaign(2), BOB, sender=sender) != "ham")


def test_one_users_wrong_lessons_move_the_model_little(config, database):
    def lessons(make, numbers, is_spam, teacher, kind):
        for raw in map(make, numbers):
            yield Lesson(message_of(raw).identity, evidence_of(raw).to_bytes(), is_spam, teacher, kind)

    def doubted(teacher):
        batch = teach(
            database, config.site, lessons(ham, range(2000, 2100), True, teacher, LessonKind.CORRECTION), ""
        ).batch
        publish_model(database, config, force=True)
        model = load_serving(config.state_dir)
        undo(database, LessonFilter(batch))
        return sum(model.score(evidence_of(ham(number))).probability >= 0.3 for number in range(3000, 3300))

    for make, count in ((ham, 500), (spam, 200)):
        teach(
            database,
            config.site,
            lessons(make, range(count), make is spam, ADMINISTRATOR, LessonKind.BULK),
            "",
        )
    assert doubted(ANN) <= 3 < doubted(ADMINISTRATOR)


def test_the_lists_take_effect_on_every_host_and_outlive_the_database(make_service, launch):
    database = launch(Postgresql)
    first, second = (make_service(store=database.url).start() for _ in range(2))
    pitch = issue(1, author="a@shop.example", text=GTUBE)
    assert not first.command("allow", "Shop.Example").stderr
    assert "cannot be verified" in first.command("allow", "silent.example").stderr
    first.command("block", NEWS, "--user", ANN)
    becomes("spam", second, issue(1), ANN)
    assert verdict(second, issue(1), BOB) != "spam"
    assert [
        verdict(second, pitch, BOB, sender="a@shop.example", ip=ip) for ip in ("203.0.113.7", FORGER)
    ] == ["ham", "spam"]
    assert second.command("block").stdout.startswith(f"{NEWS}  for {ANN}")
    assert "not blocked for everyone" in second.command("block", "--remove", NEWS, check=False).stderr
    assert "write" in second.command("block", "*", check=False).stderr
    second.command("allow", "--remove", "shop.example")
    becomes("spam", second, pitch, BOB, sender="a@shop.example")
    second.stop()
    database.stop()
    assert verdict(second.start(), issue(1), ANN) == "spam"


def test_the_file_follows_changes_damage_and_a_restore(config, database, workdir):
    def wishes():
        update_preference_file(database, config.state_dir)
        table = Preferences(preferences_path(config.state_dir))
        return [(found := table.of(ANN, sender, True, sender)) and found.verdict for sender in "abc"]

    def moved(batch, teacher, sender, is_spam):
        with database.writing():
            add_preferences(database, [PreferenceRow(0, batch, teacher, batch, ANN, sender, is_spam)])

    config.state_dir.mkdir(exist_ok=True)
    moved(1, ANN, "a", True)
    moved(2, ANN, "b", False)
    assert wishes() == ["spam", "ham", None]
    back_up(database, workdir / "backup")
    moved(3, ANN, "a", False)
    moved(4, BOB, "b", True)  # an alias that both receive
    moved(5, ANN, "c", True)
    assert wishes() == ["ham", "ham", "spam"]
    undo(database, LessonFilter(2))
    assert wishes() == ["ham", "spam", "spam"]
    preferences_path(config.state_dir).write_bytes(b"damaged")
    assert wishes() == ["ham", "spam", "spam"]
    with open_backup(workdir / "backup") as source:
        restore(database, source, replace=True)
    assert wishes() == ["spam", "ham", None]


def test_a_move_past_the_daily_limit_still_counts_for_its_user(make_trained_service, postfix_for, spool):
    service = make_trained_service(feedback={"daily_limit": 1}).start()
    postfix = postfix_for(service)
    postfix.send(issue(1), NEWS, [ANN])
    run_hook(spool, "spam", spam(900), user=ANN)
    wait_until(lambda: service.metric("bayesmilter_lessons_total", outcome="spam"))
    run_hook(spool, "spam", postfix.delivered(1)[0].read_bytes(), user=ANN)
    becomes("spam", service, issue(2), ANN)
    assert service.metric("bayesmilter_lessons_total", outcome="over_limit") == 1
