"""Print our speed beside rspamd's and bogofilter's, as a Markdown table of ratios and their targets.

Needs root, bogofilter, redis-server and a quiet machine. The settings are the defaults, with the log,
the metrics and DNS from a loopback resolver. Runs are interleaved, and each figure is a median.
CPU and memory are those of all of a filter's processes. PSS shares the pages of Python and numpy with this
program, which flatters ours a little.
"""

import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import rspamd
from benchmarks.arena import Arena
from benchmarks.bogofilter import Bogofilter
from benchmarks.scorecard import parser_for, print_table
from benchmarks.speed_commands import bulk, evaluate, growth, startup
from benchmarks.speed_milter import authenticated, crowd, documents, large, milter, postfix, signed
from rigs import box

SECTIONS = {
    run.__name__: run
    for run in (
        milter,
        authenticated,
        signed,
        documents,
        postfix,
        crowd,
        large,
        bulk,
        evaluate,
        startup,
        growth,
    )
}
AGAINST_RSPAMD = {"milter", "authenticated", "postfix"}


def main():
    parser = parser_for(__doc__, SECTIONS)
    parser.set_defaults(only=[name for name in SECTIONS if name != "growth"])
    option = parser.add_argument
    option("--work", type=absolute, required=True, metavar="FOLDER", help="generated mail is kept here")
    option("--rspamd-root", type=absolute, metavar="FOLDER", help="a Debian tree with rspamd 4 installed")
    option("--corpora", type=absolute, metavar="FOLDER", help="real mail, as for accuracy.py and today.py")
    option("--scale", type=float, default=1, help="a share of the full sizes, for a quick look")
    option("--rounds", type=int, default=3, help="runs behind each median (default: 3)")
    options = parser.parse_args()
    tree = options.rspamd_root
    if AGAINST_RSPAMD & set(options.only) and not (tree and (tree / "usr/bin/rspamd").exists()):
        parser.error("--rspamd-root must name a Debian tree with rspamd installed: see docs/speed.md")
    box.enter()
    programs = [f"bayesmilter {version('bayesmilter')} on Python {platform.python_version()}"]
    programs += [f"rspamd {rspamd.version(tree)}"] if tree else []
    programs += [f"bogofilter {Bogofilter.version()}"] if "bulk" in options.only else []
    cores = len(os.sched_getaffinity(0))
    print(f"{', '.join(programs)}; {cores} {platform.machine()} cores; medians of {options.rounds}.\n")
    with Arena(options) as arena:
        print_table(SECTIONS, options.only, arena)


def absolute(text):
    return Path(text).absolute()


if __name__ == "__main__":
    main()
