import re
from pathlib import Path

from bayesmilter.cli.main import COMMANDS, command_parser

OPTION = re.compile(r"--[a-z][a-z-]+")


def test_the_manual_has_exactly_the_real_commands_and_options():
    _, *sections = (Path(__file__).parents[2] / "docs/commands.md").read_text().split("\n## ")
    documented = {section.split()[0]: set(OPTION.findall(section)) for section in sections}
    real = {
        name: set(OPTION.findall(command_parser(name).format_usage())) - {"--config"} for name in COMMANDS
    }
    assert documented == real
