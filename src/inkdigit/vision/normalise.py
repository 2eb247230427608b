"""From ink of any size to the picture that a network takes."""

import cv2
import numpy as np

from inkdigit.vision.ink import Box, ink_box, pen_width, strokes_of

LINE_MARGIN = 4  # blank columns at each end of a line, at least
WIDEST_LINE = 4096  # longer writing is scaled down to fit
_WIDTH_STEP = 8  # lines come in few widths, so that they can share batches
_LINE_FILL = 28 / 32  # of a line's height is writing
_LINE_PEN = 1.5 / 28  # the thinnest stroke, as a share of the writing's height
_FLATTEST = 3.5  # pen widths: lower writing, such as a dash, is not blown up to full height
_DIGIT_PEN = 0.11  # MNIST's usual stroke, as a share of a digit's longer side
_STEEPEST = 0.3  # rise over run of the steepest line that is levelled


def as_digit(ink: np.ndarray, height: int, width: int, fill: float) -> np.ndarray:
    """One character as in MNIST: fitted to `fill` of (height, width), then centred by its mass."""
    writing = _cropped(ink)
    if writing is None:
        return np.zeros((height, width), np.uint8)
    writing = _thickened(writing, _DIGIT_PEN * max(writing.shape) - pen_width(writing))
    small = _scaled(writing, fill * min(height / len(writing), width / writing.shape[1]))
    mass = cv2.moments(small)
    total = max(mass["m00"], 1)
    x = np.clip(round(width / 2 - mass["m10"] / total), 0, width - small.shape[1])
    y = np.clip(round(height / 2 - mass["m01"] / total), 0, height - len(small))
    return _placed(small, x, y, height, width)


def as_line(ink: np.ndarray, height: int = 32, box: Box | None = None) -> np.ndarray:
    """A line of writing, levelled, scaled and centred between margins. (height, any width)

    `box` is the ink's `ink_box`, if the caller has found it already.
    """
    writing = _cropped(ink, box)
    if writing is None:
        return np.zeros((height, height), np.uint8)
    writing = _levelled(writing)
    pen = pen_width(writing)
    writing = _thickened(writing, _LINE_PEN * len(writing) - pen)
    scale = _LINE_FILL * height / max(len(writing), _FLATTEST * pen)
    small = _scaled(writing, min(scale, (WIDEST_LINE - 2 * LINE_MARGIN) / writing.shape[1]))
    return _centred(small, height)


def stretched(line: np.ndarray, factor: float) -> np.ndarray:
    """A line from `as_line` with its writing `factor` times as wide."""
    writing = line[:, LINE_MARGIN:-LINE_MARGIN]
    width = min(round(writing.shape[1] * factor), WIDEST_LINE - 2 * LINE_MARGIN)
    return _centred(cv2.resize(writing, (width, len(line))), len(line))


def _centred(small: np.ndarray, height: int) -> np.ndarray:
    width = max(height, -(-(small.shape[1] + 2 * LINE_MARGIN) // _WIDTH_STEP) * _WIDTH_STEP)
    return _placed(small, (width - small.shape[1]) // 2, (height - len(small)) // 2, height, width)


def _cropped(ink: np.ndarray, box: Box | None = None) -> np.ndarray | None:
    box = box or ink_box(ink)
    if box is None:
        return None
    x, y, width, height = box
    return ink[y : y + height, x : x + width]


def _levelled(writing: np.ndarray) -> np.ndarray:
    """Slide the columns of a climbing line up or down, if that makes it clearly lower."""
    height, width = writing.shape
    if width < 2 * height:
        return writing
    mass = cv2.moments(strokes_of(writing), binaryImage=True)
    slope = mass["mu11"] / max(mass["mu20"], 1)
    rise = abs(slope) * width
    if rise < 0.2 * height or abs(slope) > _STEEPEST:
        return writing
    shear = np.array([[1, 0, 0], [-slope, 1, max(slope, 0) * width]])
    level = cv2.warpAffine(writing, shear, (width, height + round(rise)))
    _, top, _, new_height = cv2.boundingRect(strokes_of(level))
    return level[top : top + new_height] if 0 < new_height < 0.9 * height else writing


def _thickened(writing: np.ndarray, extra: float) -> np.ndarray:
    """Strokes made `extra` pixels wider, so that a fine pen survives scaling down."""
    grow = round(extra)
    if grow < 1:
        return writing
    padded = cv2.copyMakeBorder(writing, grow, 0, grow, 0, cv2.BORDER_CONSTANT, value=0)
    return cv2.dilate(padded, np.ones((grow + 1, grow + 1), np.uint8), anchor=(0, 0))


def _scaled(writing: np.ndarray, scale: float) -> np.ndarray:
    size = max(1, round(writing.shape[1] * scale)), max(1, round(len(writing) * scale))
    small = cv2.resize(
        writing, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    return cv2.convertScaleAbs(small, alpha=255 / max(int(small.max()), 1))


def _placed(small: np.ndarray, x: int, y: int, height: int, width: int) -> np.ndarray:
    canvas = np.zeros((height, width), np.uint8)
    canvas[y : y + len(small), x : x + small.shape[1]] = small
    return canvas
