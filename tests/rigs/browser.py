"""Headless Chromium, which can reach nothing but loopback."""

import os
import re
import shutil
import unicodedata
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from bayesmilter.mail.disguises import INVISIBLE
from rigs import box

HOSTS = "MAP *.example.org 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@contextmanager
def browser_page(**options):
    box.require()
    program = shutil.which("chromium")
    assert program, "Chromium is not installed"
    with sync_playwright() as driver:
        arguments = [*QUIET, f"--host-resolver-rules={HOSTS}"]
        browser = driver.chromium.launch(
            executable_path=program, args=arguments, chromium_sandbox=os.geteuid() != 0
        )
        yield browser.new_page(**options)
        browser.close()


def texts_in_browser(pages):
    """What can be read of each page."""
    policy = "default-src blob: data: 'unsafe-inline' 'unsafe-eval'"
    with browser_page() as page:
        page.route(
            "http://127.0.0.1/",
            lambda route: route.fulfill(
                body="<body>", content_type="text/html", headers={"Content-Security-Policy": policy}
            ),
        )
        page.goto("http://127.0.0.1/")
        page.add_script_tag(content=Path(__file__).with_name("visible_words.js").read_text())
        return page.evaluate("judge", pages)


def words_in(text):
    return Counter(re.findall(r"\w+", unicodedata.normalize("NFKC", INVISIBLE.sub("", text)).casefold()))


def disagreement(ours, theirs):
    """The share of the words that only one of the two texts has."""
    ours, theirs = words_in(ours), words_in(theirs)
    return max((ours - theirs).total(), (theirs - ours).total()) / max(theirs.total(), 1)
