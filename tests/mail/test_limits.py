"""Each message here is read under a cap on CPU time and memory that a quadratic step would burst."""

import multiprocessing
import resource
import time

import psutil
import pytest

from bayesmilter.features.extract import extract_stored
from rigs.costly_mail import COSTLY
from rigs.reading import SITE, html, labels_of, message_of, multipart

CPU_CAP_SECONDS = 20
MEMORY_CAP = 600 << 20


def nested(depth):
    opening = "".join(f"Content-Type: multipart/mixed; boundary=b{n}x\n\n--b{n}x\n" for n in range(depth))
    return opening + "\nthe pitch\n"


HOSTILE = {
    "50 MB of text": (lambda: "\n" + "some words here\n" * 3_200_000, "bytes"),
    "one long word": (lambda: "\n" + "a" * 20_000_000, "text"),
    "50,000 headers": (lambda: "X-A: b\n" * 50_000 + "\nbody", "headers"),
    "5,000 nested parts": (lambda: nested(5000), "nesting"),
    "100 nested parts": (lambda: nested(100), "nesting"),
    "5,000 nested messages": (lambda: "Content-Type: message/rfc822\n\n" * 5000, "nesting"),
    "a million parts": (lambda: multipart(*["\na"] * 1_000_000), "parts"),
    "a million unclosed tags": (lambda: html("<div><b>" * 500_000), "tags"),
    "formatting that is reopened": (lambda: html("".join(f"<p><b id={n}>x" for n in range(100_000))), "tags"),
    "nested links": (lambda: html("<a href=//a.example><table><td>word " * 100_000), "links"),
    "nested hidden text": (lambda: html('<span style="color:#fff">a' * 100_000), "tags"),
    "attributes": (lambda: html("<a " + " ".join(f"a{n}=1" for n in range(1_000_000)) + ">"), "text"),
    "attributes after quotes": (lambda: html("<a " + "".join(f'a{n}="<>"' for n in range(500_000))), "text"),
    "merged attributes": (
        lambda: html("".join(f"<html a{n} b{n} c{n} d{n}>" for n in range(99_000))),
        "text",
    ),
    "many pages": (lambda: multipart(*[html("".join(f"<p><b id={n}>x" for n in range(749)))] * 999), "tags"),
    "a style sheet": (lambda: html("<style>" + "@a .b /* " * 1_000_000), "text"),
    "links": (lambda: "\n" + "".join(f"http://h{n}.example/ " for n in range(100_000)), "links"),
    "broken base64": (lambda: "Content-Transfer-Encoding: base64\n\n" + "YWFh!" * 2_000_000, "text"),
    "addresses": (lambda: "From: " + '"(' * 200_000 + "\nTo: " + '"\\' * 200_000 + "\n\n", "headers"),
    "comments": (lambda: "To: " + "(" * 300_000 + "\nCc: " + "=?a" * 100_000 + "\n\n", "headers"),
}


def limits_hit_under_caps(name):
    raw = HOSTILE[name][0]().encode()
    size = psutil.Process().memory_info().vms + MEMORY_CAP
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))
    message = message_of(raw)
    extract_stored(message, SITE)
    assert HOSTILE[name][1] in message.limits_hit, message.limits_hit


@pytest.mark.parametrize("name", HOSTILE)
def test_past_a_limit_we_judge_what_we_have(name):
    process = multiprocessing.get_context("fork").Process(target=limits_hit_under_caps, args=(name,))
    process.start()
    process.join()
    assert process.exitcode == 0


def test_a_large_page_within_the_limits_reads_as_a_small_one():
    picture = f'<img src="data:image/png;base64,{"AAAA" * 300_000}">'
    rows = '<p><b>row</b><font color="white">secret</font><!-- <i>note</i> --></p>' * 1500
    message = message_of(html(picture + rows))
    assert (message.content.text.split(), message.limits_hit) == (["row"] * 1500, set())


def test_a_large_first_attachment_does_not_hide_the_text():
    attachment = (
        "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n" + ("A" * 76 + "\n") * 250_000
    )
    assert "text: the pitch" in labels_of(multipart(attachment, "\nthe pitch"))


def test_a_large_attached_text_does_not_hide_the_text():
    attachment = "Content-Type: text/csv\nContent-Disposition: attachment\n\n" + "1,2,3\n" * 1_000_000
    assert "text: the pitch" in labels_of(multipart(attachment, html("the pitch")))


@pytest.mark.parametrize(
    "preamble",
    [
        f'<div style="display:none">{"meeting notes " * 100_000}</div>',
        f'<div style="display:none">{"meeting notes " * 500_000}</div>',
        f"<!-- {'meeting notes ' * 500_000} -->",
        "<b></b>" * 50_000,
        "&nbsp;\u200c " * 100_000,
        "visible words " * 100_000,
    ],
    ids=["hidden", "hidden past the limit", "a comment", "empty tags", "blanks", "visible"],
)
def test_a_long_preamble_does_not_hide_the_text(preamble):
    assert "text: the pitch" in labels_of(html(f"{preamble}<p>the pitch</p>"))


def cost_of(raw, results):
    message_of(html("<a href=//é.example style='color:red'>é")).content  # noqa: B018
    before, began = psutil.Process().memory_info().rss, time.process_time()
    extract_stored(message_of(raw), SITE)
    results.put(
        (time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before)
    )


@pytest.mark.parametrize("name", COSTLY)
def test_costly_mail_stays_far_from_the_limits_of_its_process(name):
    make, count = COSTLY[name]
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    process = context.Process(target=cost_of, args=(make(count).encode(), results))
    process.start()
    process.join(CPU_CAP_SECONDS)
    process.kill()
    assert process.exitcode == 0
    seconds, memory = results.get()
    print(f"{name}: {seconds:.2f} s, {memory >> 20} MiB")
    assert memory < 200 << 20
