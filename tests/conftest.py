"""Moves the run into the box, and offers each rig as a fixture that cleans up after itself."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest

from rigs import box, generated_mail
from rigs.dns_server import DnsServer
from rigs.postfix import Postfix
from rigs.service import Service


def pytest_configure(config):
    if not box.is_inside() and box.can_enter():
        config.pluginmanager.getplugin("capturemanager").stop_global_capturing()
        box.enter()


@pytest.fixture
def workdir():
    """Like tmp_path, but open to the servers' users and short enough for a unix socket."""
    folder = Path(tempfile.mkdtemp(dir="/run" if box.is_inside() else None))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def launch(workdir):
    """launch(Rig, ...) makes a rig in a new folder. The test's end stops it, and a failure shows its log."""
    with contextlib.ExitStack() as stack:

        def launch(rig, *arguments, **options):
            folder = Path(tempfile.mkdtemp(prefix=rig.__name__.lower(), dir=workdir))
            folder.chmod(0o755)
            server = rig(folder, *arguments, **options)
            stack.callback(lambda: print(f"--- {rig.__name__}\n{server.log[-6000:]}"))
            stack.callback(server.stop)
            return server

        yield launch


@pytest.fixture
def dns():
    """In the box it is also the system's resolver, which the mail servers ask."""
    server = DnsServer(53 if box.is_inside() else 0)
    yield server
    server.stop()


@pytest.fixture
def make_service(launch, dns):
    """make_service(**config) gives a Service that has not been started."""
    return lambda **settings: launch(Service, dns.address, **settings)


@pytest.fixture
def make_postfix(launch, dns):
    """make_postfix(**main_cf) gives a running Postfix."""
    return lambda **settings: launch(Postfix, **settings)


@pytest.fixture(scope="session")
def trained_state(tmp_path_factory):
    """A state folder whose model may reject: generated ham 0 to 1099 and spam 0 to 299. Copy it."""
    folder = tmp_path_factory.mktemp("trained")
    ham = generated_mail.write_mbox(folder / "ham", map(generated_mail.ham, range(1100)))
    spam = generated_mail.write_mbox(folder / "spam", map(generated_mail.spam, range(300)))
    service = Service(folder, "127.0.0.1:53")
    service.command("train", "--ham", ham, "--spam", spam)
    return service.state_dir


@pytest.fixture
def make_trained_service(make_service, trained_state):
    """Like make_service, with a copy of trained_state."""

    def make(**settings):
        service = make_service(**settings)
        shutil.copytree(trained_state, service.state_dir)
        return service

    return make
