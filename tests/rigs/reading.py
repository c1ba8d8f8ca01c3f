"""Reads a message in this process, as `score` would."""

from bayesmilter.features.extract import extract, extract_stored, read_nodes
from bayesmilter.features.labels import feature_labels
from bayesmilter.mail.message import stored_message
from bayesmilter.mail.site import Site

SITE = Site()


def message_of(raw, site=SITE):
    return stored_message(raw.encode() if isinstance(raw, str) else raw, site)


def evidence_of(raw, site=SITE, results=None):
    message = message_of(raw, site)
    return extract_stored(message, site) if results is None else extract(message, site, results, None)


def labels_of(raw, site=SITE, results=None):
    """The readable text of each of the message's features."""
    reading = read_nodes(message_of(raw, site), site, results)
    labels = feature_labels(reading)
    return {labels[feature][1] for feature in reading.features().tolist()}


def words_of(raw):
    return message_of(raw).content.text.split()


def html(page):
    return f"Content-Type: text/html; charset=utf-8\n\n{page}"


def multipart(*parts, kind="mixed", boundary="edge"):
    body = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f'Content-Type: multipart/{kind}; boundary="{boundary}"\n\n{body}--{boundary}--\n'
