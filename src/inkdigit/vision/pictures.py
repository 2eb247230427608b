"""Files, bytes, PIL images and arrays to pixels, as a viewer would display them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from inkdigit.errors import InkdigitError
from inkdigit.vision import pdf

Source = str | Path | bytes | Image.Image | np.ndarray

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".pbm", ".pgm", ".ppm"}
    | {".tif", ".tiff", ".heic", ".heif", ".pdf"}
)
MAX_PIXELS = 210_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF")
_DEEP_MODES = ("I", "F")  # first letters of Pillow's modes with more than 8 bits
_LIGHT_PEN = 160  # strokes lighter than this are shown on black
_EXIF_ORIENTATION = 0x0112
_EXIF_SIDEWAYS = (5, 6, 7, 8)

# Pillow's own guard would turn away a 200-megapixel phone photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True)
class Picture:
    """Pixels, uint8 (h, w) or (h, w, 3), and the width and height that they were reduced from."""

    pixels: np.ndarray
    size: tuple[int, int]


def open_picture(source: Source) -> np.ndarray:
    """The first page of `source` at full size: uint8, (h, w) grey or (h, w, 3) RGB."""
    return load_picture(source).pixels


def load_picture(source: Source, longest: int | None = None, name: str | None = None) -> Picture:
    """The first page of `source`, halved until its longer side is under twice `longest`."""
    with _explained(name or name_of(source)):
        if isinstance(source, np.ndarray):
            return _displayed(Image.fromarray(_as_bytes(source)), longest)
        if isinstance(source, Image.Image):
            _check_size(source)
            return _displayed(source.copy(), longest)
        if pdf.is_pdf(_head(source)):
            return _displayed(pdf.render(source), longest)
        with _open(source) as image:
            return _displayed(image, longest)


def split_pages(source: Source, name: str | None = None) -> Iterator[Source]:
    """Each page of `source` as a source of its own, which needs no file to be read."""
    with _explained(name or name_of(source)):
        if isinstance(source, np.ndarray):
            yield source
        elif isinstance(source, Image.Image):
            _check_size(source)
            yield source.copy()  # its owner may close it, or seek to another frame
        elif pdf.is_pdf(head := _head(source)):
            yield from pdf.split(source)
        elif head.startswith((b"II", b"MM")):
            yield from _tiff_pages(source)
        else:
            _open(source).close()  # refuses a large file of another kind before it is loaded
            yield source if isinstance(source, bytes) else Path(source).read_bytes()


def page_count(path: Path) -> int:
    """The pages of a file; 1 if it cannot be opened."""
    with suppress(InkdigitError), _explained(path.name):
        if path.suffix.lower() == ".pdf":
            return pdf.page_count(path)
        if path.suffix.lower() in (".tif", ".tiff"):
            with _open(path) as image:
                return getattr(image, "n_frames", 1)
    return 1


def name_of(source: Source) -> str:
    """What to call `source` in results and messages."""
    return str(source) if isinstance(source, str | Path) else "picture"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InkdigitError as error:
        raise InkdigitError(f"{name}: {error}") from error
    except UnidentifiedImageError as error:
        raise InkdigitError(
            f"{name}: not a picture. Use JPEG, PNG, WebP, BMP, HEIC, TIFF or PDF."
        ) from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InkdigitError(f"{name}: {_TOO_LARGE}") from error
    except Exception as error:  # decoders raise every kind of error at a damaged file
        if isinstance(error, OSError) and error.filename:
            raise InkdigitError(f"{name}: {error.strerror}. Check the path.") from error
        raise InkdigitError(f"{name}: the file is damaged ({error}). Save it again.") from error


_TOO_LARGE = f"more than {MAX_PIXELS // 10**6} million pixels. Save a smaller copy."


def _head(source: str | Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source[:16]
    with Path(source).open("rb") as file:
        return file.read(16)


def _open(source: str | Path | bytes) -> Image.Image:
    formats: tuple[str, ...] = _FORMATS
    if _head(source)[4:8] == b"ftyp":
        from pi_heif import register_heif_opener

        register_heif_opener()
        formats = ("HEIF",)
    image = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=formats)
    try:
        _check_size(image)
    except InkdigitError:
        image.close()
        raise
    return image


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise InkdigitError(_TOO_LARGE)
    if not image.width * image.height:
        raise InkdigitError("it has no pixels. Give a picture of at least 1 by 1.")


def _tiff_pages(source: str | Path | bytes) -> Iterator[Image.Image]:
    with _open(source) as image:
        for index in range(getattr(image, "n_frames", 1)):
            image.seek(index)
            _check_size(image)
            yield ImageOps.exif_transpose(image)


def _displayed(image: Image.Image, longest: int | None) -> Picture:
    width, height = size = image.size
    if longest and max(size) >= 2 * longest:  # a JPEG can be decoded small, which is far quicker
        scale = longest / max(size)
        image.draft(None, (max(1, int(width * scale)), max(1, int(height * scale))))
    drafted = image.size != size
    image.load()
    if not drafted:
        size = image.size  # a TIFF turns itself as it loads
    if orientation := image.getexif().get(_EXIF_ORIENTATION):
        size = size[::-1] if orientation in _EXIF_SIDEWAYS else size
    image = _in_plain_mode(image)
    if longest and (factor := max(image.size) // longest) > 1:
        image = image.reduce(factor)
    if orientation:
        image.getexif()[_EXIF_ORIENTATION] = orientation
        ImageOps.exif_transpose(image, in_place=True)
    pixels = np.asarray(image)
    return Picture(_flatten(pixels) if image.mode == "RGBA" else pixels, size)


def _in_plain_mode(image: Image.Image) -> Image.Image:
    if image.mode.startswith(_DEEP_MODES):
        return Image.fromarray(_as_bytes(np.asarray(image)))
    grey = image.mode in ("1", "L")
    mode = "RGBA" if image.has_transparency_data else "L" if grey else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _as_bytes(array: np.ndarray) -> np.ndarray:
    """Any numeric picture (0-1, 0-255, 16-bit, standardised) as uint8."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not shaped or not array.size or array.dtype.kind not in "biuf":
        raise InkdigitError(
            f"an array of {array.dtype} with shape {array.shape} is not a picture. "
            "Give numbers shaped (height, width) or (height, width, channels)."
        )
    low, high = min(float(array.min()), 0.0), float(array.max())
    if not np.isfinite(high - low):
        raise InkdigitError("some pixels are NaN or infinite. Replace them with numbers.")
    if array.dtype == np.uint8 and high > 1:
        return array
    if low == 0 and high <= 1:
        high = 1
    elif low == 0 and array.dtype != np.uint16:
        high = max(high, 255)
    scaled = (array.astype(np.float32) - low) * (255 / ((high - low) or 1))
    return scaled.round().astype(np.uint8)


def _flatten(rgba: np.ndarray) -> np.ndarray:
    """Lay a picture on the background that shows it best: a canvas export has only its strokes."""
    alpha = cv2.extractChannel(rgba, 3)
    if alpha.min() == 255:
        return cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    x, y, width, height = cv2.boundingRect(alpha)
    if not width:
        return np.full_like(alpha, 255)
    drawn = np.s_[y : y + height, x : x + width]
    solid = (alpha[drawn] > alpha.max() // 2).view(np.uint8)
    mean, spread = (each[:3] for each in cv2.meanStdDev(rgba[drawn], mask=solid))
    if spread.max() > 4 and cv2.mean(alpha)[0] > 127:  # a sheet with clear corners or margins
        background = np.median(rgba[drawn][solid > 0], axis=0)
    elif spread.max() < 1 and np.ptp(mean) < 1:  # one grey pen: the alpha is all there is to see
        return alpha if mean[0] > _LIGHT_PEN else cv2.bitwise_not(alpha)
    else:
        background = np.full(3, 0 if mean.mean() > _LIGHT_PEN else 255)
    flat = Image.new("RGB", alpha.shape[::-1], tuple(int(level) for level in background[:3]))
    strokes = Image.fromarray(rgba[drawn])
    flat.paste(strokes, (x, y), strokes)
    return np.asarray(flat)
