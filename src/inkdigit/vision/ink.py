"""From a crop or a drawing to its ink: a uint8 array in which 0 is paper and 255 is full ink."""

import cv2
import numpy as np

Box = tuple[int, int, int, int]  # x, y, width, height

STROKE = 100  # ink above this level belongs to a stroke; below it may be the paper's pattern
_SURVEY_SIDE = 48  # lighting is judged on a copy with this shorter side
_WIDEST_PEN = 0.4  # of the picture's height: anything broader is a shadow
_FAINTEST = 14  # grey levels between ink and paper; with less, the picture is blank
_NOISE_MARGIN = 4.0  # ink stands this many times further from the paper than its grain does
_BOX_SIDE = 160  # pieces of ink are sorted on a copy whose shorter side is under twice this
_SPECK = 0.12  # of the largest piece's area: smaller pieces count only if they are near writing


def find_ink(picture: np.ndarray) -> np.ndarray:
    """The ink of a uint8 picture, (h, w) or (h, w, 3), of any polarity, colour and lighting.

    Faint marks are kept as faint ink: a network tells pencil from paper better than a threshold.
    """
    survey = _shrunk(picture, _SURVEY_SIDE)
    if _is_light_on_dark(survey):
        picture, survey = cv2.bitwise_not(picture), cv2.bitwise_not(survey)
    paper = cv2.resize(_paper(survey), picture.shape[1::-1])
    depth = cv2.subtract(paper, picture)
    if depth.ndim == 3:  # each pen shows best in the channel that it absorbs most
        red, green, blue = cv2.split(depth)
        depth = cv2.max(cv2.max(red, green), blue)
    return _stretched(depth)


def strokes_of(ink: np.ndarray) -> np.ndarray:
    """255 where the ink is strong enough to be a stroke, else 0."""
    return cv2.threshold(ink, STROKE, 255, cv2.THRESH_BINARY)[1]


def ink_box(ink: np.ndarray) -> Box | None:
    """Where the writing is, leaving out stray specks, rules and the edges of the sheet."""
    strokes = strokes_of(ink)
    left, top, width, height = cv2.boundingRect(strokes)
    if not width:
        return None
    strokes = strokes[top : top + height, left : left + width]
    step = max(1, min(width, height) // _BOX_SIDE)
    if step > 1:
        strokes = cv2.dilate(strokes, np.ones((step, step), np.uint8), anchor=(0, 0))
    stats = cv2.connectedComponentsWithStats(strokes[::step, ::step])[2][1:]
    if len(stats) == 1:
        return left, top, width, height
    starts = stats[:, :2] * step + (left, top)
    ends = np.minimum(starts + stats[:, 2:4] * step, (left + width, top + height))
    writing = _writing(starts, ends, stats[:, 4], np.array(ink.shape[::-1]))
    (x, y), (right, bottom) = starts[writing].min(0).tolist(), ends[writing].max(0).tolist()
    return x, y, right - x, bottom - y


def pen_width(ink: np.ndarray) -> float:
    """The mean width of the strokes in pixels: twice their area over their outline."""
    strokes = strokes_of(ink)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    outline = cv2.countNonZero(cv2.morphologyEx(strokes, cv2.MORPH_GRADIENT, cross))
    return 4 * cv2.countNonZero(strokes) / max(outline, 1)  # this outline is two pixels thick


def _shrunk(picture: np.ndarray, side: int) -> np.ndarray:
    """A copy whose shorter side is from `side` to twice that; halving is OpenCV's fastest way."""
    while min(picture.shape[:2]) >= 2 * side:
        height, width = picture.shape[0] // 2, picture.shape[1] // 2
        picture = cv2.resize(picture[: 2 * height, : 2 * width], (width, height))
    return picture


def _is_light_on_dark(survey: np.ndarray) -> bool:
    """Ink is the minority that lies far from the local median, so its side skews the residue."""
    grey = survey if survey.ndim == 2 else cv2.cvtColor(survey, cv2.COLOR_RGB2GRAY)
    coarse = _shrunk(grey, 6)
    median = cv2.medianBlur(coarse, 2 * min(coarse.shape) + 1)
    residue = cv2.subtract(grey, cv2.resize(median, grey.shape[::-1]), dtype=cv2.CV_32F)
    return bool((residue * residue * residue).sum() > 0)


def _paper(survey: np.ndarray) -> np.ndarray:
    """The sheet without its dark writing, but with its shadows."""
    height, width = survey.shape[:2]
    reach = max(3, round(_WIDEST_PEN * min(height, 2 * width))) | 1
    lightest = cv2.dilate(survey, np.ones((reach, reach), np.uint8))
    # Shrinking back further than we grew keeps the edge of a shadow from passing for a stroke.
    return cv2.erode(lightest, np.ones((reach + 2, reach + 2), np.uint8))


def _stretched(depth: np.ndarray) -> np.ndarray:
    """Depth below the paper, scaled so that the paper's grain is 0 and a stroke's core is 255."""
    sample = depth if depth.size < 1 << 14 else np.ascontiguousarray(depth[::2])
    below = cv2.calcHist([sample], [0], None, [256], [0, 256]).ravel().cumsum()
    low, middle = below.searchsorted((0.15 * below[-1], 0.4 * below[-1])).tolist()
    grain = middle - low
    peak = cv2.minMaxLoc(depth)[1]
    if peak - middle < max(_FAINTEST, _NOISE_MARGIN * grain) and grain < _FAINTEST:
        return np.zeros_like(depth)
    half = below[int(middle + peak) // 2]
    core = min(peak, int(below.searchsorted(half + 0.7 * (below[-1] - half))))
    core = max(core, (middle + peak) / 2 + 1)
    floor = min(middle + grain + 0.04 * core, 0.5 * core)
    levels = (np.arange(256, dtype=np.float32) - floor) * (255 / (core - floor))
    return cv2.LUT(depth, levels.clip(0, 255).round().astype(np.uint8))


def _writing(
    starts: np.ndarray, ends: np.ndarray, areas: np.ndarray, frame: np.ndarray
) -> np.ndarray:
    """Which pieces of ink are writing. Corners are (pieces, 2) and, like `frame`, x then y."""
    sizes = ends - starts
    at_edge = (starts == 0) | (ends == frame)
    slender = sizes[:, ::-1] * 6 < sizes
    spanning = sizes > 0.9 * frame
    # A rule crosses the picture; the edge of a box or sheet also runs along the picture's side.
    furniture = slender[:, 0] & (spanning[:, 0] | at_edge[:, 1])
    if not furniture.all() and sizes[~furniture & ~slender[:, 1], 1].max(initial=0) > 0:
        tallest = sizes[~furniture & ~slender[:, 1], 1].max()
        furniture |= slender[:, 1] & spanning[:, 1] & at_edge[:, 0] & (sizes[:, 1] > 1.5 * tallest)
    if furniture.all():
        return furniture
    large = ~furniture & (areas >= _SPECK * areas[~furniture].max())
    start, end = starts[large].min(0), ends[large].max(0)
    reach = (end[1] - start[1]) * np.array([0.8, 0.12])  # signs and points lie beside the digits
    near = ((ends > start - reach) & (starts < end + reach)).all(1)
    return large | (near & ~furniture & (areas >= 0.1 * _SPECK * np.median(areas[large])))
