"""Times `find` and the console's pages on a large journal of invented messages. Needs root."""

import random
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from msgspec import msgpack

from bayesmilter.config.loading import load_config
from bayesmilter.store.database import chunks
from bayesmilter.store.journal import JournalEntry, append, open_journal, others_have_had
from bayesmilter.store.search import ENTRIES_PER_STEP, index_entries
from bayesmilter.units import DAY
from benchmarks.bench import new_service, running, scratch
from benchmarks.meters import timed
from benchmarks.scorecard import parser_for, print_table, row, under
from rigs import box
from rigs.console import WebConsole
from rigs.dns_server import DnsServer
from rigs.generated_mail import SYLLABLES
from rigs.postgresql import Postgresql

OLDEST = "000000000000"


def entries(count):
    chance, now, parts = random.Random(1), time.time(), msgpack.encode([0.0] * 9)
    words = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(5000)]
    for number in range(count):
        name, probability = chance.choice(words), chance.betavariate(0.08, 0.2)
        author = f"news@{name}.example"
        yield JournalEntry(
            chance.randbytes(16), now - 13 * DAY * (1 - number / count), "mx", f"{number:010X}",
            f"{number:012x}", f"192.0.2.{number % 250}", f"bounce@mail.{name}.example",
            f"user{number % 200}@example.org", author,
            f"The {name} company <{author}>".encode(), " ".join(chance.choices(words, k=7)).encode(),
            f"{chance.getrandbits(96):x}@{name}.example".encode(), probability,
            "ham" if probability < 0.3 else "unsure" if probability < 0.9 else "spam", "accept", "score", "m",
            parts, False, False,
        )  # fmt: skip


def measured(name, options, is_shared):
    with ExitStack() as stack:
        service = new_service(stack.enter_context(scratch(options.work)))
        service.configure(journal={"max_megabytes": 100_000})
        if is_shared:
            service.configure(
                store=stack.enter_context(running(Postgresql(stack.enter_context(scratch(options.work))))).url
            )
        with open_journal(load_config(service.config)) as journal:
            for some in chunks(entries(options.messages), ENTRIES_PER_STEP):
                with journal.writing():
                    append(journal, [(entry, b"") for entry in some])
                index_entries(journal)
            if is_shared:
                journal.execute("ANALYZE")  # as autovacuum soon would
            seconds = timed(partial(others_have_had, journal, "news@absent.example", set()))
            yield row(f"{name}: earlier mail of a junked sender", seconds, "{:.3f} s", under(0.1))
        console = stack.enter_context(running(WebConsole(service.folder, service))).log_in()
        runs = {"`find`, with no match": lambda: service.command("find", "absent", check=False)}
        for path in (
            "",
            "messages",
            "messages?q=absent",
            f"messages/{OLDEST}",
            "review",
            "thresholds",
        ):
            runs[f"/{path}"] = partial(console.fetch, path)
        for what, run in runs.items():
            yield row(f"{name}: {what}", median(timed(run) for _ in range(3)), "{:.2f} s", under(1))


def sqlite(options):
    """the median of three, from a warm disk cache"""
    return measured("SQLite", options, False)


def postgresql(options):
    """the same"""
    return measured("PostgreSQL", options, True)


if __name__ == "__main__":
    sections = {"sqlite": sqlite, "postgresql": postgresql}
    parser = parser_for(__doc__, sections)
    parser.add_argument("--work", required=True, metavar="FOLDER", help="an absolute path with 4 GB free")
    parser.add_argument("--messages", type=int, default=2_000_000)
    arguments = parser.parse_args()
    box.enter()
    with running(DnsServer(53)):
        print_table(sections, arguments.only, arguments)
