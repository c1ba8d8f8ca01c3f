"""Fuzzes the parsers that we wrote: mbox, headers, MIME, HTML and features. Needs atheris; not run in CI.

python tests/benchmarks/fuzz.py -max_total_time=300 -timeout=3 NEW_FOLDER [FOLDER_OF_MAIL]...
"""

import io
import sys

import atheris

with atheris.instrument_imports(include=["bayesmilter"]):
    from bayesmilter.features.extract import read_nodes
    from bayesmilter.features.labels import feature_labels
    from bayesmilter.mail.message import stored_message
    from bayesmilter.mail.site import Site
    from bayesmilter.mailboxes.mbox import is_mbox, split_mbox

SITE = Site(authserv_id="mx.example.org", country="DE")


def read(raw):
    message = stored_message(raw, SITE)
    reading = read_nodes(message, SITE)
    assert set(reading.features().tolist()) <= feature_labels(reading).keys()
    assert len(message.identity) == 16
    if is_mbox(raw):
        for cut in split_mbox(raw[:100], io.BytesIO(raw[100:])):
            assert raw[cut.offset :].startswith(cut.data)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
