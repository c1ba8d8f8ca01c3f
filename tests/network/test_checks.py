"""What DNS tells us about a client, and what it may cost a message."""

import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest

from bayesmilter.config.settings import Config, Dns
from bayesmilter.mail.message import Client, Envelope, Message
from bayesmilter.network import sender_domain
from bayesmilter.network.checks import Inquiries
from bayesmilter.network.lookups import LookupCache
from bayesmilter.network.resolver import Resolver
from bayesmilter.network.reverse_dns import NameCheck
from bayesmilter.network.sender_domain import DomainCheck
from rigs.dns_server import DnsServer, reverse_name
from rigs.generated_mail import simple
from rigs.waiting import wait_until


def with_records(dns):
    dns.add("example.net", "A", "192.0.2.80")
    dns.add("example.net", "MX", "10 MX.Hoster.example.", "20 mx2.example.net.")
    dns.add("mx.hoster.example", "A", "198.51.100.25")
    dns.add("mx.hoster.example", "AAAA", "2001:db8:1::25")
    dns.add(reverse_name("198.51.100.25"), "PTR", "in.parent.example.")
    dns.add("www.example.net", "CNAME", "example.net.")
    dns.add("no-mail.example", "MX", "0 .")
    dns.add_host("out.example.net", "203.0.113.1")
    dns.add_host("out6.example.net", "2001:db8:2::1")
    dns.add(reverse_name("203.0.113.2"), "PTR", "liar.example.net.")
    return dns


@pytest.fixture
def zone():
    """On a port of its own, since a resolver in this process repeats questions after its test has ended."""
    server = with_records(DnsServer())
    yield server
    server.stop()


@pytest.fixture
def system_zone(dns):
    return with_records(dns)


def finder(zone, timeout):
    config = Config(dns=Dns(nameservers=(zone.address,), timeout=timeout))
    cache = LookupCache(Resolver(config.dns.nameservers).start)
    found = namedtuple("found", "sender_domain client_name", defaults=(0, 0))

    def find(address, name="", domain="example.net"):
        message = Message([], b"", Envelope(f"a@{domain}", (), Client(address, name, ""), None))
        inquiries = Inquiries(message, config, cache)
        inquiries.wait(time.monotonic() + 2 * timeout)
        return found(*(inquiries.results.get(name, 0) for name in found._fields))

    return find


@pytest.fixture
def find(zone):
    return finder(zone, 1)


@pytest.mark.parametrize(
    ("client", "expected"),
    [
        (("192.0.2.80",), DomainCheck.OWN_SERVER),
        (("192.0.2.80", "", "www.example.net"), DomainCheck.OWN_SERVER),
        (("198.51.100.25",), DomainCheck.OWN_SERVER),
        (("2001:db8:1::25",), DomainCheck.OWN_SERVER),
        (("203.0.113.1",), DomainCheck.OWN_NAME),
        (("2001:db8:2::1",), DomainCheck.OWN_NAME),
        (("203.0.113.9", "out.hoster.example"), DomainCheck.OWN_NAME),
        (("203.0.113.9", "out.parent.example"), DomainCheck.OWN_NAME),
        (("198.51.100.26",), DomainCheck.OWN_NETWORK),
        (("2001:db8:1:ff::1",), DomainCheck.OWN_NETWORK),
        (("203.0.113.2",), DomainCheck.FOREIGN),
        (("2001:db8:3::1", "host.other.example"), DomainCheck.FOREIGN),
        (("203.0.113.9", "", "no-mail.example"), DomainCheck.FOREIGN),
        (("203.0.113.9", "", "absent.example"), DomainCheck.NO_SUCH_DOMAIN),
        (("203.0.113.9", "", "[203.0.113.9]"), DomainCheck.NO_ANSWER),
    ],
)
def test_how_a_client_relates_to_a_domain(find, client, expected):
    assert find(*client).sender_domain == expected


def test_a_clients_name(find, zone):
    zone.servfail(reverse_name("203.0.113.4"))
    found = [find(f"203.0.113.{number}").client_name for number in (1, 2, 3, 4)]
    assert found == [NameCheck.CONFIRMED, NameCheck.UNCONFIRMED, NameCheck.NO_NAME, NameCheck.NO_ANSWER]
    assert find("203.0.113.5", "told.example").client_name == NameCheck.CONFIRMED
    assert (reverse_name("203.0.113.5"), "PTR") not in zone.questions


@pytest.mark.parametrize("fault", ["servfail", "silence"])
@pytest.mark.parametrize("name", ["example.net", "mx.hoster.example", reverse_name("203.0.113.9")])
def test_a_missing_answer_never_makes_a_client_foreign(find, zone, fault, name):
    getattr(zone, fault)(name)
    assert find("203.0.113.9").sender_domain == DomainCheck.NO_ANSWER


def test_questions_are_merged_and_cached(zone):
    find = finder(zone, 5)
    zone.delay(0.05)
    with ThreadPoolExecutor(8) as pool:
        assert {found.sender_domain for found in pool.map(find, ["192.0.2.80"] * 16)} == {
            DomainCheck.OWN_SERVER
        }
    # c-ares repeats a question whose answer is slow, under the same id.
    assert len(zone.queries) == len(set(zone.questions))


def test_an_answer_is_asked_for_again_when_its_ttl_ends(find, zone):
    zone.ttl = 1
    wait_until(lambda: find("203.0.113.9").sender_domain == DomainCheck.FOREIGN)
    zone.add("example.net", "A", "203.0.113.9")
    wait_until(lambda: find("203.0.113.9").sender_domain == DomainCheck.OWN_SERVER)


def test_a_late_answer_counts_although_the_question_was_repeated(zone):
    find = finder(zone, 3)
    for number in range(5):  # quick answers make c-ares impatient
        find("192.0.2.80", "host.other.example", f"d{number}.example")
    zone.add("slow.example", "A", "192.0.2.80")
    zone.delay(0.9)
    assert find("192.0.2.80", "host.other.example", "slow.example").sender_domain == DomainCheck.OWN_SERVER


def test_one_domain_cannot_make_us_ask_without_end(find, zone):
    for number in range(60):  # too many for UDP's 512 bytes
        zone.add("many.example", "MX", f"10 m{number}.many.example.")
        zone.add(f"m{number}.many.example", "A", f"10.0.{number}.1")
    assert find("203.0.113.9", "host.other.example", "many.example").sender_domain == DomainCheck.FOREIGN
    assert (
        sum(kind != "TXT" for _, kind in set(zone.questions))
        == 2 + sender_domain.MAX_MX_HOSTS + sender_domain.MAX_SERVER_PTRS
    )


@pytest.mark.parametrize("trained", [False, True])
def test_a_foreign_client_scores_higher_than_the_domains_own(request, postfix_for, system_zone, trained):
    service = request.getfixturevalue("make_trained_service" if trained else "make_service")().start()
    postfix = postfix_for(service)
    raw = simple("Please see the order number here.")
    system_zone.add("example.net", "A", "100.64.1.1")
    own, foreign = (postfix.deliver(raw, ip=ip, host=None) for ip in ("100.64.1.1", "100.64.2.1"))
    assert float(foreign["X-Spam-Probability"]) > float(own["X-Spam-Probability"])
    for outcome in ("own_server", "foreign"):
        assert service.metric("bayesmilter_sender_domains_total", outcome=outcome) == 1


def test_the_null_sender_answers_for_its_helo_name(make_service, system_zone):
    service = make_service().start()
    with service.connect("192.0.2.80", helo="Example.NET") as connection:
        connection.send(simple(), "")
    assert service.wait_for_log("sender_domain=own_server")


def test_behind_postfix_look_ups_start_at_mail_so_the_end_need_not_wait(service, postfix, system_zone):
    system_zone.delay(0.1)
    with postfix.smtp("198.51.100.25", None) as session:
        session.mail("<news@example.net>")
        wait_until(lambda: (reverse_name("192.0.2.80"), "PTR") in system_zone.questions)
        time.sleep(0.2)
        session.rcpt("<user@example.org>")
        session.data(simple())
    assert service.wait_for_log("sender_domain=own_server")
    assert service.metric("bayesmilter_dns_waits_total") == 0
