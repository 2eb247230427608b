"""From a photo or scan of a page to how much darker than its paper each pixel is.

Unlike a crop, a page holds pens of several strengths, so nothing is stretched here: 255 is black.
"""

from dataclasses import dataclass

import cv2
import numpy as np

_SURVEY_SIDE = 320  # lighting is judged on a copy whose longer side is from this to twice this
_FINE_PEN = 1 / 45  # of the longer side: broader marks are shadows or shaded cells
_BROAD_PEN = 1 / 5  # of the shorter side, for a few digits that fill the frame
_DARKEST_PAPER = 48  # below this level, dividing by the paper would only magnify noise
_FAINTEST, _DARK = 7, 90


@dataclass(frozen=True)
class Paper:
    ink: np.ndarray  # (h, w) uint8
    blank: np.ndarray  # a small copy of the picture with the writing wiped off, (h', w', channels)


def separate(pixels: np.ndarray) -> Paper:
    """Part the ink of a picture, (h, w) or (h, w, 3), from its paper and lighting."""
    survey = halved(pixels, _SURVEY_SIDE)
    if _is_light_on_dark(survey):
        pixels, survey = cv2.bitwise_not(pixels), cv2.bitwise_not(survey)
    blank = _wiped(survey, _FINE_PEN * max(survey.shape[:2]), has_rim=True)
    broad = _wiped(survey, _BROAD_PEN * min(survey.shape[:2]))
    if _has_broad_strokes(survey, blank, broad):
        blank = broad
    # One more pixel of erosion keeps the edge of a shadow from passing for a stroke.
    ink = _depth(pixels, cv2.erode(blank, np.ones((3, 3), np.uint8)))
    return Paper(ink, np.atleast_3d(blank))


def without_grain(ink: np.ndarray) -> tuple[np.ndarray, float]:
    """Ink with bare paper at about 0, and the level that the paper's grain stays under."""
    sample = np.ascontiguousarray(ink[::3, ::3])
    below = cv2.calcHist([sample], [0], None, [256], [0, 256]).ravel().cumsum()
    bare = below[0] * 0.6  # masked desk and clipped white say little about the grain
    low, middle = below.searchsorted(bare + np.array([0.2, 0.45]) * (below[-1] - bare)).tolist()
    spread = middle - low  # ruling and crowded writing widen it a little; only noise does so a lot
    grain = np.clip(4.5 * max(min(spread, 5), spread - 12), _FAINTEST, 200)
    return cv2.subtract(ink, np.full_like(ink, middle)), float(grain)


def halved(pixels: np.ndarray, side: int) -> np.ndarray:
    """A copy whose longer side is under twice `side`. Halving is OpenCV's fastest reduction."""
    while max(pixels.shape[:2]) >= 2 * side and min(pixels.shape[:2]) >= 16:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels, (width, height))
    return pixels


def _is_light_on_dark(survey: np.ndarray) -> bool:
    """Writing skews the residue from the local median. Edges, as of a sheet, are not counted."""
    grey = survey if survey.ndim == 2 else cv2.cvtColor(survey, cv2.COLOR_RGB2GRAY)
    median = cv2.medianBlur(halved(grey, _SURVEY_SIDE // 4), 15)
    even = cv2.morphologyEx(median, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) < 40
    size = grey.shape[::-1]
    residue = cv2.subtract(grey, cv2.resize(median, size), dtype=cv2.CV_32F)
    residue = residue * cv2.resize(even.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    cubes = residue * residue * residue
    # Specks of light on a dark desk must not outvote faint writing on a bright sheet.
    odds = 1.5 if np.mean(median > 128) < 0.1 else 6
    return bool(cubes.clip(min=0).sum() > -odds * cubes.clip(max=0).sum())


def _wiped(survey: np.ndarray, pen: float, has_rim: bool = False) -> np.ndarray:
    """Without the marks of such a pen. A rim, as of a scanner's lid, goes on past the picture."""
    reach = max(5, round(pen)) | 1
    margin, (height, width) = reach * has_rim, survey.shape[:2]
    wider = cv2.copyMakeBorder(survey, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    wiped = cv2.morphologyEx(wider, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    return np.ascontiguousarray(wiped[margin : margin + height, margin : margin + width])


def _depth(pixels: np.ndarray, blank: np.ndarray) -> np.ndarray:
    """Each pen shows best in the channel that it absorbs most."""
    size = pixels.shape[1::-1]
    depth = _brightest(cv2.subtract(cv2.resize(blank, size), pixels))
    light = cv2.resize(np.maximum(_brightest(blank), _DARKEST_PAPER), size)
    return cv2.divide(depth, light, scale=255)


def _brightest(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    red, green, blue = cv2.split(pixels)
    return cv2.max(cv2.max(red, green), blue)


def _has_broad_strokes(survey: np.ndarray, blank: np.ndarray, broad: np.ndarray) -> bool:
    """Whether large characters are left in `blank`, which only a `broad` pen wipes off.

    Shaded cells and highlighting are broad too, but they are oblongs or have writing on them.
    """
    is_broad, is_fine = _depth(blank, broad) > _DARK, _depth(survey, blank) > _DARK / 2
    outlines, _ = cv2.findContours(
        is_broad.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    is_alone = np.count_nonzero(is_fine) < 0.1 * np.count_nonzero(is_broad)
    for outline in sorted(outlines, key=cv2.contourArea)[-20:]:
        x, y, width, height = cv2.boundingRect(outline)
        is_clear = min(x, y, broad.shape[1] - x - width, len(broad) - y - height) > 0
        if not is_clear or max(width, height) < min(is_broad.shape) / 16:
            continue
        window = np.s_[max(y - 4, 0) : y + height + 4, max(x - 4, 0) : x + width + 4]
        own = is_broad[window].astype(np.uint8)
        core = cv2.erode(own, np.ones((5, 5), np.uint8)) > 0
        is_written_on = np.count_nonzero(is_fine[window] & core) >= 0.02 * np.count_nonzero(core)
        is_oblong = cv2.contourArea(outline) > 0.82 * np.prod(cv2.minAreaRect(outline)[1])
        if not is_written_on and (is_alone or not is_oblong) and _is_island(own, blank[window]):
            return True
    return False


def _is_island(mask: np.ndarray, pixels: np.ndarray) -> bool:
    """Whether lighter paper lies all around it, as it does not around the tip of a shadow."""
    grey, square = np.atleast_3d(pixels).min(2), np.ones((3, 3), np.uint8)
    shore = cv2.dilate(mask, square, iterations=4) > cv2.dilate(mask, square, iterations=2)
    return bool(np.mean(grey[shore] > 1.25 * np.median(grey[mask > 0])) > 0.93)
