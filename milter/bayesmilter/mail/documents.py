"""The words and links of PDFs, and the QR codes in pictures. Nothing in them is fetched or run.

Honest files can be costly to decode, which must not count against their message as a costly page does. So
a process of its own decodes them, within a budget. Only it loads the libraries, and only when needed.
"""

import os
from contextlib import closing
from functools import cache
from io import BytesIO
from typing import Any

from bayesmilter.processes.limits import Fault, TimeLimit
from bayesmilter.processes.reader import ReaderProcess

MAX_DOCUMENTS = 4  # of one message
MAX_DOCUMENT_BYTES = 4 << 20
MAX_PAGES = 2
MAX_CHARACTERS = 10_000
MAX_PIXELS = 16_000_000
SCANNED_SIZE = 1200  # pixels
CPU_SECONDS, SECONDS = 0.3, 1.0  # for all of a message's documents
LITTLE_TEXT = 600  # characters

PDF_SIGNATURE = b"%PDF-"
PICTURE_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM", b"RIFF")


def read_documents(documents: list[bytes], find_codes: bool) -> str | None:
    """Their text, with their links as text too. None if that takes more than the budget."""
    return _decoder(os.getpid()).map([(documents, find_codes)])[0].value


def start_decoder() -> None:
    """Forked later, it would keep a stale copy of each page that this process goes on to change."""
    _decoder(os.getpid()).start()


@cache
def _decoder(_pid: int) -> ReaderProcess[tuple[list[bytes], bool], str | None]:
    """A forked process needs one of its own."""
    return ReaderProcess(_decode)


def _decode(work: tuple[list[bytes], bool], fault: Fault | None) -> str | None:
    if fault:
        return None
    documents, find_codes = work
    if any(not each.startswith(PICTURE_SIGNATURES) for each in documents):
        import pypdfium2  # noqa: F401
    if find_codes:
        import PIL.WebPImagePlugin  # noqa: F401  # or Pillow would load all of its formats to find this one
        import zxingcpp  # noqa: F401
    with TimeLimit(SECONDS, CPU_SECONDS):
        texts = [
            _picture_text(each) if each.startswith(PICTURE_SIGNATURES) else _pdf_text(each, find_codes)
            for each in documents
        ]
    return "\n".join(texts).encode(errors="ignore").decode()


def _pdf_text(data: bytes, find_codes: bool) -> str:
    import pypdfium2

    texts = []
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            for number in range(min(len(document), MAX_PAGES)):
                page = document[number]
                characters = page.get_textpage()
                text = characters.get_text_range(0, min(characters.count_chars(), MAX_CHARACTERS))
                texts += [text, *_pdf_links(document, page)]
                if find_codes and not number and len(text) < LITTLE_TEXT:
                    texts.append(
                        _codes(page.render(SCANNED_SIZE / max(*page.get_size(), 1), grayscale=True).to_pil())
                    )
    except (pypdfium2.PdfiumError, ValueError):  # damaged, or locked with a password
        pass
    return "\n".join(texts)


def _pdf_links(document: Any, page: Any) -> list[str]:
    import ctypes

    from pypdfium2 import raw

    links: list[str] = []
    place, link, target = ctypes.c_int(0), raw.FPDF_LINK(), ctypes.create_string_buffer(2000)
    while len(links) < 100 and raw.FPDFLink_Enumerate(page, ctypes.byref(place), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and 0 < raw.FPDFAction_GetURIPath(document, action, target, len(target)) <= len(target):
            links.append(target.value.decode(errors="replace"))
    return links


def _picture_text(data: bytes) -> str:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # it would warn; the size is checked below
    try:
        picture = Image.open(BytesIO(data), formats=("PNG", "JPEG", "GIF", "BMP", "WEBP"))
        picture.draft("L", (SCANNED_SIZE // 2, SCANNED_SIZE // 2))
        if picture.width * picture.height > MAX_PIXELS or min(picture.size) < 21:  # the smallest code
            return ""
        if picture.has_transparency_data:
            return _codes(
                Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
            )
        return _codes(picture)
    except (OSError, ValueError, SyntaxError, EOFError):  # Pillow's words for a damaged file
        return ""


def _codes(picture: Any) -> str:
    import zxingcpp

    grey = picture.convert("L")
    grey = grey.reduce(max(grey.size) // SCANNED_SIZE) if max(grey.size) >= 2 * SCANNED_SIZE else grey
    return "\n".join(
        code.text[:2000] for code in zxingcpp.read_barcodes(grey, zxingcpp.barcode_formats_from_str("QRCode"))
    )
