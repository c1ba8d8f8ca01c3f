"""bayesmilter as accuracy is measured: `train` writes the model, and the running milter gives the scores."""

import email
import re

from bayesmilter.cli.sources import MailInput
from bayesmilter.config.loading import load_config
from bayesmilter.mail.message import stored_message
from bayesmilter.mail.site import Site
from bayesmilter.mailboxes.index import read_index
from bayesmilter.store.publication import open_for_change
from bayesmilter.store.teaching import Lesson, teach
from bayesmilter.store.votes import ADMINISTRATOR, LessonKind
from benchmarks.bench import index_of, new_service, running, scratch
from rigs.postfix import Postfix
from rigs.waiting import free_port

PROBABILITY = "X-Spam-Probability"
RELAY = ("127.0.0.1", "localhost")  # behind it, the milter judges the client in the Received lines


class Served:
    def __init__(self, folder):
        self.service = new_service(folder, listen=f"inet:127.0.0.1:{free_port()}")

    def train(self, mail):
        self.service.command("train", "--index", index_of(mail, self.service.folder))

    def correct(self, mail):
        """As `train` of each single message would, but with one build."""
        config = load_config(self.service.config)
        readings = MailInput(config.site).evidence(iter(read_index(str(index_of(mail, self.service.folder)))))
        lessons = [Lesson(r.identity, r.blob, r.spam, ADMINISTRATOR, LessonKind.CORRECTION) for r in readings]
        with open_for_change(config) as database:
            teach(database, config.site, lessons, "mistakes")
        self.service.command("train")

    def probabilities(self, mail):
        """Each message comes with the client and the envelope that its headers record, if any."""
        service = self.service
        with running(service.start()), service.connect(*RELAY) as relayed, service.connect() as direct:
            outcomes = []
            for raw in (each.raw for each in mail):
                recorded = stored_message(raw, Site()).envelope
                envelope = {"sender": recorded.sender, "recipients": recorded.recipients}
                known = {key: value for key, value in envelope.items() if value}
                outcomes.append((relayed if recorded.client else direct).send(raw, **known))
        return [float(outcome.header(PROBABILITY)) for outcome in outcomes]

    def probabilities_behind_postfix(self, mail, *client):
        """From the delivered copies. All mail has the same envelope."""
        milter = self.service.address
        with (
            scratch() as folder,
            running(self.service.start()),
            running(Postfix(folder, smtpd_milters=milter)) as postfix,
        ):
            with postfix.smtp(*client) as session:
                sent = [session.submit(each.raw).queue_id for each in mail]
            copies = [email.message_from_bytes(path.read_bytes()) for path in postfix.delivered(len(sent))]
        found = {re.search(r"\sid (\w+)", copy["Received"])[1]: float(copy[PROBABILITY]) for copy in copies}
        return [found[queue_id] for queue_id in sent]
