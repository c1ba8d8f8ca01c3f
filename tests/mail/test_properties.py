"""No bytes make reading fail. tests/benchmarks/fuzz.py searches the same property far longer."""

from hypothesis import given, settings
from hypothesis import strategies as st

from rigs.reading import evidence_of, message_of

PIECES = """From:|To:|Date:|Received: from h (n [192.0.2.1]) by x;|Subject:|Return-Path:|\n|\n\n|\n |\0
|Content-Type: text/html|Content-Type: multipart/alternative; boundary=b|\n--b\n|Content-Type: message/rfc822
|Content-Transfer-Encoding: base64|; charset=|utf-16|=?|?b?|?q?|?=|<|>|@|"|xn--|.|://|<a href="//|<style>|{|}
|<p style="font-size:0">|1 Jan 0000 00:00|+9999|é|\U0001f600""".split("|")
MAIL = st.lists(st.sampled_from([piece.encode() for piece in PIECES]) | st.binary(max_size=4), max_size=40)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(MAIL.map(b"".join))
def test_any_bytes_give_sorted_distinct_features_whatever_the_line_ends(raw):
    raw = raw.replace(b"\r", b"")
    features = evidence_of(raw).features.tolist()
    assert features == sorted(set(features))
    assert evidence_of(raw.replace(b"\n", b"\r\n")).features.tolist() == features
    assert message_of(raw.replace(b"\n", b"\r\n")).identity == message_of(raw).identity
