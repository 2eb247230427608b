"""Cutting numbers out of the upright pictures that the pile keeps."""

import numpy as np

from inkdigit.reading import Page
from inkdigit.reading.page import turned_box
from inkdigit.vision.ink import Box

NO_BOX = (0, 0, 0, 0)  # of a form's field that was filled in by typing


def upright_size(page: Page) -> tuple[int, int]:
    width, height = page.size
    return (height, width) if page.turn % 180 else (width, height)


def upright(page: Page, box: Box) -> Box:
    return turned_box(box, page.size, page.turn)


def as_photographed(page: Page, box: Box) -> Box:
    """The inverse of `upright`."""
    return turned_box(box, upright_size(page), -page.turn % 360)


def is_located(page: Page, box: Box) -> bool:
    """Whether the box shows where a number is. On a form that was not recognised it cannot."""
    return min(box[2:]) > 0 and not (page.fields and tuple(box[2:]) == page.size)


def crop(pixels: np.ndarray, page: Page, box: Box, margin: float) -> np.ndarray:
    """The part of the upright `pixels` in a box of `page`, and `margin` of its height around it."""
    scale = pixels.shape[1] / upright_size(page)[0]
    x, y, width, height = (side * scale for side in upright(page, box))
    around = margin * height + 1
    left, top = max(0, int(x - around)), max(0, int(y - around))
    return pixels[top : int(y + height + around) + 1, left : int(x + width + around) + 1]
