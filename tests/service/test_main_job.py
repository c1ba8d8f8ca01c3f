"""The main job, end to end. try_pip_installs.sh runs this file on each Python and each way to install."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rigs.generated_mail import GTUBE, ham, simple, spam, write_maildir
from rigs.waiting import wait_until

INSTALLED_SCRIPT = [Path(sys.executable).with_name("bayesmilter")]
PAUSE_SECONDS = 0.004  # long enough for libmilter to move a connection to another thread


def test_it_serves_the_starter_and_then_what_it_is_taught(make_service, make_postfix, workdir):
    service = make_service(program=INSTALLED_SCRIPT).start()
    postfix = make_postfix(smtpd_milters=service.address)
    assert postfix.deliver(simple(GTUBE))["X-Spam-Verdict"] == "spam"

    hams = write_maildir(workdir / "ham", map(ham, range(100)))
    spams = write_maildir(workdir / "spam", map(spam, range(100)))
    service.command("train", "--ham", hams, "--spam", spams)
    wait_until(lambda: service.metric("bayesmilter_model_starter") == 0, "the new model")

    unseen_spam, unseen_ham = spam(500, stored=False), ham(500, stored=False)
    wait_until(lambda: postfix.deliver(unseen_spam, ip="198.51.100.9")["X-Spam-Verdict"] == "spam")
    assert postfix.deliver(unseen_ham, ip="192.0.2.9")["X-Spam-Verdict"] == "ham"
    assert service.stop() == 0


def test_paused_and_interleaved_connections_each_get_their_own_answers(make_service):
    service = make_service(program=INSTALLED_SCRIPT).start()

    def converse(number):
        with service.connect(f"203.0.113.{number}", pause=PAUSE_SECONDS) as connection:
            messages = [ham(number, stored=False), simple(GTUBE)] * 3
            return [connection.send(raw).header("X-Spam-Verdict") for raw in messages]

    with ThreadPoolExecutor(8) as pool:
        conversations = list(pool.map(converse, range(1, 9)))

    for verdicts in conversations:
        assert set(verdicts[0::2]) <= {"ham", "unsure"}
        assert set(verdicts[1::2]) == {"spam"}
    assert service.metric("bayesmilter_restarts_total") == 0
