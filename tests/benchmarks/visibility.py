"""How often the visible words of real HTML mail agree with Chromium's. Run it as root."""

import argparse
import email
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bayesmilter.mail.charsets import decode_text
from bayesmilter.mail.html.page import read_html
from bayesmilter.mailboxes.index import read_index
from rigs import box
from rigs.browser import disagreement, texts_in_browser, words_in

TOLERANCE = 0.05


def pages_of(index):
    for location in read_index(index):
        for part in email.message_from_bytes(location.read()).walk():
            if part.get_content_type() == "text/html":
                yield (
                    location.name,
                    decode_text(part.get_payload(decode=True), part.get_content_charset() or ""),
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("indexes", nargs="+", metavar="INDEX")
    for index in parser.parse_args().indexes:
        names, pages = zip(*pages_of(index), strict=True)
        agreed = 0
        for name, page, theirs in zip(names, pages, texts_in_browser(pages), strict=True):
            ours = read_html(page, page.count("<")).text
            if disagreement(ours, theirs) <= TOLERANCE:
                agreed += 1
            else:
                extra, lacking = words_in(ours) - words_in(theirs), words_in(theirs) - words_in(ours)
                print(f"  {name}: has {list(extra)[:8]} too, and lacks {list(lacking)[:8]}", file=sys.stderr)
        print(f"{index}: {agreed} of {len(pages)} pages, {agreed / len(pages):.1%}")


if __name__ == "__main__":
    box.enter()
    main()
