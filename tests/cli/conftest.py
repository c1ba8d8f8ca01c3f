from types import SimpleNamespace

import pytest

from rigs.generated_mail import ham, spam, write_maildir, write_mbox


@pytest.fixture(scope="session")
def mail(tmp_path_factory):
    """300 ham in a Maildir and 100 spam in an mbox. Tests must not change them."""
    folder = tmp_path_factory.mktemp("mail")
    hams, spams = list(map(ham, range(300))), list(map(spam, range(100)))
    maildir, mbox = write_maildir(folder / "Maildir", hams), write_mbox(folder / "spam.mbox", spams)
    return SimpleNamespace(
        ham=maildir, spam=mbox, hams=hams, spams=spams, both=("--ham", maildir, "--spam", mbox)
    )


@pytest.fixture
def site(make_service):
    return make_service()


@pytest.fixture
def trained(site, mail):
    site.command("train", *mail.both)
    return site
