"""Mail whose cost could grow faster than its size. Each maker takes how often to repeat its costly piece."""

import base64

from rigs.reading import html, multipart


def attributes(count):
    return "".join(f" a{number:x}" for number in range(count))


def styled(sheet, body):
    return html(f"<style>{sheet}</style>{body}")


def encoded_message(raw):
    head = "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    return multipart(head + base64.encodebytes(raw.encode()).decode())


# With a count that brings each near the limits.
COSTLY = {
    "at signs in a sheet": (lambda n: styled("@" * n, "hi"), 200_000),
    "a cloned anchor": (lambda n: html(f"<p><a href=x{attributes(n // 5)}>{'<p>x' * n}"), 14_000),
    "nested anchors": (
        lambda n: html("<svg>" + "<a href=x>" * (n // 95) + "\U0001f600" + "word " * n),
        95_000,
    ),
    "encoded words": (
        lambda n: multipart("Content-Type: text/plain; name=" + " =?a" * n + "\n\nhi"),
        100_000,
    ),
    "international hosts": (
        lambda n: "\n" + "".join(f"http://{chr(0x4E00 + k) * 250}/\n" for k in range(n)),
        1000,
    ),
    "nested messages": (lambda n: "Content-Type: message/rfc822\n\n" * 250 + "x" * n, 9_000_000),
    "parts under base64": (
        lambda n: encoded_message("Content-Type: multipart/mixed; boundary=c\n\n" + "--c\n" * n),
        1_700_000,
    ),
    "rules for all": (lambda n: styled("*{color:red}" * n, "<p style='color:#fff'>a</p>" * n), 7000),
    "many selectors": (
        lambda n: styled("".join(f"p .c{k}{{display:none}}" for k in range(n)), "<p><i>a</i>" * n),
        4000,
    ),
    "long selectors": (lambda n: styled("q " + "div " * 30 + "{display:none}", "<div>a" * n), 4000),
    "sibling selectors": (
        lambda n: styled("q~p~p~p{display:none}p:nth-child(2){opacity:0}", "<p>a" * n),
        14_000,
    ),
    "relational selectors": (
        lambda n: styled("i:has(i:has(i q)){display:none}i:has(q){opacity:0}", "<i>a" * n),
        4000,
    ),
    "variables": (
        lambda n: styled(
            "*{" + "".join(f"--v{k}:" + f"var(--v{k + 1})" * 9 + ";" for k in range(9)) + "--v9:a}",
            "<p style='color:var(--v0)'>a" * n,
        ),
        7000,
    ),
    "nested faint text": (lambda n: html("<span style='color:#fff;font-size:90%;opacity:.99'>a" * n), 9000),
    "many colours": (
        lambda n: html("".join(f"<p style='color:rgb({k},1,1);background:#{k:06}'>a" for k in range(n))),
        9000,
    ),
    "open blocks": (lambda n: styled("@media all{" * n, "hi"), 40_000),
    "mixed scripts": (lambda n: "\n" + "aа\u200b" * n, 150_000),
    "calendar lines": (lambda n: "Content-Type: text/calendar\n\n" + 'SUMMARY;"' * n, 50_000),
}
