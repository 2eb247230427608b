"""A page's readings, drawn on its picture."""

from PIL import Image, ImageDraw, ImageFont

from inkdigit.reading.page import Page, turned_box
from inkdigit.reading.writers import UNREADABLE
from inkdigit.vision.pictures import Source, load_picture

_SURE, _DOUBTFUL = "#0A7D4B", "#D9480F"
_SMALLEST, _LARGEST = 480, 1400  # longer sides between which a label is easy to read


def annotate(source: Source, page: Page) -> Image.Image:
    """The picture, upright, with a box and a label on each number: orange ones need review."""
    image = Image.fromarray(load_picture(source, _LARGEST).pixels).convert("RGB")
    if (zoom := _SMALLEST // max(image.size)) > 1:
        image = image.resize((image.width * zoom, image.height * zoom))
    scale = image.width / page.size[0]
    image = image.rotate(page.turn, expand=True)
    pen, unit = ImageDraw.Draw(image), max(image.size) / 600
    font = ImageFont.load_default(max(13, 12 * unit))
    for number in page.numbers:
        x, y, w, h = (scale * side for side in turned_box(number.box, page.size, page.turn))
        colour, margin = _DOUBTFUL if number.review else _SURE, 2 * unit
        corners = (x - margin, y - margin, x + w + margin, y + h + margin)
        pen.rounded_rectangle(corners, margin, outline=colour, width=max(1, round(unit)))
        label = number.text + UNREADABLE * number.review
        foot = (max(x, margin), max(y - 1.5 * margin, 14 * unit))
        left, top, right, bottom = pen.textbbox(foot, label, font, anchor="ls")
        pen.rounded_rectangle(
            (left - margin, top - unit, right + margin, bottom + unit), unit, colour
        )
        pen.text(foot, label, "white", font, anchor="ls")
    return image
