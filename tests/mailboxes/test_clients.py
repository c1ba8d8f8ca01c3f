"""Mailboxes as mail clients really leave them."""

from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "fixtures/mailboxes"


@pytest.mark.parametrize(
    ("name", "ham"),
    [("thunderbird-sent-1", 5), ("mh", 3), ("maildir-windows", 1), ("apple-library", 2), ("cr-only.mbox", 3)],
)
def test_only_kept_mail_is_ham(make_service, name, ham):
    site = make_service()
    site.command("train", "--ham", CASES / name)
    assert site.status()["ham"] == ham


@pytest.mark.parametrize(("options", "counts"), [(["--ham", "--spam"], (3, 1)), (["--spam"], (0, 1))])
def test_takeouts_labels_outrank_its_name(make_service, options, counts):
    site = make_service()
    done = site.command("train", *(word for option in options for word in (option, CASES / "Takeout")))
    assert (site.status()["ham"], site.status()["spam"]) == counts
    assert "no mail: " + str(CASES / "Takeout/archive_browser.html") in done.stderr


def test_a_file_that_is_no_mail_is_refused_by_name(make_service):
    site = make_service()
    for path in (CASES / "not-mail.pdf", CASES / "Takeout/archive_browser.html"):
        done = site.command("train", "--spam", path, check=False)
        assert (done.returncode, f"{path}: this is" in done.stderr, site.status()["spam"]) == (1, True, 0)


def test_a_blank_line_on_top_is_no_end_of_the_headers(make_service):
    explained = make_service().command("score", "--explain", CASES / "leading-blank-line.eml").stdout
    assert "from:        mira@example.net" in explained
