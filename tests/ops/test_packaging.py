"""What gets installed: the dependencies, the units, the man page and the completion."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from bayesmilter.cli.main import COMMANDS
from bayesmilter.features import tokens
from bayesmilter.model import stage1
from rigs import box

CHECKOUT = Path(__file__).parents[2]
DESCRIBE = [sys.executable, CHECKOUT / "config/package/describe.py"]


def canonical(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_the_dependencies_are_exactly_what_is_imported():
    modules = set()
    for path in (CHECKOUT / "milter").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    distributions = packages_distributions()
    imported = {
        canonical(distributions[name][0]) for name in modules - sys.stdlib_module_names - {"bayesmilter"}
    }

    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    assert imported == set(
        map(canonical, project["dependencies"] + extras["report"] + extras["postgresql"] + extras["web"])
    )


def test_the_hot_loops_are_compiled():
    assert all(module.__file__.endswith(".abi3.so") for module in (tokens, stage1))


def test_our_folder_does_not_shadow_pymilter():
    assert not (CHECKOUT / "milter/__init__.py").exists()


def test_the_service_is_hardened():
    unit = CHECKOUT / "systemd/bayesmilter.service"

    report = subprocess.check_output(["systemd-analyze", "security", "--offline=true", unit], text=True)

    assert float(re.search(r"Overall exposure level .*: ([\d.]+)", report)[1]) < 2.0


def test_systemd_understands_the_units():
    box.require()
    program = Path("/usr/local/bin/bayesmilter")
    program.unlink(missing_ok=True)
    program.symlink_to("/bin/true")
    units = list((CHECKOUT / "systemd").iterdir())

    done = subprocess.run(["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True)

    program.unlink()
    assert done.returncode == 0
    assert "bayesmilter" not in done.stderr


def test_the_man_page_has_every_command_and_its_options():
    page = subprocess.check_output([*DESCRIBE, "man"], text=True)

    assert re.findall(r"(?m)^\.SS \\fBbayesmilter (\w+)", page) == list(COMMANDS)
    assert r"\-\-ham PATH" in page


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tra", "train"),
        ("--config x.toml che", "check"),
        ("train --sp", "--spam"),
        ("--v", "--version"),
        ("score tra", ""),
    ],
)
def test_completion(typed, offered):
    script = subprocess.check_output([*DESCRIBE, "bash"], text=True)
    script += f"COMP_WORDS=(bayesmilter {typed}); COMP_CWORD={len(typed.split())}; "
    script += '_shtab_bayesmilter; echo "${COMPREPLY[@]}"'

    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered


def test_the_scripts_can_be_run():
    scripts = [
        path
        for path in (CHECKOUT / "config/package").iterdir()
        if path.suffix in ("", ".sh") and path.is_file()
    ]

    assert all(os.access(path, os.X_OK) for path in [CHECKOUT / "setup.sh", CHECKOUT / ".ci/run", *scripts])


def test_the_packages_scripts_leave_units_to_debians_helpers():
    for name in ("postinst", "prerm", "postrm"):
        calls = re.findall(
            r"systemctl (.*?) ?(?:>|$)", (CHECKOUT / "config/package" / name).read_text(), re.M
        )
        assert set(calls) <= {"--system daemon-reload"}


def test_the_units_limit_memory_and_a_refused_reload_fails(make_service):
    for name in ("bayesmilter.service", "bayesmilter-release.service"):
        assert re.search(r"(?m)^MemoryMax=[2-9]G$", (CHECKOUT / "systemd" / name).read_text())
    [words] = re.findall(
        r"(?m)^ExecReload=bayesmilter (.*)", (CHECKOUT / "systemd/bayesmilter.service").read_text()
    )
    service = make_service().start()
    service.command(*words.split())
    service.configure(feedback={"spool": "~nosuchuser/x"})
    service.reload()
    assert "feedback.spool: there is no home folder" in service.wait_for_log("the config was not reloaded")
    assert service.command(*words.split(), check=False).returncode == 1
    assert service.judge(b"Subject: a\n\nb").header("X-Spam-Verdict")
