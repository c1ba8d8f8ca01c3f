"""`bayesmilter check`: what is wrong with the set-up and how to fix it, then the mail server's lines."""

import argparse

from bayesmilter.checks.result import CheckResult, ok
from bayesmilter.config.loading import DEFAULT_PATH
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.mta import config_lines as lines
from bayesmilter.mta.postconf import STOCK_POSTFIX, PostfixConfig, read_postfix
from bayesmilter.mta.sendmail_cf import read_sendmail
from bayesmilter.text import printable

MAX_LINE_LENGTH = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It changes nothing, and exits with 1 if a check fails. A warning is no failure."
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--syntax", action="store_true", help="only check the config file")
    only.add_argument("--lines", action="store_true", help="only print the lines for the mail server")
    only.add_argument(
        "--postconf", action="store_true", help="only print commands that apply them to Postfix, for `| sh`"
    )


def run(arguments: argparse.Namespace, config: Config) -> int:
    if arguments.syntax:  # every command has read it by now
        return 0
    postfix = read_postfix()
    if arguments.postconf:
        if postfix is None:
            raise UserError("Postfix is not set up on this machine; `check --lines` prints lines for another")
        print(*lines.postfix_commands(config, postfix), sep="\n")
        return 0
    sendmail_cf = None if postfix else read_sendmail()
    failed = False
    if not arguments.lines:
        from bayesmilter.checks.everything import findings  # slow to import

        path = arguments.config or DEFAULT_PATH
        _show(ok(f"the config {path} is valid" if path.exists() else f"there is no {path}: defaults apply"))
        for finding in dict.fromkeys(findings(config, postfix, sendmail_cf)):
            _show(finding)
            failed |= finding.level == "FAILED"
        print()
    if sendmail_cf is None:
        _show_postfix_lines(config, postfix)
    if postfix is None:
        print(
            "# Sendmail: add to sendmail.mc, after any other filter", *lines.sendmail_lines(config), sep="\n"
        )
    return int(failed)


def _show(finding: CheckResult) -> None:
    print(f"{finding.level:9}{printable(finding.text, MAX_LINE_LENGTH)}")
    if finding.remedy:
        print(f"{'':9}fix: {printable(finding.remedy, MAX_LINE_LENGTH)}")


def _show_postfix_lines(config: Config, postfix: PostfixConfig | None) -> None:
    if postfix:
        print("# Postfix: lines for main.cf. They include what yours has now, so they replace those lines.")
    else:
        print("# Postfix 3.7 or later: lines for main.cf. If it has smtpd_milters, put yours first.")
        print("# If it has header_checks, put yours last, and in nested_header_checks too.")
    print(*lines.postfix_lines(config, postfix or STOCK_POSTFIX), sep="\n")
    if postfix and (commands := lines.master_commands(config, postfix)):
        print("# Your content filter needs these commands too, or the mail it re-injects loses its verdict:")
        print(*(f"#   {command}" for command in commands), sep="\n")
