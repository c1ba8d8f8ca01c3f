"""The console, in Chromium and over plain HTTP."""

import re
from http.client import HTTPConnection
from pathlib import Path

import pytest

from rigs.browser import browser_page
from rigs.console import WebConsole
from rigs.generated_mail import simple
from rigs.nginx import Nginx
from rigs.postgresql import Postgresql
from rigs.waiting import wait_until

MANUAL = Path(__file__).parents[2] / "docs" / "console.md"
PAGES = ("/", "/messages", "/review", "/senders", "/lessons", "/thresholds", "/try")
HOSTILE = '<img src=x onerror=alert(1)> <a href="https://evil.example/">invoice</a>'
HOLD = [{"action": "hold", "senders": ["paper.example"]}]


def ask(console, path, method="GET", body=None, **headers):
    connection = HTTPConnection("127.0.0.1", console.port)
    connection.request(method, path, body, {"Content-Type": "application/x-www-form-urlencoded", **headers})
    response = connection.getresponse()
    return response.status, response.read().decode(), response.headers


def cookie_of(console):
    return ask(console, console.address[console.address.index("/?") :])[2]["Set-Cookie"].partition(";")[0]


def test_a_help_desk_finds_releases_allows_and_undoes(make_trained_service, make_postfix, launch, find):
    service = make_trained_service(rules=HOLD).start()
    postfix = make_postfix(smtpd_milters=service.address)
    postfix.send(simple(subject=HOSTILE, author="billing@paper.example"), "billing@paper.example")
    find(service, "invoice")
    console = launch(WebConsole, service)
    with browser_page() as page:
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(console.address)
        assert "token" not in page.url
        page.get_by_role("link", name="Messages", exact=True).click()
        page.get_by_role("searchbox").fill("invoice")
        page.keyboard.press("Enter")
        page.wait_for_url("**q=invoice**")
        page.get_by_role("link", name="invoice").click()
        assert page.locator("h1").inner_text() == HOSTILE
        assert page.locator("main img, a[href*=evil]").count() == 0
        page.get_by_role("button", name="Release").click()
        page.get_by_text("1 taught").wait_for()
        service.command("release", env=postfix.environment)
        assert len(postfix.delivered(1)) == 1
        page.get_by_role("button", name="Allow sender").click()
        page.get_by_text("is allowed for everyone").wait_for()
        assert service.command("allow").stdout.startswith("billing@paper.example")
        page.get_by_role("link", name="Lessons").click()
        page.get_by_role("link", name="Undo…").first.click()
        assert "1 ham and 0 spam" in page.locator(".why").inner_text()
        assert service.status()["ham"] == 1101
        page.get_by_role("button", name="Undo").click()
        page.get_by_text("1 lesson undone").wait_for()
        page.get_by_role("link", name="Undo…").click()
        page.get_by_role("button", name="Undo").click()
        page.get_by_text("Nothing is undone yet").wait_for()
        assert service.status()["ham"] == 1100
        page.get_by_role("link", name="Try a message").click()
        page.get_by_role("textbox", name="Paste").fill(simple("See https://a.shop.example/x").decode())
        page.get_by_role("button", name="Score").click()
        assert "shop.example" in page.locator("dl").inner_text()
        assert complaints == []


def test_the_queue_is_worked_by_keyboard_and_every_page_fits_a_phone(make_service, launch, find):
    service = make_service(thresholds={"unsure": 0}).start()
    for number in range(3):
        service.judge(simple(f"Hello {number}.", subject="x" * 200, author=f"a@d{number}.example"))
    find(service, "xxx", 3)
    console = launch(WebConsole, service)
    with browser_page(viewport={"width": 360, "height": 700}) as page:
        page.goto(console.address)
        page.goto(f"{console.base}/review")
        second = page.locator(".queue a").nth(1).get_attribute("href")
        with page.expect_navigation():
            page.keyboard.press("j")
            page.keyboard.press("s")
        assert page.locator(".queue li").count() == 2
        assert find(service, second.rpartition("/")[2])[0]["label"] == "spam"
        for path in (*PAGES, second):
            assert page.goto(console.base + path).ok
            assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, path


def test_without_the_token_or_from_elsewhere_nothing_is_shown_or_changed(make_service, launch):
    service = make_service()
    console = launch(WebConsole, service)
    cookie, form = cookie_of(console), "sender=a.example&list=block"
    for path in (*PAGES, "/?token=wrong", "/?token=", "/?token=%C3%A9", "/static/console.css"):
        assert ask(console, path)[0] == 403
    for headers in (
        {"Host": "evil.example"},
        {"Host": "["},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert ask(console, "/", Cookie=cookie, **headers)[0] in (400, 403)
        assert ask(console, "/senders", "POST", form, Cookie=cookie, **headers)[0] in (400, 403)
    assert ask(console, "/senders", "POST", form, Cookie=cookie)[0] == 403
    assert ask(console, "/senders", "POST", form, Origin=console.base)[0] == 403
    assert ask(console, f"/senders?{form}", Cookie=cookie)[0] == 200
    assert not service.command("block").stdout
    assert ask(console, "/senders", "POST", form, Cookie=cookie, Origin=console.base)[0] == 303
    assert service.command("block").stdout.startswith("a.example")
    assert "default-src 'none'" in ask(console, "/")[2]["Content-Security-Policy"]
    large = ask(console, "/try", "POST", "text=" + "a" * (11 << 20), Cookie=cookie, Origin=console.base)
    assert (large[0], "at most 10 MiB" in large[1]) == (413, True)
    assert "use loopback" in service.command("web", "--listen", "192.0.2.1:80", check=False).stderr


def test_it_works_behind_the_manuals_nginx(make_service, launch):
    service = make_service()
    console = launch(WebConsole, service, "--host", "spam.example.org")
    [server] = re.findall(r"(?s)```nginx(.*?)```", MANUAL.read_text())
    nginx = launch(Nginx, server.replace(":9896", f":{console.port}"))
    assert console.address.startswith("https://spam.example.org/?token=")
    with browser_page(ignore_https_errors=True) as page:
        page.goto(console.address)
        assert page.url == "https://spam.example.org/"
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        page.get_by_role("link", name="Senders").click()
        page.locator("form[method=post] input[name=sender]").first.fill("a.example")
        page.get_by_role("button", name="Block", exact=True).click()
        page.get_by_text("is blocked for everyone").wait_for()
        page.get_by_role("link", name="Try a message").click()
        large = simple("See https://a.shop.example/x\n" + "more words\n" * 200_000)
        page.locator("[type=file]").set_input_files(
            {"name": "a.eml", "mimeType": "text/plain", "buffer": large}
        )
        page.get_by_role("button", name="Score").click()
        assert "shop.example" in page.locator("dl").inner_text()
    assert service.command("block").stdout.startswith("a.example")
    assert "token" not in nginx.log


@pytest.mark.parametrize("shared", [False, True], ids=["sqlite", "postgresql"])
def test_an_empty_site_no_match_and_a_dead_database_get_helpful_pages(make_service, launch, shared):
    database = launch(Postgresql) if shared else None
    service = make_service(**({"store": database.url} if shared else {}))
    console = launch(WebConsole, service)
    cookie = cookie_of(console)
    assert [ask(console, path, Cookie=cookie)[0] for path in PAGES] == [200] * len(PAGES)
    assert "No mail has been judged" in ask(console, "/", Cookie=cookie)[1]
    service.start().judge(simple())
    wait_until(lambda: "1 judged" in ask(console, "/thresholds", Cookie=cookie)[1])
    assert [ask(console, path, Cookie=cookie)[0] for path in PAGES] == [200] * len(PAGES)
    assert "No message matches" in ask(console, "/messages?q=%00zz&verdict=%00&to=%27", Cookie=cookie)[1]
    assert ask(console, "/messages/000000000000", Cookie=cookie)[0] == 404
    if shared:
        service.stop()
        database.stop()
        status, text, _ = ask(console, "/", Cookie=cookie)
        assert (status, "Mail is judged meanwhile" in text) == (503, True)
