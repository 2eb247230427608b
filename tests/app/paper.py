"""Pages to review, written with the pad's strokes."""

from PIL import Image, ImageDraw, ImageFont

from inkdigit.reading import Field, Sum, Template
from tests.app.handwriting import strokes_of
from tests.server.material import encode

SIZE = (1000, 1300)
BOXES = {"Q1": (120, 520, 220, 130), "Q2": (390, 520, 220, 130), "Total": (660, 520, 220, 130)}
_PRINT = [
    "Name of the school and of the examination",
    "Answer every question. Write in black or blue ink only.",
    "Do not turn this page until you are told to do so.",
    "Calculators, books and telephones are not allowed.",
]


def write(image, text, centre):
    for stroke in strokes_of(text):
        points = [(centre[0] + 0.36 * x, centre[1] + 0.36 * y) for x, y in stroke]
        ImageDraw.Draw(image).line(points, (30, 40, 110), 5, "curve")


def lines(*rows):
    """A row of numbers for each text. The nth of row m is at (200 + 300n, 200 + 200m)."""
    image = Image.new("RGB", SIZE, "#fbfaf6")
    for row, numbers in enumerate(rows):
        for column, text in enumerate(numbers.split()):
            write(image, text, (200 + 300 * column, 200 + 200 * row))
    return image


def cover(*marks):
    """An exam's cover, with a mark (or "") in each of BOXES."""
    image = Image.new("RGB", SIZE, "#fbfaf6")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(32)
    pen.text((120, 110), "Examination cover", "black", ImageFont.load_default(64))
    for index, line in enumerate(_PRINT):
        pen.text((120, 230 + 50 * index), line, "black", font)
        pen.text((120, 900 + 60 * index), line.upper()[:40], "black", font)
    for name, (x, y, width, height) in BOXES.items():
        pen.text((x, y - 44), {"Q1": "Algebra", "Q2": "Geometry"}.get(name, name), "black", font)
        pen.rectangle((x, y, x + width, y + height), outline="black", width=3)
    for (x, y, width, height), mark in zip(BOXES.values(), marks, strict=False):
        write(image, mark, (x + width / 2, y + height / 2))
    return image


def cover_template():
    fields = [Field(name, box, "0..99") for name, box in BOXES.items()]
    return Template.from_sample(cover(), fields, [Sum(("Q1", "Q2"), "Total")])


def as_file(name, *images):
    """What Playwright's file chooser takes."""
    format = name.rpartition(".")[2].upper()
    pages = {"save_all": True, "append_images": images[1:]} if images[1:] else {}
    content = encode(images[0], format, **pages)
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}
