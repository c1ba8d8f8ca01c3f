"""The speed benchmark's sections for the running milter."""

import re
import subprocess
from base64 import encodebytes
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks import invented_mail
from benchmarks.bench import running, scratch
from benchmarks.load import CLIENT, Delivery, cost, latencies
from benchmarks.meters import family, interleaved, sampled_pss, timed
from benchmarks.resolver import SELECTOR
from benchmarks.scorecard import at_least, at_most, ratio_row, row, under
from rigs.documents import pdf, qr_code
from rigs.generated_mail import simple
from rigs.postfix import Postfix
from rigs.reading import multipart
from rigs.signing import key
from rigs.waiting import free_port

CONNECTIONS = (1, 8)
HALF, QUARTER = at_most(1 / 2), at_most(1 / 4)
MAX_WARMING_PASSES = 10
WARM_SHARE = 0.02  # of the first pass's DNS questions
SIGNED_MESSAGES = 400
POSTFIX_MESSAGES = 500
CROWD = 100
CROWD_MESSAGES = 3000
CROWD_DNS_SECONDS = 0.1
CROWD_MESSAGE_SECONDS = 0.3
MEGABYTES = (10, 50, 100)
FLAT = at_most(1.1)


def milter(arena):
    """CPU, latency and memory on a unix socket, over those of rspamd's classifier"""
    with arena.ours() as (_, us), arena.rspamd() as peer:
        for name, mail in arena.deliveries.items():
            for each in (us, peer):
                _warm(arena, partial(Delivery.to_milter, milter=each), mail)
            for connections in CONNECTIONS:
                runs = [partial(_milter_cost, each, mail, connections) for each in (us, peer)]
                ours, theirs = interleaved(runs, arena.rounds)
                what = f"Classifier, {name}, {connections} at once"
                yield ratio_row(f"{what}: CPU", ours["cpu"], theirs["cpu"], "ms", HALF)
                if connections == 1:
                    yield ratio_row(f"{what}: p99 latency", ours["p99"], theirs["p99"], "ms", HALF)
        yield ratio_row("Classifier: memory (PSS)", ours["pss"], theirs["pss"], "MiB", QUARTER)


def signed(arena):
    """what a DKIM signature adds to the CPU of a 20 KB message, with a warm cache"""
    text = "\n".join(f"<p>Line {number} of the order, with  two items.</p>" for number in range(430))
    raws = [simple(f"{number}\n{text}", "Content-Type: text/html") for number in range(500)]
    kinds = (raws, [key(SELECTOR).sign(raw, "example.net") for raw in raws])
    with arena.ours() as (service, us):
        runs = [partial(_milter_cost, us, list(map(Delivery.of, each)), 1) for each in kinds]
        interleaved(runs, 1)
        without, with_signature = (each["cpu"] for each in interleaved(runs, arena.rounds))
        assert service.metric("bayesmilter_dkim_results_total", outcome="pass") >= len(raws)
    detail = f"{with_signature:.2f} and {without:.2f} ms"
    yield row("A signature on 20 KB: added CPU", with_signature - without, "{:.2f} ms", at_most(0.25), detail)


def authenticated(arena):
    """CPU for signed mail over rspamd's with SPF, DKIM and DMARC. Cold mail has new domains and clients"""

    def signed_mail(mail):
        return [each.signed() for each in _from_strangers(arena, mail, SIGNED_MESSAGES)]

    def run(each, batches, connections):
        return _milter_cost(each, next(batches), connections)

    with arena.ours() as (_, us), arena.rspamd(authenticates=True) as peer:
        for name, mail in arena.deliveries.items():
            spread = mail[:: max(len(mail) // SIGNED_MESSAGES, 1)]
            known = signed_mail(spread)
            for each in (us, peer):
                _warm(arena, partial(Delivery.to_milter, milter=each), known)
                results = [one.to_milter(each).header("Authentication-Results") or "" for one in known]
                for method in ("spf", "dkim", "dmarc"):
                    assert sum(f"{method}=pass" in one for one in results) > 0.95 * len(known), results[:3]
            for connections in CONNECTIONS:
                new = [signed_mail(spread) for _ in range(arena.rounds)]
                for cache, batches in (("warm", [known] * arena.rounds), ("cold", new)):
                    runs = [partial(run, each, iter(batches), connections) for each in (us, peer)]
                    ours, theirs = interleaved(runs, arena.rounds)
                    what = f"Signed, {name}, {connections} at once, {cache}: CPU"
                    yield ratio_row(what, ours["cpu"], theirs["cpu"], "ms", HALF)


def documents(arena):
    """CPU for a short message with a PDF or a QR code"""
    page = "BT/F 9 Tf 9 700 Td" + "(Line of the invoice, with its price)Tj 0 -10 Td" * 60 + "ET"
    files = {
        "no file": b"",
        "a PDF of one page": pdf(page),
        "a PDF of 3 MB": pdf(page + "\n%" + "x" * 3_000_000),
        "a QR code in a PNG": qr_code("PNG"),
        "a QR code in a PDF": qr_code("PDF"),
    }
    with arena.ours() as (service, us):
        for what, data in files.items():
            part = "Content-Type: application/x\nContent-Transfer-Encoding: base64\n\n"
            part += encodebytes(data).decode()
            delivery = Delivery.of(
                b"From: a@example.net\n" + multipart("\nPlease see the file.", part).encode()
            )
            delivery.to_milter(us)
            [found] = interleaved([partial(_milter_cost, us, [delivery] * 100, 1)], arena.rounds)
            yield row(f"A short message with {what}: CPU", found["cpu"], "{:.1f} ms")
        assert not service.metric("bayesmilter_limits_total")


def postfix(arena):
    """behind Postfix, one message at a time: CPU over rspamd's, TCP against a unix socket, and throughput"""
    subprocess.run(["ip", "address", "replace", CLIENT, "dev", "lo"], check=True)  # in the box's own network
    with ExitStack() as stack:
        _, unix = stack.enter_context(arena.ours())
        _, tcp = stack.enter_context(arena.ours(listen=f"inet:127.0.0.1:{free_port()}"))
        filters = (unix, tcp, stack.enter_context(arena.rspamd()), None)
        senders = [partial(Delivery.to_postfix, postfix=stack.enter_context(_postfix(f))) for f in filters]
        for name, whole in arena.deliveries.items():
            mail = whole[:: max(len(whole) // POSTFIX_MESSAGES, 1)]
            runs = []
            for each, send in zip(filters, senders, strict=True):
                _warm(arena, send, mail if each in (unix, tcp) else mail[:20])
                runs.append(partial(cost, send, mail, 1, each.pids if each else []))
            ours, over_tcp, theirs, bare = interleaved(runs, arena.rounds)
            what = f"Behind Postfix, {name}"
            yield ratio_row(f"{what}: CPU over rspamd's", ours["cpu"], theirs["cpu"], "ms")
            for measure, rates, target in (
                ("TCP over a unix socket", (over_tcp, ours), at_least(0.85)),
                ("throughput over that with rspamd", (ours, theirs), None),
                ("throughput over that with no milter", (ours, bare), None),
            ):
                yield ratio_row(
                    f"{what}: {measure}", *(r["rate"] for r in rates), "messages a second", target
                )


def crowd(arena):
    """100 connections at once, with new domains, DNS answers in 100 ms, and 300 ms from MAIL to the end"""
    mail = _from_strangers(arena, arena.deliveries["generated"], CROWD_MESSAGES)
    arena.resolver.delay.value = CROWD_DNS_SECONDS
    with arena.ours() as (service, us), sampled_pss(partial(family, us.pids)) as memory:
        latencies(partial(Delivery.to_milter, milter=us, pause=CROWD_MESSAGE_SECONDS), mail, CROWD)
        waits = service.metric("bayesmilter_dns_waits_total")
        unanswered = service.metric("bayesmilter_sender_domains_total", outcome="no_answer")
    arena.resolver.delay.value = 0
    detail = f"of {len(mail):,}; {unanswered:.0f} were judged with no answer"
    yield row(f"{CROWD} connections: messages that waited for DNS", waits, "{:.0f}", at_most(0), detail)
    yield row(f"{CROWD} connections: peak memory (PSS)", max(memory), "{:.0f} MiB", under(250))


def large(arena):
    """one message of 10, 50 and 100 MB, of text and of attachments, each to a new service"""

    def run(delivery):
        with arena.ours() as (_, us):
            arena.deliveries["generated"][0].to_milter(us)
            seconds = timed(delivery.to_milter, us)
            return {"ms": 1000 * seconds, "peak": max(map(_peak_rss_mib, family(us.pids)))}

    small, big, huge = MEGABYTES
    for kind in ("text", "attachments"):
        mail = [Delivery.of(invented_mail.large(kind, size * 10**6)) for size in MEGABYTES]
        of_small, of_big, of_huge = interleaved([partial(run, each) for each in mail], arena.rounds)
        measure = f"One message of {kind}: time for {big} MB over {small} MB"
        yield ratio_row(measure, of_big["ms"], of_small["ms"], "ms", at_most(big / small))
        measure = f"One message of {kind}: a worker's peak memory for {huge} MB over {big} MB"
        yield ratio_row(measure, of_huge["peak"], of_big["peak"], "MiB", FLAT)


def _milter_cost(each, mail, connections):
    return cost(partial(Delivery.to_milter, milter=each), mail, connections, each.pids)


def _warm(arena, send, mail):
    """Each of rspamd's workers has its own caches, so send the mail until hardly any questions come."""
    asked = []
    for _ in range(MAX_WARMING_PASSES):
        before = arena.resolver.questions.value
        latencies(send, mail, max(CONNECTIONS))
        asked.append(arena.resolver.questions.value - before)
        if asked[-1] <= asked[0] * WARM_SHARE:
            return


def _from_strangers(arena, mail, count):
    return [mail[n % len(mail)].from_stranger(next(arena.strangers)) for n in range(arena.scaled(count))]


@contextmanager
def _postfix(each):
    """It refuses mail if the filter fails, and discards what it accepts."""
    address = each.address if each else ""
    kind, _, path = address.partition(":")
    settings = {
        "smtpd_milters": "unix:/milter" if kind == "unix" else address,
        "milter_default_action": "tempfail",
        "virtual_transport": "discard",
        "smtpd_peername_lookup": "no",
    }
    with scratch() as folder, running(Postfix(folder, **settings)) as server:
        if kind == "unix":  # smtpd is chrooted
            (server.queue / "milter").hardlink_to(path)
            (server.queue / "milter").chmod(0o666)
        yield server


def _peak_rss_mib(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
