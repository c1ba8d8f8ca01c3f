import re
from pathlib import Path

import msgspec
import pytest

from bayesmilter.config import loading as config_module
from bayesmilter.config.endpoints import HostPort
from bayesmilter.config.loading import ConfigError, load_config
from bayesmilter.config.settings import Config

SHIPPED = Path(__file__).parents[2] / "config" / "bayesmilter.toml"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "bayesmilter.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return load


def test_the_defaults_never_block_mail_or_listen_beyond_loopback():
    config = Config()
    assert config.milter.endpoint == HostPort("127.0.0.1", 8895)
    assert config.metrics.listen == "127.0.0.1:9895"
    assert (config.thresholds.reject, config.policy.hold, config.policy.on_error) == (None, (), "accept")


def test_the_shipped_file_changes_nothing_and_its_examples_are_valid(load):
    assert load_config(SHIPPED) == Config()
    assert load(re.sub(r"(?m)^#(?=[\w[])", "", SHIPPED.read_text())).rules[0].name == "our-bank"


def test_only_the_default_file_may_be_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(config_module, "DEFAULT_PATH", tmp_path / "absent.toml")
    assert load_config(None) == Config()
    with pytest.raises(ConfigError, match=r"absent\.toml: cannot read the config: No such file"):
        load_config(tmp_path / "absent.toml")


def test_a_file_from_a_windows_editor_reads_the_same(load):
    assert load(b"\xef\xbb\xbf[thresholds]\r\n\r\n  spam = 1 \r\n").thresholds.spam == 1.0


def test_a_relative_state_dir_starts_at_the_file(load, tmp_path):
    assert load('state_dir = "state"').state_dir == tmp_path / "state"


@pytest.mark.parametrize(
    ("listen", "endpoint"),
    [
        ("inet:127.0.0.1:25", HostPort("127.0.0.1", 25)),
        ("inet:25@localhost", HostPort("localhost", 25)),
        ("inet:[::1]:25", HostPort("::1", 25)),
        ("inet6:25@::1", HostPort("::1", 25)),
        ("inet6:25@[::1]", HostPort("::1", 25)),
        ("unix:/run/a.sock", "/run/a.sock"),
        ("local:/run/a.sock", "/run/a.sock"),
    ],
)
def test_both_mail_servers_socket_syntax_works(load, listen, endpoint):
    assert load(f'milter.listen = "{listen}"').milter.endpoint == endpoint


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("milter.worker = 3", "milter.worker: unknown key; did you mean workers?"),
        ("reject = 0.99", "reject: unknown key; move it under [thresholds]"),
        ('[dns]\nstate_dir = "/a"', "dns.state_dir: unknown key; move it above the first [table]"),
        (
            "dns.colour = 1",
            "dns.colour: unknown key; remove it, or use one of: enabled, nameservers, timeout",
        ),
        ('thresholds.spam = "0.9"', "thresholds.spam: wrong value; write a number, without quotes"),
        ("thresholds.spam = 90", "thresholds.spam: use a probability from 0 to 1"),
        ("thresholds.spam = nan", "thresholds.spam: use a probability from 0 to 1"),
        (
            "thresholds.spam = 0.2",
            "thresholds.unsure: 0.3 is above spam (0.2); keep unsure <= spam <= reject",
        ),
        ("thresholds.reject = 0.5", "thresholds.reject: 0.5 is below spam (0.9)"),
        ("milter.workers = 0", "milter.workers: use a number from 1 to 64"),
        ("milter.workers = true", "milter.workers: wrong value; write a whole number"),
        ('milter.listen = "inet:8895"', 'milter.listen: write it as "inet:HOST:PORT"'),
        ('milter.listen = "inet:a:99999"', "milter.listen: use a port from 1 to 65535"),
        ('metrics.listen = ":9895"', 'metrics.listen: write it as "HOST:PORT"'),
        ('dns.nameservers = "127.0.0.1"', "dns.nameservers: wrong value; write a list in [brackets]"),
        ('dns.nameservers = ["ns.example"]', "dns.nameservers: write an IP address"),
        ('policy.on_error = "drop"', 'policy.on_error: wrong value; write "accept" or "tempfail"'),
        ('policy.reject_reply = "450 4.7.1 {reference}"', "policy.reject_reply: write one line"),
        ('policy.reject_reply = "550 5.7.1 a\\r\\n250 {reference}"', "policy.reject_reply: write one line"),
        ('site.trusted_relays = ["mx2"]', "site.trusted_relays: 'mx2' does not appear to be an IPv4 or IPv6"),
        ("prior.spam_share = 40", "prior.spam_share: use a share above 0 and below 1"),
        ('prior.spam_share = "half"', "prior.spam_share: wrong value; write a number"),
        ('prior.domains."a.example" = 1', 'prior.domains."a.example": use a share'),
        (
            "prior.domains.a.example = 0.5",
            "prior.domains: wrong value; write a number, without quotes, after a",
        ),
        ("prior.live_bounds = [0.9, 0.1]", "prior.live_bounds: use two shares"),
        ("prior.live_bounds = [0.9]", "prior.live_bounds: wrong value; write a list in [brackets] of 2"),
        ('site.country = "XX"', "site.country: use an ISO 3166 code"),
        ('store = "mysql://a"', 'store: write a URL that begins "postgresql://"'),
        ('[[rules]]\naction = "reject"', "rules[1].action: this would apply to all mail"),
        ('[[rules]]\nnetworks = ["::1"]', "rules[1].action: missing"),
        ('rules = [{action = "tag", senders = ["*@a.example"]}]', 'rules[1].senders: write "*@a.example" as'),
        ('rules = [{action = "allow", senders = ["a.example"]}]', "rules[1].senders: anyone can forge"),
        (
            'rules = [{action = "allow", senders = ["a.example"], recipients = ["b.example"]}]',
            "rules[1].senders: anyone can forge",
        ),
        (
            'rules = [{action = "allow", senders = ["a.example"], authentication = ["spf=none"]}]',
            "rules[1].senders: anyone can forge",
        ),
        (
            'rules = [{action = "tag", authentication = ["spf=fail"]}]\ndns.enabled = false',
            "dns.enabled: a rule relies",
        ),
        ("[thresholds]\nspam = 0,9", "(at line 2, column 9): `spam = 0,9`"),
        ("state_dir = 1".encode("utf-16"), "save the file as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_remedy(load, tmp_path, content, complaint):
    with pytest.raises(ConfigError) as caught:
        load(content)
    assert str(caught.value).startswith(f"{tmp_path}/bayesmilter.toml: ")
    assert complaint in str(caught.value)


@pytest.mark.parametrize("line", ["store = postgresql://me:hunter2@db/a", 'store = "pg://me:hunter2@db/a"'])
def test_an_error_never_shows_the_database_password(load, line):
    with pytest.raises(ConfigError, match="store") as caught:
        load(line)
    assert "hunter2" not in str(caught.value)


ODD_VALUES = ['"~nobody-at-all/x"', '"\\u0000"', '""', "nan", "inf", "-1", "9" * 400, "9" * 5000, '[""]']
ODD_VALUES += ["[" * 2000 + "]" * 2000, '["\\ud800"]', '["' + "a" * 999 + '"]', "1979-05-27", '{ "" = nan }']


@pytest.mark.parametrize("value", ODD_VALUES, ids=lambda value: value[:12])
def test_no_value_of_any_key_raises_anything_but_a_config_error(tmp_path, value):
    keys = ["state_dir", "store"]
    for table, settings in msgspec.structs.asdict(Config()).items():
        keys += [f"{table}.{key}" for key in getattr(settings, "__struct_fields__", ())]
    refused = 0
    for key in keys:
        (tmp_path / "config").write_text(f"{key} = {value}")
        try:
            load_config(tmp_path / "config")
        except ConfigError:
            refused += 1
    assert refused > len(keys) / 2
