"""Opening a data file, plain or gzip, and the limit on what it may hold."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from inkdigit.errors import InkdigitError

MAX_PIXELS = 1_000_000_000  # in one data set: 1 GB of memory, or 1.27 million MNIST pictures
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def open_stream(path: Path) -> Iterator[BufferedIOBase]:
    """The file's content, unpacked as it is read. Content decides, as uploads lose their names."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InkdigitError(
            f"{path}: the gzip file is damaged or cut short. Copy or download it again."
        ) from error


def check_pixels(pixels: int, name: object) -> None:
    if pixels > MAX_PIXELS:
        raise InkdigitError(
            f"{name}: it holds more than the limit of {MAX_PIXELS:,} pixels. "
            "Use fewer or smaller pictures."
        )
