"""Times the commands and pages that depend on a large training set and many preferences. Needs root."""

import random
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bayesmilter.config.loading import load_config
from bayesmilter.mail.site import Site
from bayesmilter.model.preferences import Preferences, preferences_path
from bayesmilter.service.maintenance.preference_file import update_preference_file
from bayesmilter.store.counters import advance
from bayesmilter.store.database import chunks
from bayesmilter.store.preferences import PreferenceRow, add_preferences
from bayesmilter.store.teaching import Lesson, add_batch, teach
from bayesmilter.store.training_set import open_training_set
from bayesmilter.store.votes import LessonKind
from benchmarks import invented_mail
from benchmarks.bench import new_service, running, scratch
from benchmarks.meters import timed
from benchmarks.scorecard import parser_for, print_table, row
from rigs import box
from rigs.console import WebConsole
from rigs.dns_server import DnsServer
from rigs.postgresql import Postgresql
from rigs.reading import evidence_of

DISTINCT_MESSAGES = 5000
EACH_USERS = 100  # samples, and senders
LOOKUPS = 10_000


def fill(training, count):
    chance = random.Random(1)
    labels = [invented_mail.label_of(number) == "spam" for number in range(DISTINCT_MESSAGES)]
    evidence = [evidence_of(invented_mail.short(number)).to_bytes() for number in range(DISTINCT_MESSAGES)]
    places = ((n % DISTINCT_MESSAGES, f"user{n // EACH_USERS}@example.org") for n in range(count))
    lessons = (
        Lesson(chance.randbytes(16), evidence[n], labels[n], user, LessonKind.BULK) for n, user in places
    )
    teach(training, Site(), lessons, "invented")
    with training.writing():
        for numbers in chunks(range(count), EACH_USERS):
            add_batch(training, batch := advance(training, "batch"), "mail client")
            users = [(f"user{n // EACH_USERS}@example.org", f"news@shop{n % 5000}.example") for n in numbers]
            moves = [
                PreferenceRow(0, batch, user, time.time(), user, sender, True, 0, False)
                for user, sender in users
            ]
            add_preferences(training, moves)


def site(options):
    """as many preferences as samples, on SQLite; then `migrate` to PostgreSQL"""
    with scratch(options.work) as folder, scratch(options.work) as other:
        service = new_service(folder)
        config = load_config(service.config)
        with open_training_set(config) as training:
            fill(training, options.samples)
            seconds = timed(update_preference_file, training, config.state_dir)
        yield row("Writing a host's file of preferences", seconds, "{:.2f} s")
        preferences, senders = Preferences(preferences_path(config.state_dir)), range(LOOKUPS)
        asked = [(f"user{n}@example.org", s := f"news@shop{n % 5000}.example", True, s) for n in senders]
        seconds = timed(lambda: [preferences.of(*each) for each in asked])
        yield row("Looking up a preference", 1e6 * seconds / LOOKUPS, "{:.0f} µs")
        for words in (["train"], ["status"], ["block", "shop.example"], ["lessons"]):
            yield row(f"`{words[0]}`", timed(service.command, *words), "{:.2f} s")
        with running(WebConsole(service.folder, service).log_in()) as console:
            for path in ("", "senders", "senders?user=user7@example.org", "lessons"):
                yield row(f"/{path}", timed(console.fetch, path), "{:.2f} s")
        with running(Postgresql(other)) as server:
            service.configure(store=server.url)
            yield row("`migrate` to PostgreSQL", timed(service.command, "migrate"), "{:.0f} s")


if __name__ == "__main__":
    parser = parser_for(__doc__, {"site": site})
    parser.add_argument("--work", required=True, metavar="FOLDER", help="an absolute path with 12 GB free")
    parser.add_argument("--samples", type=int, default=1_000_000)
    arguments = parser.parse_args()
    box.enter()
    with running(DnsServer(53)):
        print_table({"site": site}, arguments.only, arguments)
