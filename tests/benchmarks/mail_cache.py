"""Invented mail on disk. It is written once, and again when its generator changes."""

import shutil
import sys
import zlib
from pathlib import Path

from benchmarks import invented_mail
from benchmarks.bench import read_mail
from benchmarks.invented_mail import label_of
from rigs.generated_mail import write_index, write_maildir, write_mbox

LABELS = ("ham", "spam")
WRITERS = {"Maildir": write_maildir, "mbox": write_mbox}


class MailCache:
    def __init__(self, folder):
        self._folder = folder
        self._version = f"{zlib.crc32(Path(invented_mail.__file__).read_bytes()):08x}"

    def listed(self, make, count):
        """`count` messages from `invented_mail.short` or `recent`, each in a file."""

        def write(folder):
            write_index(folder, ((label_of(number), make(number)) for number in range(count)))

        return read_mail(self._cached(f"{make.__name__}-{count}", write) / "index")

    def mailboxes(self, form, count):
        """Short mail in a Maildir or an mbox for each label."""

        def write(folder):
            for label in LABELS:
                numbers = (number for number in range(count) if label_of(number) == label)
                WRITERS[form](folder / label, map(invented_mail.short, numbers))

        folder = self._cached(f"{form}-{count}", write)
        return {label: folder / label for label in LABELS}

    def _cached(self, name, write):
        folder = self._folder / name
        stamp = folder / "generator"
        if not stamp.exists() or stamp.read_text() != self._version:
            print(f"Writing {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            write(folder)
            stamp.write_text(self._version)
        return folder
