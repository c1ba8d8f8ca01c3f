"""The manual's keys, defaults, metrics, limits and log texts are the real ones."""

import ast
import re
import tomllib
from pathlib import Path

import msgspec

from bayesmilter.config.rules import Rule
from bayesmilter.config.settings import Config
from bayesmilter.mail import documents, limits
from bayesmilter.mail.html import cascade
from bayesmilter.monitoring import metrics
from bayesmilter.network import reverse_dns, sender_domain
from bayesmilter.processes import limits as process_limits
from bayesmilter.service.front import workers

ROOT = Path(__file__).parents[1]


def table(page, heading):
    """The rows of the tables under a heading that begin with `code`, as lists of cells."""
    section = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
    rows = [[cell.strip() for cell in row.split("|")[1:-1]] for row in re.findall(r"(?m)^\| `.*", section)]
    assert rows
    return rows


def flattened(table, prefix=""):
    for key, value in msgspec.structs.asdict(table).items():
        if isinstance(value, msgspec.Struct):
            yield from flattened(value, f"{key}.")
        else:
            yield prefix + key, msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))


def test_the_config_page_has_every_key_with_its_default():
    documented = {
        key.strip("`"): None if default == "unset" else tomllib.loads(f"a = {default.strip('`')}")["a"]
        for key, default, _ in table("config.md", "Keys")
    }
    assert documented == dict(flattened(Config()))
    assert {row[0].strip("`") for row in table("config.md", "Rules")} == set(Rule.__struct_fields__)


def test_the_commented_config_has_every_key_with_its_default():
    text = (ROOT / "config" / "bayesmilter.toml").read_text()
    shown = tomllib.loads(re.sub(r"(?m)^#(?=[\w[])", "", text))
    for key, default in flattened(Config()):
        section, _, name = key.rpartition(".")
        value = (shown[section] if section else shown)[name]
        assert default is None or key in ("rules", "blocklists") or value == default, key


def test_the_metrics_page_lists_what_a_new_service_exports(make_service):
    rows = {name.strip("`"): (kind, label) for name, kind, label, _ in table("metrics.md", "Metrics")}
    exported = set()
    for sample in make_service().start().samples():
        name = sample.name if sample.name in rows else re.sub("_(bucket|count|sum)$", "", sample.name)
        exported.add(name)
        kind, label = rows[name]
        assert (kind == "counter") == name.endswith("_total")
        for key, value in sample.labels.items():
            assert key in ("le", "model") or (f"`{key}`" in label and value in re.split("[:,] ", label))
    assert exported == set(rows)
    assert set(re.findall(r"bayesmilter_\w+", (ROOT / "docs" / "safety.md").read_text())) <= exported


def test_the_documented_limits():
    for_domain = 2 + sender_domain.MAX_MX_HOSTS + sender_domain.MAX_SERVER_PTRS
    documented = {name.strip("`"): value for name, value, _ in table("safety.md", "Limits")}
    assert documented.keys() == metrics.LIMITS.cells.keys()
    assert documented == {
        "bytes": f"{limits.MAX_BODY_BYTES >> 20} MiB",
        "headers": f"{limits.MAX_HEADERS:,}, or {limits.MAX_HEADER_BYTES >> 10} KiB",
        "recipients": f"{limits.MAX_RECIPIENTS:,}",
        "parts": f"{limits.MAX_PARTS:,}",
        "nesting": f"{limits.MAX_NESTING:,}",
        "text": f"{limits.MAX_TEXT_CHARACTERS:,}",
        "tags": f"{limits.MAX_TAGS:,}",
        "links": f"{limits.MAX_LINKS:,}",
        "style": f"{cascade.MAX_STYLE_WORK:,}",
        "documents": f"{documents.CPU_SECONDS} s",
        "cpu": f"{process_limits.MAX_CPU_SECONDS:g} s",
        "memory": f"{process_limits.MAX_MEMORY_BYTES >> 20} MiB",
        "crash": "",
        "time": f"{workers.QUEUE_SECONDS} s, and {workers.READING_SECONDS} s",
        "dns_questions": f"{for_domain} for a domain, {1 + reverse_dns.MAX_CLIENT_NAMES} for a client",
    }


def test_the_troubleshooting_page_quotes_the_code():
    source = "".join(path.read_text() for path in (ROOT / "milter").rglob("*.py"))
    rows = table("troubleshooting.md", "In bayesmilter's log") + table(
        "troubleshooting.md", "A message's log line"
    )
    assert [text for row in rows for text in re.findall("`(.*?)`", row[0]) if text not in source] == []


def test_the_manual_and_the_messages_call_the_program_by_its_name():
    first_person = re.compile(r"\b(?:[Ww]e|us|[Oo]urs?)\b(?!-)")
    pages = [ROOT / "README.md", ROOT / "config" / "bayesmilter.toml", *(ROOT / "docs").glob("*.md")]
    texts = [line for page in pages for line in page.read_text().splitlines()]
    for path in (ROOT / "milter").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts += [
            str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        ]
    assert list(filter(first_person.search, texts)) == []
