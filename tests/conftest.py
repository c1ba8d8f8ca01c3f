"""Moves the run into the box, and offers each rig as a fixture that cleans up after itself."""

import contextlib
import json
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from bayesmilter.config.loading import load_config
from bayesmilter.config.settings import Config
from bayesmilter.mta.config_lines import postfix_lines
from bayesmilter.store.training_set import open_training_set
from bayesmilter.training.build import Sample, build_model
from rigs import box, feedback, generated_mail
from rigs.dns_server import DnsServer
from rigs.dovecot import Dovecot
from rigs.generated_mail import ham, spam
from rigs.postfix import Postfix
from rigs.postgresql import Postgresql
from rigs.reading import evidence_of
from rigs.service import Service
from rigs.waiting import wait_until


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
            stack.callback(getattr(server, "close", server.stop))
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


@pytest.fixture
def service(make_trained_service):
    """A running service that rejects from 0.999, and so rejects GTUBE."""
    return make_trained_service(thresholds={"reject": 0.999}).start()


@pytest.fixture
def postfix_for(make_postfix):
    """postfix_for(service) gives a Postfix with the main.cf lines that we tell administrators to add."""

    def make(service, **settings):
        return make_postfix(main_cf="\n".join(postfix_lines(load_config(service.config))), **settings)

    return make


@pytest.fixture
def postfix(postfix_for, service):
    return postfix_for(service)


@pytest.fixture
def spool():
    """The default one, which is private to the box."""
    yield feedback.make_spool(feedback.SPOOL)
    shutil.rmtree(feedback.SPOOL)


@pytest.fixture
def make_dovecot(launch, spool):
    """make_dovecot(version) gives a Dovecot with the shipped config."""

    def make(version):
        feedback.install_sieve()
        dovecot = launch(Dovecot, version, (feedback.SHIPPED / f"dovecot/{version}.conf").read_text())
        dovecot.command("sievec", feedback.INSTALLED)
        return dovecot

    return make


@pytest.fixture
def find():
    """find(service, text) gives the journal's matches, newest first, once there are `count`."""

    def find(service, text, count=1):
        def matches():
            lines = service.command("find", "--json", text, check=False).stdout.splitlines()
            return len(lines) >= count and list(map(json.loads, lines))

        return wait_until(matches, f"{text} in the journal")

    return find


@pytest.fixture
def settled():
    """settled(service, spam=301) gives `status` once it has those values, and the exact model is serving."""

    def settled(service, **wanted):
        def done():
            status = service.status()
            is_built = wanted.items() <= status.items() and not status["build_pending"]
            return is_built and (status := service.status()) and _serves(service, status["model"]) and status

        return wait_until(done, f"a build with {wanted}")

    return settled


def _serves(service, model):
    return any(sample.labels.get("model") == model for sample in service.samples())


@pytest.fixture(params=["sqlite", "postgresql"])
def config(request, workdir, launch):
    store = launch(Postgresql).url if request.param == "postgresql" else None
    return Config(state_dir=workdir / "state", store=store)


@pytest.fixture
def database(config):
    with open_training_set(config) as database:
        yield database


@pytest.fixture(scope="session")
def samples():
    shuffled = [Sample(evidence_of(make(n)), make is spam) for make in (ham, spam) for n in range(300)]
    random.Random(1).shuffle(shuffled)
    return shuffled


@pytest.fixture(scope="session")
def model(samples):
    return build_model(lambda: samples, None)


@pytest.fixture(scope="session")
def unseen():
    return [Sample(evidence_of(make(n)), make is spam) for make in (ham, spam) for n in range(1000, 1100)]
