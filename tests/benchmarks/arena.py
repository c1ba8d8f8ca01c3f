"""One run of the speed benchmark: its options, its mail, and the trained filters, each made when needed."""

import itertools
import shutil
from contextlib import ExitStack, contextmanager
from functools import cached_property

from benchmarks import invented_mail, rspamd
from benchmarks.bench import index_of, new_service, read_mail, running, scratch
from benchmarks.load import Delivery, Filter
from benchmarks.mail_cache import MailCache
from benchmarks.resolver import Resolver
from benchmarks.served import PROBABILITY

MESSAGES = 2000  # of each kind of mail
REAL_MAIL = {"spamassassin": ["spamassassin"], "lists": ["lists"], "recent": ["commercial", "recent-spam"]}
FEWEST_MESSAGES = 360  # half of them still train a model of the site's own


class Arena(ExitStack):
    def __init__(self, options):
        super().__init__()
        self.options = options
        self.rounds = options.rounds
        options.work.mkdir(parents=True, exist_ok=True)
        self.cache = MailCache(options.work)
        self.resolver = self.enter_context(running(Resolver()))
        self.strangers = itertools.count()

    def scaled(self, count):
        return max(round(count * self.options.scale), FEWEST_MESSAGES)

    @cached_property
    def real_mail(self):
        folder = self.options.corpora
        return {
            name: [each for part in parts for each in read_mail(folder / part / "index")]
            for name, parts in (REAL_MAIL.items() if folder else ())
        }

    @cached_property
    def corpora(self):
        """By name. Every other message is learned, and the rest are sent."""
        count = self.scaled(MESSAGES)
        real = {name: mail[:: max(len(mail) // count, 1)] for name, mail in self.real_mail.items()}
        return real | {"generated": self.cache.listed(invented_mail.recent, count)}

    @cached_property
    def learned(self):
        return [each for mail in self.corpora.values() for each in mail[::2]]

    @cached_property
    def deliveries(self):
        return {name: [Delivery.of(each.raw) for each in mail[1::2]] for name, mail in self.corpora.items()}

    @cached_property
    def trained(self):
        """A Service that is not running."""
        service = new_service(self.enter_context(scratch(self.options.work)))
        service.command("train", "--index", index_of(self.learned, service.folder))
        return service

    @contextmanager
    def ours(self, **milter):
        """A new service, and its Filter. The socket is in memory, and the state on disk."""
        with scratch() as folder, scratch(self.options.work) as disk:
            service = new_service(folder, **milter)
            service.configure(state_dir=shutil.copytree(self.trained.state_dir, disk / "state"))
            with running(service.start()):
                yield service, Filter(service.address, [service.process.pid], PROBABILITY)

    @contextmanager
    def rspamd(self, authenticates=False):
        with (
            scratch() as folder,
            running(rspamd.Rspamd(folder, self.options.rspamd_root, authenticates)) as server,
        ):
            server.train(self.learned)
            yield Filter(server.address, server.pids, rspamd.VERDICT_HEADER)
