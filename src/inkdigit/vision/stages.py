"""A picture of each stage of taking a page apart, for finding faults."""

import cv2
import numpy as np

from inkdigit.vision.layout import Layout
from inkdigit.vision.strokes import Rules

_RULE, _TABLE, _WORD = (60, 140, 255), (0, 170, 90), (230, 60, 40)


def stage_pictures(layout: Layout, words: np.ndarray) -> dict[str, np.ndarray]:
    """RGB pictures by name, in order. `words` holds left, top, right and bottom. (n, 4)"""
    sheet, marks = _on_white(layout.view.ink), _on_white(layout.marks.ink)
    rules, boxed = sheet.copy(), marks.copy()
    _draw(rules, layout.ruling + layout.rules, _RULE)
    for table in layout.tables:
        across, down = (
            [s for line in side for s in line.pieces] for side in (table.across, table.down)
        )
        _draw(rules, Rules(across, down), _TABLE)
    for left, top, right, bottom in words.tolist():
        cv2.rectangle(boxed, (left - 2, top - 2), (right + 1, bottom + 1), _WORD, 2)
    return {"1-sheet": sheet, "2-rules": rules, "3-marks": marks, "4-words": boxed}


def _draw(picture: np.ndarray, rules: Rules, colour: tuple[int, int, int]) -> None:
    for strokes, order in ((rules.across, 1), (rules.down, -1)):
        for each in strokes:
            points = np.stack([np.arange(each.start, each.end + 1), each.centres][::order], 1)
            cv2.polylines(picture, [points.round().astype(np.int32)], False, colour, 2)


def _on_white(ink: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(255 - cv2.convertScaleAbs(ink, alpha=1.6), cv2.COLOR_GRAY2RGB)
