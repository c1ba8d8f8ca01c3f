"""Each real server starts and does its job. A failure here is the machine's or a rig's."""

import psycopg
import pytest

from rigs.dovecot import Dovecot
from rigs.generated_mail import ham
from rigs.opendkim import OpenDkim
from rigs.postgresql import Postgresql
from rigs.prometheus import Prometheus
from rigs.sendmail import Sendmail
from rigs.waiting import wait_until


@pytest.mark.parametrize("version", ["2.3", "2.4"])
def test_postfix_delivers_to_dovecot(launch, make_postfix, version):
    dovecot = launch(Dovecot, version)

    make_postfix(virtual_transport=dovecot.transport).send(ham(1))

    wait_until(lambda: dovecot.count("INBOX") == 1)
    assert f"Dovecot v{version}" in dovecot.log


def test_sendmail_asks_our_dns(launch, dns):
    dns.add_host("mx.example.net", "203.0.113.7")

    assert "(mx.example.net [203.0.113.7])" in launch(Sendmail).deliver(ham(1, stored=False))["Received"]


def test_opendkim_tells_a_changed_message(launch):
    dkim = launch(OpenDkim)
    signed = dkim.sign(ham(1))

    assert dkim.verifies(signed)
    assert not dkim.verifies(signed + b"More.\n")


def test_postgresql_answers(launch):
    with psycopg.connect(launch(Postgresql).url) as connection:
        assert connection.execute("SELECT 1").fetchone() == (1,)


def test_prometheus_answers(launch):
    assert launch(Prometheus).query("vector(1)") == [({}, 1.0)]
