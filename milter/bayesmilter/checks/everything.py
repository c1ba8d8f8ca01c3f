"""All of the checks, for `check` and the console."""

from collections.abc import Iterator

from bayesmilter.checks.feedback import check_feedback
from bayesmilter.checks.machine import check_release_timer, check_resolver
from bayesmilter.checks.milter import check_milter
from bayesmilter.checks.postfix import callers, check_postfix
from bayesmilter.checks.result import CheckResult, warning
from bayesmilter.checks.sendmail import check_sendmail
from bayesmilter.checks.state import check_state
from bayesmilter.config.settings import Config
from bayesmilter.mta.postconf import PostfixConfig
from bayesmilter.mta.sendmail_cf import our_filter


def findings(
    config: Config, postfix: PostfixConfig | None, sendmail_cf: str | None, *, sends_mail: bool = True
) -> Iterator[CheckResult]:

    yield from check_state(config)
    yield from check_resolver(config)
    if postfix:
        yield from check_milter(config, sends_mail=sends_mail, is_called=bool(callers(config, postfix)))
        yield from check_postfix(config, postfix)
    elif sendmail_cf is not None:
        yield from check_milter(
            config, sends_mail=sends_mail, is_called=bool(our_filter(config, sendmail_cf))
        )
        yield from check_sendmail(config, sendmail_cf)
    else:
        yield from check_milter(config, sends_mail=sends_mail, is_called=False)
        yield warning(
            "this machine has no Postfix or Sendmail to check",
            "give yours the lines that `bayesmilter check` prints",
        )
    yield from check_release_timer(config)
    yield from check_feedback(config)
