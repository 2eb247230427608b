"""Reading a picture that shows one number, or one line of them."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from inkdigit.model import Model, load
from inkdigit.model.pattern import Pattern
from inkdigit.reading.page import Number
from inkdigit.reading.recognise import recognise, shown
from inkdigit.vision.ink import find_ink, ink_box, strokes_of
from inkdigit.vision.normalise import as_line
from inkdigit.vision.pictures import Source, load_picture

CROP_SIDE = 1000  # larger pictures are reduced until their longer side is under twice this
_CROP_PIXELS = 320 * 320
_STRIP = 80  # pixels: a picture no higher than this has room for one line
_FEW_OUTLINES = 5


def read_crop(
    ink: np.ndarray, scale: float, model: Model, mode: str, pattern: Pattern | None
) -> tuple[Number, ...]:
    """The numbers in `ink`, whose boxes are `scale` times larger in the picture."""
    box = ink_box(ink)
    if box is None:
        return ()
    if mode == "digit":
        (reading,) = model.read([model.form.prepare(ink)], pattern or _one_digit(model))
    elif model.form.is_line:
        (reading,) = model.read([as_line(ink, model.form.height, box)], pattern)
    else:
        (reading,) = recognise(model, [ink], pattern)
    parts = [part for part in reading.parts if part.text or part.review]
    if mode != "auto" or len(parts) < 2:
        parts = [
            replace(
                reading, text=reading.text.replace(" ", "") if parts else reading.text, span=(0, 1)
            )
        ]
    x, y, width, height = (side * scale for side in box)
    return tuple(
        Number.of(
            part, (round(x + left * width), round(y), round((right - left) * width), round(height))
        )
        for part in parts
        if part.text or part.review
        for left, right in [part.span]
    )


def seen(source: Source, model: Model | str | Path = "default") -> list[np.ndarray]:
    """What the network is shown when `source` is read as one number."""
    ink = find_ink(load_picture(source, CROP_SIDE).pixels)
    return shown(load(model), ink) if ink.any() else []


def is_crop_sized(width: int, height: int) -> bool:
    """Whether a picture is more likely one number than a page: small, a strip or a canvas."""
    is_strip_or_canvas = height < 200 or abs(width - height) < 0.1 * height
    return width * height <= _CROP_PIXELS * (2.6 if is_strip_or_canvas else 1)


def is_one_line(ink: np.ndarray) -> bool:
    """Whether the tallest mark is about as tall as all the writing, with no wide gap in it."""
    if len(ink) <= _STRIP:
        return True
    outlines, _ = cv2.findContours(strokes_of(ink), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if len(outlines) < 2:
        return True
    boxes = np.array(sorted(tuple(cv2.boundingRect(each)) for each in outlines))
    tallest = boxes[:, 3].max()
    left, top, width, height = boxes[boxes[:, 3] > 0.3 * tallest].T
    gaps = left[1:] - np.maximum.accumulate(left + width)[:-1]
    return bool((top + height).max() - top.min() < 2.05 * tallest and (gaps < tallest).all())


def is_plain(ink: np.ndarray) -> bool:
    """Whether there is too little in the picture for it to be a page, whatever it says."""
    if len(ink) <= _STRIP:
        return True
    outlines, _ = cv2.findContours(strokes_of(ink), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return len(outlines) <= _FEW_OUTLINES


def _one_digit(model: Model) -> Pattern | None:
    return Pattern.parse("#") if model.form.is_line else None
