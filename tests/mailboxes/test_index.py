import pytest

from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.index import read_index


@pytest.mark.parametrize(
    "text",
    [
        "spam a/1\nham a/é 2\n",
        "\ufeffspam a/1\r\nham a/é 2",
        "spam a/1\rham a/é 2\r",
        "# mail\n\n  SPAM\ta/1  \n\nHam   a/é 2\n\n",
        'spam a\\1\nham "a/é 2"\n',
    ],
)
def test_an_index_as_people_save_it(tmp_path, text):
    (tmp_path / "index").write_bytes(text.encode())
    entries = read_index(str(tmp_path / "index"))
    assert [(e.spam, e.path) for e in entries] == [(True, f"{tmp_path}/a/1"), (False, f"{tmp_path}/a/é 2")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"ham a\njunk b\n", 'line 2: expected .* found "junk b"'),
        (b"ham,a\n", "line 1: .*with a space between"),
        (b"spam\n", "line 1"),
        ("ham a\n".encode("utf-16"), "save the index as UTF-8"),
        (b"\n", "empty"),
    ],
)
def test_a_bad_index_is_refused_with_the_cause(tmp_path, content, words):
    (tmp_path / "index").write_bytes(content)
    with pytest.raises(MailboxError, match=words):
        read_index(str(tmp_path / "index"))


def test_an_entry_is_one_message_whatever_it_holds(tmp_path):
    content = b"From a@example.net Mon Mar  2 00:00:00 2026\nSubject: a\n\n" * 2
    (tmp_path / "1").write_bytes(content)
    (tmp_path / "index").write_text("ham 1\n")
    assert [entry.read() for entry in read_index(str(tmp_path / "index"))] == [content]
