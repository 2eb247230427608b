"""A drawing on the pad, what a model makes of it, and its correction."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.app.model.link import PROMOTED, Link
from inkdigit.app.model.pictures import heat_map
from inkdigit.app.model.typed import label_from
from inkdigit.errors import InkdigitError
from inkdigit.reading import Number, read, seen

PAD_SIZE = 400  # the pad's shorter side, in the units of its strokes
_SMALLEST_DIGIT = 30  # in those units, so that a lone dot or dash is not blown up into a digit
_DIGIT_PIXELS, _PEN_PIXELS, _MARGIN_PIXELS, _MOST_PIXELS = 100, 7, 30, 1200

Strokes = list[list[list[int]]]  # each a list of [x, y] from the pad's centre


@dataclass(frozen=True)
class Answer:
    number: Number | None  # None if the drawing holds no number
    seen: list[np.ndarray]  # one picture for a line reader, one for each digit for a classifier


@dataclass(frozen=True)
class Layer:
    name: str
    shape: tuple[int, ...]
    picture: np.ndarray


class Drawing:
    """One state of the pad. It is drawn here, so every browser and theme gives the same pixels."""

    def __init__(self, link: Link, strokes: Strokes) -> None:
        self._link = link
        self.picture = render(strokes) if any(strokes) else None

    def answer(self, name: str = PROMOTED) -> Answer | None:
        """None for an empty pad."""
        if self.picture is None:
            return None
        model = self._link.model(name)
        page = read(self.picture, model, "number")
        return Answer(next(iter(page.numbers), None), seen(self.picture, model))

    def layers(self, name: str = PROMOTED) -> list[Layer]:
        """Each layer's activations; in a classifier, for the digit furthest to the right."""
        model = self._link.model(name)
        inputs = [] if self.picture is None else seen(self.picture, model)
        activations = model.activations(inputs[-1]) if inputs else []
        return [Layer(layer, values.shape, heat_map(values)) for layer, values in activations]

    def correct(self, typed: str, name: str = PROMOTED) -> str:
        """Store what the drawing really says, in place of any earlier word on it."""
        if self.picture is None:
            raise InkdigitError("Draw a number first.")
        label = label_from(typed, self._link.model(name))
        self._link.client.correct(self.picture, label)
        return label


def render(strokes: Strokes) -> np.ndarray:
    """Dark strokes on white, uint8 (h, w). Small writing is enlarged, or the pen would clog it."""
    lines = [np.array([stroke[0], *stroke], float) for stroke in strokes if stroke]
    points = np.concatenate(lines)
    corner, extent = points.min(axis=0), np.ptp(points, axis=0)
    digit = max(_SMALLEST_DIGIT, extent[1] / 2, *(np.ptp(line[:, 1]) for line in lines))
    scale = min(_DIGIT_PIXELS / digit, _MOST_PIXELS / max(*extent, 1))
    width, height = (extent * scale).astype(int) + 2 * _MARGIN_PIXELS
    pixels = [((line - corner) * scale + _MARGIN_PIXELS).round().astype(np.int32) for line in lines]
    paper = np.full((height, width), 255, np.uint8)
    return cv2.polylines(paper, pixels, False, (0,), _PEN_PIXELS, cv2.LINE_AA)
