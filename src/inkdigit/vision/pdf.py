"""PDF pages as pictures."""

import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from PIL import Image

from inkdigit.errors import InkdigitError

DOTS_PER_POINT = 200 / 72
LONGEST_SIDE = 3200
_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents


def is_pdf(head: bytes) -> bool:
    return b"%PDF" in head


def page_count(path: Path) -> int:
    with _document(path) as document:
        return len(document)


def render(source: str | Path | bytes) -> Image.Image:
    """The first page at 200 dots an inch, or fewer where that would be huge."""
    with _document(source) as document:
        document.init_forms()
        page = document[0]
        scale = min(DOTS_PER_POINT, LONGEST_SIDE / max(page.get_size()))
        with closing(page.render(scale=scale, rev_byteorder=True)) as bitmap:
            return bitmap.to_pil().copy()


def split(source: str | Path | bytes) -> Iterator[bytes]:
    """Each page as a PDF of its own, which is small to send and can be rendered anywhere."""
    for index in count():
        # Opened afresh, since a document keeps in memory every page that it has touched.
        with _document(source) as document, closing(type(document).new()) as single:
            if index == len(document):
                return
            single.import_pages(document, [index])
            single.save(saved := io.BytesIO())
        yield saved.getvalue()


@contextmanager
def _document(source: str | Path | bytes) -> Iterator[Any]:
    import pypdfium2

    with _PDFIUM:
        try:
            document = pypdfium2.PdfDocument(source)
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                raise InkdigitError("the PDF is encrypted. Save it without a password.") from error
            raise
        with closing(document):
            yield document
