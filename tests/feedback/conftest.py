import json
import shutil

import pytest

from rigs import feedback
from rigs.dovecot import Dovecot
from rigs.waiting import wait_until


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
