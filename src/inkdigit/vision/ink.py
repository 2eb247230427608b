"""From a crop or a drawing to its ink: a uint8 array in which 0 is paper and 255 is full ink."""

import cv2
import numpy as np

Box = tuple[int, int, int, int]  # x, y, width, height

STROKE = 100  # ink above this level belongs to a stroke; below it may be the paper's pattern
_DARK = 190  # printed ruling seldom comes this close to the pen
_SURVEY_SIDE = 48  # lighting is judged on a copy with this shorter side
_WIDEST_PEN = 0.4  # of the picture's height: anything broader is a shadow
_PAPER_DEPTH = 32  # leaves room for grain that is lighter than the paper
_GAIN = 1 - _PAPER_DEPTH / 255
_FAINTEST = 13  # grey levels between ink and paper; with less, the picture is blank
_NOISE_MARGIN = 4.5  # ink stands this many times further from the paper than its grain does
_BOX_SIDE = 160  # pieces of ink are sorted on a copy whose shorter side is under twice this
_SLENDER = 6  # times as long as wide: a dash, a rule or an edge
_SPECK = 0.12  # of the largest piece's area: smaller pieces count only if they are near writing


def find_ink(picture: np.ndarray) -> np.ndarray:
    """The ink of a uint8 picture, (h, w) or (h, w, 3), of any polarity, colour and lighting.

    Faint marks are kept as faint ink: a network tells pencil from paper better than a threshold.
    """
    survey = _shrunk(picture, _SURVEY_SIDE)
    if _is_light_on_dark(survey):
        picture, survey = cv2.bitwise_not(picture), cv2.bitwise_not(survey)
    paper = cv2.resize(_paper(survey), picture.shape[1::-1])
    depth = cv2.addWeighted(paper, _GAIN, picture, -_GAIN, _PAPER_DEPTH)
    if depth.ndim == 3:  # each pen shows best in the channel that it absorbs most
        red, green, blue = cv2.split(depth)
        # But blue ink on yellow paper is lighter in one channel, which would fake depth around it.
        grey = cv2.cvtColor(depth, cv2.COLOR_RGB2GRAY)
        most = cv2.addWeighted(grey, 4, grey, 0, -3 * _PAPER_DEPTH)
        depth = cv2.min(cv2.max(cv2.max(red, green), blue), cv2.max(most, grey))
    return _stretched(depth)


def strokes_of(ink: np.ndarray) -> np.ndarray:
    """255 where the ink is strong enough to be a stroke, else 0."""
    return cv2.threshold(ink, STROKE, 255, cv2.THRESH_BINARY)[1]


def ink_box(ink: np.ndarray) -> Box | None:
    """Where the writing is, leaving out stray specks, rules and the edges of the sheet."""
    box = _box_of(strokes_of(ink))
    if box is None or box[2] < ink.shape[1] or ink.shape[1] > 2 * len(ink):
        return box
    # In a loose picture, ink from side to side may be ruling, and the pen darker.
    dark = cv2.threshold(ink, _DARK, 255, cv2.THRESH_BINARY)[1]
    inner = _box_of(dark)
    if inner is None or inner[2] * inner[3] > 0.35 * box[2] * box[3]:
        return box
    return inner if inner[3] > max(5 * pen_width(dark), 0.15 * box[3]) else box


def pen_width(ink: np.ndarray) -> float:
    """The mean width of the strokes in pixels: twice their area over their outline."""
    strokes = cv2.copyMakeBorder(strokes_of(ink), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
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
    if _is_blank(depth, middle, grain):
        return np.zeros_like(depth)
    peak = cv2.minMaxLoc(depth)[1]
    half = below[int(middle + peak) // 2]
    core = min(peak, int(below.searchsorted(half + 0.7 * (below[-1] - half))))
    core = max(core, (middle + peak) / 2 + 1)
    floor = min(middle + grain + 0.04 * (core - middle), (min(middle, _PAPER_DEPTH) + core) / 2)
    levels = (np.arange(256, dtype=np.float32) - floor) * (255 / (core - floor))
    return cv2.LUT(depth, levels.clip(0, 255).round().astype(np.uint8))


def _is_blank(depth: np.ndarray, middle: int, grain: int) -> bool:
    """Whether nothing stands out from the grain. Smoothing flattens grain, but not a stroke."""
    height = cv2.minMaxLoc(depth)[1] - middle
    if height < _FAINTEST or height > 2 * _NOISE_MARGIN * grain or grain >= _FAINTEST:
        return height < _FAINTEST
    return cv2.minMaxLoc(cv2.blur(depth, (3, 3)))[1] - middle < _NOISE_MARGIN * grain


def _box_of(strokes: np.ndarray) -> Box | None:
    left, top, width, height = cv2.boundingRect(strokes)
    if not width:
        return None
    frame = np.array(strokes.shape[::-1])
    strokes = strokes[top : top + height, left : left + width]
    step = max(1, min(width, height) // _BOX_SIDE)
    if step > 1:
        strokes = cv2.dilate(strokes, np.ones((step, step), np.uint8), anchor=(0, 0))
    strokes = np.ascontiguousarray(strokes[::step, ::step])
    if cv2.connectedComponents(strokes)[0] == 2:  # ten times quicker than with statistics
        return left, top, width, height
    stats = cv2.connectedComponentsWithStats(strokes)[2][1:]
    starts = stats[:, :2] * step + (left, top)
    ends = np.minimum(starts + stats[:, 2:4] * step, (left + width, top + height))
    writing = _writing(starts, ends, stats[:, 4], frame)
    (x, y), (right, bottom) = starts[writing].min(0).tolist(), ends[writing].max(0).tolist()
    return x, y, right - x, bottom - y


def _writing(
    starts: np.ndarray, ends: np.ndarray, areas: np.ndarray, frame: np.ndarray
) -> np.ndarray:
    """Which pieces of ink are writing. Corners are (pieces, 2) and, like `frame`, x then y."""
    widths, heights = (ends - starts).T
    at_side, at_end = ((starts == 0) | (ends == frame)).T
    flat, edge = widths > _SLENDER * heights, at_side & (heights > _SLENDER * widths)
    if not flat.all():  # digits that touch a rule make one long piece, but not a low one
        flat &= heights < 0.6 * heights[~flat].max()
    # In a tight crop a 1 touches the side too, but it is not much taller than the other digits.
    others = ~flat & ~edge & (areas >= 2 * _SPECK * areas[edge].max(initial=0))
    edge &= others.any() and frame[1] > 1.8 * heights[others].max()
    bodies = ~flat & ~edge
    if not bodies.any():
        return flat
    large = bodies & (areas >= _SPECK * areas[bodies].max())
    large |= bodies & (heights > 0.5 * heights[large].max())
    start, end = starts[large].min(0), ends[large].max(0)
    reach = (end[1] - start[1]) * np.array([1.0, 0.15])  # signs and points lie beside the digits
    near = ((ends > start - reach) & (starts < end + reach)).all(1)
    rule = flat & (at_end | (widths > 0.9 * frame[0])) & (widths > 1.5 * (end[1] - start[1]))
    return large | (near & ~edge & ~rule & (areas >= 0.1 * _SPECK * areas[large].min()))
