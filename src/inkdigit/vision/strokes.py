"""The thin, long strokes of a page, as a set that can be sorted, turned and rubbed out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkdigit.vision.groups import weighted_median
from inkdigit.vision.rubbing import rub_out
from inkdigit.vision.tracing import FAINT, Stroke, trace

_SOLID, _BROKEN = 0.1, 0.4  # the share of gaps allowed in a dark line and in a faint one
_MOST_STROKES = 700  # each way: with more, it is the grain of wood or cloth


@dataclass(frozen=True)
class Rules:
    """Lines that run across the page, traced in its transpose, and lines that run down it."""

    across: list[Stroke]
    down: list[Stroke]

    def __bool__(self) -> bool:
        return bool(self.across or self.down)

    def __add__(self, other: Rules) -> Rules:
        return Rules(self.across + other.across, self.down + other.down)

    def __sub__(self, other: Rules) -> Rules:
        gone = {*other.across, *other.down}
        return self.where(lambda each: each not in gone)

    @property
    def level(self) -> float:
        """How dark the lines usually are; 0 if there are none."""
        facts = np.array([(each.level, len(each)) for each in self.across + self.down])
        return weighted_median(*facts.reshape(-1, 2).T)

    @property
    def skew(self) -> float:
        """Degrees anticlockwise that would level the lines."""
        slopes = [each.slope for each in self.across] + [-each.slope for each in self.down]
        lengths = [len(each) for each in self.across + self.down]
        return float(np.degrees(np.arctan(weighted_median(np.array(slopes), np.array(lengths)))))

    @property
    def edges(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the outermost lines."""
        xs = [int(each.centres.mean()) for each in self.down]
        ys = [int(each.centres.mean()) for each in self.across]
        return min(xs), min(ys), max(xs), max(ys)

    def part(self, across: np.ndarray, down: np.ndarray) -> Rules:
        """The lines with these indices."""
        return Rules([self.across[each] for each in across], [self.down[each] for each in down])

    def where(self, holds: Callable[[Stroke], bool]) -> Rules:
        return Rules([*filter(holds, self.across)], [*filter(holds, self.down)])

    def within(self, outline: np.ndarray, margin: float, at: float = 0.5) -> Rules:
        """The lines that are over `margin` inside an outline, `at` this share of their length."""
        polygon = outline.astype(np.float32)

        def is_inner(stroke: Stroke, order: int) -> bool:
            step = int(at * (len(stroke) - 1))
            point = (stroke.start + step, float(stroke.centres[step]))[::order]
            return cv2.pointPolygonTest(polygon, point, True) > margin

        return Rules(
            [s for s in self.across if is_inner(s, 1)], [s for s in self.down if is_inner(s, -1)]
        )

    def rubbed_out(self, ink: np.ndarray) -> np.ndarray:
        """A copy of `ink` without these lines."""
        ink = cv2.transpose(ink)
        rub_out(ink, self.across)
        ink = cv2.transpose(ink)
        rub_out(ink, self.down)
        return ink

    def turned(self, width: int) -> Rules:
        """The same lines after a quarter turn anticlockwise of a picture `width` wide."""
        return Rules(
            [replace(s, centres=width - 1 - s.centres) for s in self.down],
            [replace(s, start=width - 1 - s.end, centres=s.centres[::-1]) for s in self.across],
        )


def find_strokes(ink: np.ndarray, grain: float, above: int = 0) -> Rules:
    """Every stroke darker than `above` that might be a rule. A row of letters has too many gaps."""
    ink = cv2.subtract(ink, np.full_like(ink, above)) if above else ink

    def unbroken(strokes: list[Stroke]) -> list[Stroke]:
        return [
            replace(each, level=each.level + above)
            for each in sorted(strokes, key=len, reverse=True)[:_MOST_STROKES]
            if each.gaps < (_BROKEN if each.level < FAINT else _SOLID)
            and (each.level > 2 * grain or each.bow < 1 + 0.015 * len(each))  # else it is grain
        ]

    return Rules(unbroken(trace(cv2.transpose(ink), grain)), unbroken(trace(ink, grain)))
