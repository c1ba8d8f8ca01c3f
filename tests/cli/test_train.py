import gzip
import os
import pty
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor

from rigs.generated_mail import GTUBE, ham, simple, spam, write_maildir, write_mbox
from rigs.lessons import newsletter
from rigs.mail_server import NOBODY


def counts(site):
    status = site.status()
    return status["ham"], status["spam"]


def test_training_twice_changes_neither_the_model_nor_the_mail(site, mail):
    def files():
        return {p: p.stat().st_ctime_ns for p in [*mail.ham.parent.rglob("*"), site.state_dir / "model"]}

    assert "400 learned, 0 duplicate, 0 relabelled, 0 failed" in site.command("train", *mail.both).stdout
    before = files()
    assert "0 learned, 400 duplicate, 0 relabelled" in site.command("train", *mail.both).stdout
    assert files() == before
    assert counts(site) == (300, 100)


def test_neither_order_nor_mailbox_form_nor_concurrency_changes_the_model(
    trained, make_service, mail, tmp_path
):
    with_crlf = [raw.replace(b"\n", b"\r\n") for raw in mail.spams]
    for number, raw in enumerate(with_crlf):
        (tmp_path / f"{number}.eml").write_bytes(raw)
    (tmp_path / "index").write_text("".join(f"spam {n}.eml\n" for n in reversed(range(100))))
    packed = write_mbox(tmp_path / "a.gz", mail.hams[:200])
    packed.write_bytes(gzip.compress(packed.read_bytes()))
    plain = write_mbox(tmp_path / "b", mail.hams[150:])
    other = make_service()
    sources = [("--index", tmp_path / "index"), ("--ham", packed), ("--ham", plain)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda source: other.command("train", *source), sources))
    assert other.status()["model"] == trained.status()["model"] != "starter"


def test_forget_and_undo_bring_the_models_id_back(trained, tmp_path):
    first = trained.status()["model"]
    more = write_mbox(tmp_path / "more", map(spam, range(500, 505)))
    trained.command("train", "--spam", more)
    assert trained.status()["model"] != first
    assert "5 forgotten, 0 unknown" in trained.command("forget", more).stdout
    assert trained.status()["model"] == first

    assert (
        "1 relabelled, 0 failed (batch 3)"
        in trained.command("train", "--ham", "-", stdin=spam(0).decode()).stdout
    )
    assert counts(trained) == (301, 99)
    assert "correction" in trained.command("lessons", "--batch", "3").stdout
    assert "say what to undo" in trained.command("undo", check=False).stderr
    assert "no lesson matches" in trained.command("undo", "--user", "nobody", check=False).stderr
    trained.command("undo", "--batch", "3")
    assert trained.status()["model"] == first
    trained.command("undo", "--force", "--since", "1h")
    assert (trained.status()["model"], counts(trained)) == ("starter", (0, 0))


def test_takeout_spam_and_trash_are_never_ham(site, tmp_path):
    labels = [b"Inbox", b"Archived,Opened", b"Spam,Unread", b"Trash"]
    takeout = write_mbox(
        tmp_path / "All mail", [b"X-Gmail-Labels: %b\n%b" % (v, ham(n)) for n, v in enumerate(labels)]
    )
    assert "left out 1 in Junk" in site.command("train", "--ham", takeout).stderr
    assert counts(site) == (2, 0)
    for learned in (1, 0):
        assert f"{learned} learned" in site.command("train", "--spam", takeout, "--ham", takeout).stdout
        assert counts(site) == (2, 1)


def test_bad_messages_do_not_end_a_run_and_gtube_is_not_learned(site, tmp_path):
    folder = write_maildir(
        tmp_path / "mail", [b"\x1f\x8b broken", b"", simple(GTUBE), b"\xff\0 junk", spam(1)]
    )
    done = site.command("train", "--spam", folder, check=False)
    assert done.returncode == 1
    assert "2 learned, 0 duplicate, 0 relabelled, 1 failed" in done.stdout
    assert "M0.mx:2,S: damaged" in done.stderr
    assert "GTUBE" in done.stderr


def test_a_missing_path_is_refused_before_anything_changes(site, mail):
    done = site.command("train", "--ham", mail.ham, "--spam", "nowhere", check=False)
    assert (done.returncode, done.stderr) == (1, "bayesmilter: nowhere: No such file or directory\n")
    assert not site.state_dir.exists()


def test_the_wrong_folder_as_spam_is_refused_and_shows_in_status(trained, tmp_path):
    club = write_mbox(tmp_path / "club", map(newsletter, range(100)))
    trained.command("train", "--ham", club)
    first = trained.status()["model"]
    done = trained.command("train", "--spam", club, check=False)
    assert done.returncode == 1
    assert "known ham" in done.stderr
    assert "REFUSED" in trained.command("status").stdout
    assert trained.status()["model"] == first
    trained.command("train", "--force")
    assert trained.status()["refusal"] is None


def test_a_damaged_model_is_built_again_but_a_newer_one_is_left_whole(trained, mail):
    model = trained.state_dir / "model"
    whole = model.read_bytes()
    model.write_bytes(whole[:-1])
    trained.command("train", *mail.both)
    assert model.read_bytes() == whole
    model.write_bytes(b"bayesmilter model 999 x\n")
    assert "newer" in trained.command("train", check=False).stderr
    assert model.read_bytes() == b"bayesmilter model 999 x\n"


def test_a_model_copied_from_another_host_is_shown_and_kept(trained, make_service):
    second = make_service()
    second.state_dir.mkdir()
    (second.state_dir / "model").write_bytes((trained.state_dir / "model").read_bytes())
    second.command("train")
    assert (second.status()["model"], counts(second)) == (trained.status()["model"], (300, 100))


def test_root_leaves_the_state_private_to_its_owner(site, mail):
    site.state_dir.mkdir()
    os.chown(site.state_dir, NOBODY, NOBODY)
    site.command("train", *mail.both)
    assert {(p.stat().st_uid, p.stat().st_mode & 0o777) for p in site.state_dir.iterdir()} == {
        (NOBODY, 0o600)
    }


def test_a_terminal_gets_a_progress_bar(site, mail):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([*site.program, "--config", site.config, "train", *mail.both], stderr=terminal, check=True)
    assert b"0/400" in os.read(screen, 4096)
