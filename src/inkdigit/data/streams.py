"""Opening a data file, plain or packed, and the limits on what it may hold."""

import errno
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import cast

from inkdigit.errors import InkdigitError

MAX_PIXELS = 1_000_000_000  # in one data set: 1 GB of memory, or 1.27 million MNIST pictures
MAX_SAMPLES = 2_000_000
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_ZIP_FILES = 200_000
# A file is judged by its start once that holds this share of a limit, with this margin for error.
EARLY_SHARE, EARLY_MARGIN = 0.05, 2
GZIP_MAGIC, ZIP_MAGIC = b"\x1f\x8b", b"PK"
ZIP_ENCRYPTED = 0x1
DAMAGE = (
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    UnicodeDecodeError,
)


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (ZIP_MAGIC + b"\3\4", ZIP_MAGIC + b"\5\6")


def is_hidden(name: str) -> bool:
    """Whether a path within a folder or zip is one that an operating system left there."""
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))


@contextmanager
def open_stream(path: Path) -> Iterator[BufferedIOBase]:
    with path.open("rb") as file, unpacked(file) as stream:
        yield stream


@contextmanager
def unpacked(file: BufferedReader) -> Iterator[BufferedIOBase]:
    """The content of a plain file, a gzip file or a zip of one file, unpacked as it is read.

    Content decides which it is, because uploads lose their names.
    """
    path = Path(file.name)
    if is_zip(path):
        with open_zip(path, file) as (archive, members):
            if len(members) != 1:
                raise InkdigitError(f"{path}: the zip holds {len(members)} files. Unpack it first.")
            with archive.open(next(iter(members.values()))) as member:
                yield cast(BufferedIOBase, member)
    else:
        with _damage_explained(path):
            yield gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file


@contextmanager
def open_zip(
    path: Path, file: BufferedReader | None = None
) -> Iterator[tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]]:
    """A zip and its visible files by name. Nothing is ever extracted, so no name can do harm."""
    with _damage_explained(path), zipfile.ZipFile(file or path) as archive:
        named = ((_name_of(info), info) for info in archive.infolist())
        members = {name: info for name, info in named if name[-1:] != "/" and not is_hidden(name)}
        check_limit(path, len(members), MAX_ZIP_FILES, "files in a zip")
        check_limit(
            path,
            sum(info.file_size for info in members.values()),
            MAX_UNPACKED_BYTES,
            "bytes unpacked",
        )
        if "[Content_Types].xml" in members or "mimetype" in members:
            raise InkdigitError(f"{path}: this is a spreadsheet or document. Save it as CSV.")
        for info in members.values():
            # Python unpacks the other methods with no bound on memory.
            usual = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if info.flag_bits & ZIP_ENCRYPTED or not usual:
                raise InkdigitError(
                    f"{path}: the zip has a password or an unusual compression. "
                    "Unpack it, or zip it again with the default settings."
                )
        yield archive, members


def _name_of(info: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and Windows may write backslashes."""
    name = info.filename
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./")


def check_limit(name: object, count: int, limit: int, things: str, share: float = 1) -> None:
    """`count` is that of the first `share` of a file, so that a huge one is refused early."""
    if count > limit:
        raise InkdigitError(f"{name}: over the limit of {limit:,} {things}. Use a smaller one.")
    if count > limit * max(EARLY_SHARE, EARLY_MARGIN * share):
        raise InkdigitError(
            f"{name}: judging by its start, it is far over the limit of {limit:,} {things}. "
            "Use a smaller one."
        )


def check_size(name: object, samples: int, pixels: int, share: float = 1) -> None:
    check_limit(name, samples, MAX_SAMPLES, "samples in a data set", share)
    check_limit(name, pixels, MAX_PIXELS, "pixels in a data set", share)


@contextmanager
def _damage_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, OSError) as error:
        # A damaged zip can also send the reader to a place before the file's start.
        if isinstance(error, DAMAGE) or error.errno == errno.EINVAL:
            raise InkdigitError(
                f"{path}: the packed file is damaged or cut short. Copy or download it again."
            ) from error
        raise
