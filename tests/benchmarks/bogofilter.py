"""The peer bogofilter, with its default settings and a word list of its own."""

import subprocess

from benchmarks.bench import only

LEARN = {"ham": "-n", "spam": "-s"}
SCORE = "-TT"
DEFAULT_CUTOFF = 0.99
FAILED = 3  # lower exit statuses are verdicts


class Bogofilter:
    def __init__(self, folder):
        self.command = ["bogofilter", "-C", "-d", folder]

    def train(self, mail):
        for label, option in LEARN.items():
            if paths := [each.path for each in only(label, mail)]:
                self.run(option, paths)

    correct = train

    def probabilities(self, mail):
        lines = self.run(SCORE, [each.path for each in mail]).splitlines()
        assert len(lines) == len(mail)
        return [float(line.split()[-1]) for line in lines]

    def run(self, option, paths, *, mbox=False):
        """`bogofilter -b` on files, Maildirs or mboxes."""
        names = "".join(f"{path}\n" for path in paths)
        command = [*self.command, option, "-b", *["-M"] * mbox]
        done = subprocess.run(command, input=names, capture_output=True, text=True)
        assert 0 <= done.returncode < FAILED, done.stderr
        return done.stdout

    @staticmethod
    def version():
        return subprocess.check_output(["bogofilter", "-V"], text=True).split()[2]
