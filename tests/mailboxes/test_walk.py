import bz2
import gzip
import io
import lzma
import tarfile
from collections import Counter

import lz4.block
import pytest
import zstandard

from bayesmilter.mailboxes.formats import MailboxError
from bayesmilter.mailboxes.labelled import Source, labelled_entries
from bayesmilter.mailboxes.roles import Role, role_of
from bayesmilter.mailboxes.walk import check_path, walk
from rigs.generated_mail import simple, write_maildir, write_mbox


def bodies(entries):
    return [entry.read().split()[-1].decode() for entry in entries]


def as_ham(*paths):
    left_out = Counter()
    return bodies(labelled_entries([Source(list(map(str, paths)), False)], left_out)), left_out


def dovecot_lz4(data):
    block = lz4.block.compress(data, store_size=False)
    return b"Dovecot-LZ4\x0d\x2a\x9b\xc5" + (65536).to_bytes(4) + len(block).to_bytes(4) + block


@pytest.mark.parametrize(
    ("folder", "role"),
    [
        (".Junk", Role.JUNK),
        (".INBOX.spam.2024", Role.JUNK),
        ("Junk E-mail", Role.JUNK),
        (".Courrier ind&AOk-sirable", Role.JUNK),
        ("Courrier inde\u0301sirable", Role.JUNK),
        (".&V4NXPpCuTvY-", Role.JUNK),
        ("[Gmail]/Spam", Role.JUNK),
        ("Spam.mbox.gz", Role.JUNK),
        (".Gel&APY-schte Elemente", Role.TRASH),
        ("Trash.sbd", Role.TRASH),
        ("Trash-1", Role.TRASH),
        ("Sent Items", Role.SENT),
        ("Spam reports", Role.DOUBTFUL),
        ("Not Junk", Role.KEPT),
        ("lists.spamassassin", Role.KEPT),
        ("R&-D & more&x-", Role.KEPT),
    ],
)
def test_a_folders_name_gives_its_role(folder, role):
    assert role_of(folder) is role


def test_a_maildir_is_swept_without_its_junk_trash_and_housekeeping(tmp_path):
    for folder in ("", ".Archive", ".Re&AOc-us 2026", ".Junk", ".Trash", ".Sent", ".Trash.Old"):
        write_maildir(tmp_path / folder, [simple(folder.replace(" ", "") or "inbox")])
    (tmp_path / "new" / "1872409600.M1.mx").write_bytes(simple("unread"))
    (tmp_path / "tmp" / "1872409601.M1.mx").write_bytes(simple("half-written"))
    (tmp_path / "cur" / "1872409602.M1.mx:2,ST").write_bytes(simple("deleted"))
    (tmp_path / "cur" / "1872409603.M1.mx:2,Sb").write_bytes(simple("flagged"))
    (tmp_path / "dovecot-keywords").write_text("0 NonJunk\n1 Junk\n")
    for name in ("dovecot.index.log", "dovecot-uidlist", "subscriptions", "maildirsize", ".dovecot.sieve"):
        (tmp_path / name).write_text("not mail")
    found, left_out = as_ham(tmp_path)
    assert found == ["inbox", "unread", ".Archive", ".Re&AOc-us2026"]
    assert left_out == {Role.JUNK.value: 1, Role.TRASH.value: 3, Role.SENT.value: 1, Role.DOUBTFUL.value: 1}


def test_junk_is_ham_only_when_named_by_itself(tmp_path):
    junk = write_maildir(tmp_path / ".Junk", [simple("junk")])
    archive = write_maildir(tmp_path / ".Archive", [simple("kept")])
    assert as_ham(junk)[0] == ["junk"]
    assert as_ham(archive, junk)[0] == ["kept"]


def test_a_thunderbird_profile(tmp_path):
    (tmp_path / "Inbox.sbd").mkdir()
    write_mbox(tmp_path / "Inbox", [simple("a"), simple("b")])
    write_mbox(tmp_path / "Inbox.sbd" / "Années passées", [simple("c")])
    write_mbox(tmp_path / "Junk", [simple("junk")])
    (tmp_path / "Archives").touch()
    for name in ("Inbox.msf", "msgFilterRules.dat", "popstate.dat", "filterlog.html"):
        (tmp_path / name).write_text("not mail")
    assert as_ham(tmp_path)[0] == ["a", "b", "c"]
    assert [entry.name for entry in walk(str(tmp_path / "Inbox"))] == [
        f"{tmp_path}/Inbox:{n}" for n in (1, 2)
    ]


def test_a_folder_of_messages_is_read_in_number_order(tmp_path):
    for name in ("10", "9", "spam", ".mh_sequences"):
        (tmp_path / name).write_bytes(simple(name))
    (tmp_path / "x.emlx").write_bytes(b"%d   \n" % len(simple("apple")) + simple("apple") + b"<plist/>")
    (tmp_path / "README").write_text("These are last year's messages.")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert as_ham(tmp_path)[0] == ["9", "10", "spam", "apple"]


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress, dovecot_lz4]
)
def test_compressed_messages_and_mboxes(tmp_path, compress):
    maildir = write_maildir(tmp_path / "Maildir", [compress(simple("a"))])
    box = write_mbox(tmp_path / "box", [simple("b"), simple("c")])
    box.write_bytes(compress(box.read_bytes()))
    assert as_ham(maildir, box)[0] == ["a", "b", "c"]


def test_a_damaged_file_is_named_and_the_walk_goes_on(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(simple("a"))[:-20])
    (tmp_path / "b").write_bytes(simple("b"))
    damaged, whole = walk(str(tmp_path))
    assert damaged.name.endswith("a.gz")
    assert "damaged or cut short" in damaged.problem
    assert bodies([whole]) == ["b"]


def a_tar():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("mail"))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"!BDN" + bytes(600), "Outlook PST.*readpst"),
        (b"2 M1e C6b38c52c\n\x01\x02N", "mdbox.*doveadm"),
        (b"PK\x03\x04", "zip.*unpack"),
        (a_tar(), "tar.*unpack"),
    ],
    ids=["pst", "mdbox", "zip", "tar"],
)
def test_a_format_that_we_do_not_read_is_named_with_a_way_out(tmp_path, content, words):
    (tmp_path / "mail").write_bytes(content)
    with pytest.raises(MailboxError, match=words):
        check_path(str(tmp_path / "mail"))
