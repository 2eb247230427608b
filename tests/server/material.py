"""Pictures and data files for the server's tests and benchmark."""

import io
import zipfile

from PIL import Image, ImageDraw

from inkdigit.data import mnist

STROKES = {
    "7": [(70, 60), (205, 58), (165, 140), (125, 230)],
    "4": [(165, 235), (168, 45), (65, 175), (220, 172)],
}


def encode(image, format="PNG", **options):
    image.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def sketch(digit="7", shift=0):
    """A digit on a 280 px pad."""
    pad = Image.new("RGB", (840, 840), "white")
    points = [(3 * (x + shift), 3 * y) for x, y in STROKES[digit]]
    ImageDraw.Draw(pad).line(points, "black", 48, "curve")
    return pad.reduce(3)


def drawing(digit="7", shift=0):
    """The same, as a browser's canvas exports it."""
    return encode(sketch(digit, shift).convert("RGBA"))


def digits(count, start=0):
    return mnist("train").take(range(start, start + count))


def as_csv(samples):
    rows = zip(samples.labels, samples.images, strict=True)
    return "".join(f"{label},{','.join(map(str, ink.flat))}\n" for label, ink in rows).encode()


def as_zip(samples):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for index, (label, ink) in enumerate(zip(samples.labels, samples.images, strict=True)):
            archive.writestr(f"set/{label}/{index}.png", encode(Image.fromarray(255 - ink)))
    return content.getvalue()
