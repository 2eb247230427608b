import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit import InkdigitError
from inkdigit.vision.pictures import load_picture, open_picture, page_count, split_pages

GREY = np.full((40, 60), 240, np.uint8)
GREY[:16, :24] = 20


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def grey(pixels):
    return np.atleast_3d(pixels).mean(2)


@pytest.mark.parametrize(
    ("format", "mode"),
    [("PNG", mode) for mode in ("L", "LA", "P", "RGB", "RGBA")]
    + [("JPEG", "CMYK"), ("WEBP", "RGB"), ("BMP", "RGB"), ("TIFF", "RGB"), ("GIF", "P")],
)
def test_every_format_and_mode_gives_the_same_picture(format, mode):
    pixels = open_picture(saved(Image.fromarray(GREY).convert(mode), format))
    assert np.abs(grey(pixels) - GREY).mean() < 3


@pytest.mark.parametrize(
    "array",
    [
        GREY / 255,
        GREY.astype(float),
        GREY.astype(int),
        GREY[..., None],
        GREY * np.uint16(257),
        GREY > 100,
        (GREY - 130.0) / 50,
    ],
)
def test_arrays_of_any_range_keep_their_contrast(array):
    pixels = open_picture(array)
    assert pixels.dtype == np.uint8
    assert pixels[0, 0] < 30
    assert pixels[-1, -1] > 230


def test_sixteen_bits_are_scaled_not_clipped():
    pixels = open_picture(saved(Image.fromarray(GREY * np.uint16(16)), "PNG"))
    assert pixels[0, 0] < 30 < 230 < pixels[-1, -1]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("longest", [None, 25])
def test_exif_rotation_is_applied(format, longest):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = load_picture(saved(Image.fromarray(np.rot90(GREY)), format, exif=exif), longest)
    assert picture.size == (60, 40)
    assert picture.pixels.shape[:2] == ((20, 30) if longest else (40, 60))
    assert grey(picture.pixels)[2, 2] < 50


def test_a_phones_heic_opens_upright():
    pixels = open_picture(Path(__file__).with_name("turned.heic"))
    assert np.abs(grey(pixels) - GREY).mean() < 3


@pytest.mark.parametrize("colour", [0, 255])
def test_strokes_on_a_clear_canvas_show_whatever_their_colour(colour):
    canvas = np.dstack([np.full((40, 60, 3), colour, np.uint8), np.uint8(GREY < 100) * 255])
    pixels = grey(open_picture(canvas))
    assert (pixels[0, 0], pixels[-1, -1]) == (colour, 255 - colour)


@pytest.mark.parametrize("suffix", ["pdf", "tiff"])
def test_pages_come_in_order(tmp_path, suffix):
    first, *rest = (Image.new("L", (80, 60), level) for level in (40, 120, 200))
    first.save(path := tmp_path / f"stack.{suffix}", save_all=True, append_images=rest)
    levels = [np.median(open_picture(page)) for page in split_pages(path)]
    assert levels == pytest.approx([40, 120, 200], abs=3)
    assert page_count(path) == 3


def png_claiming(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")


def encrypted_pdf():
    lock = f"/Filter/Standard/V 1/R 2/P -1/O<{'11' * 32}>/U<{'22' * 32}>"
    trailer = f"trailer\n<<\n/Encrypt<<{lock}>>/ID[<00><00>]".encode()
    return saved(Image.fromarray(GREY), "PDF").replace(b"trailer\n<<", trailer)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a picture"),
        (b"label,pixel\n", "not a picture"),
        (saved(Image.fromarray(GREY), "JPEG")[:-60], "damaged"),
        (b"%PDF-1.4 and no more", "damaged"),
        (encrypted_pdf(), "encrypted"),
        (png_claiming(15_000, 15_000), "million pixels"),
        (png_claiming(90_000, 90_000), "million pixels"),
    ],
    ids=["empty", "text", "cut short", "bad PDF", "encrypted", "large", "huge"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "scan.jpg").write_bytes(content)
    with pytest.raises(InkdigitError, match=f"scan.jpg: .*{cause}"):
        open_picture(path)


@pytest.mark.parametrize(
    "array", [np.zeros(9), np.zeros((0, 5)), np.full((5, 5), np.nan), np.array([["a"]])]
)
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(InkdigitError):
        open_picture(array)


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "WEBP", "PDF"]),
    st.floats(0, 0.99),
    st.binary(max_size=4),
)
def test_a_damaged_file_gives_pixels_or_a_message(format, place, damage):
    data = saved(Image.fromarray(GREY), format)
    at = int(place * len(data))
    try:
        assert load_picture(data[:at] + damage + data[at + 2 :], 100).pixels.dtype == np.uint8
    except InkdigitError as error:
        assert str(error).startswith("picture: ")
