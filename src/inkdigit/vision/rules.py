"""Which strokes are rules: ruled and squared paper, table borders, boxes and underlines."""

from dataclasses import dataclass, replace
from statistics import median

import cv2
import numpy as np

from inkdigit.vision.groups import groups_of, weighted_median
from inkdigit.vision.tracing import FAINT, Stroke, rub_out, trace

_DARKER = 1.7  # times the level of a line makes a stroke another pen's
_SOLID, _BROKEN = 0.1, 0.4  # the share of gaps allowed in a dark line and in a faint one
_SMALLEST_CELL = 16  # pixels
_MOST_STROKES = 700  # each way: with more, it is the grain of wood or cloth
_RULING = 0.55  # of the darkness of the writing: the most that the lines of the paper have


@dataclass(frozen=True)
class Rules:
    """Lines that run across the page, traced in its transpose, and lines that run down it."""

    across: list[Stroke]
    down: list[Stroke]

    def __bool__(self) -> bool:
        return bool(self.across or self.down)

    def __add__(self, other: "Rules") -> "Rules":
        return Rules(self.across + other.across, self.down + other.down)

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

    def part(self, across: np.ndarray, down: np.ndarray) -> "Rules":
        """The lines with these indices."""
        return Rules([self.across[each] for each in across], [self.down[each] for each in down])

    def darker_than(self, level: float) -> "Rules":
        return Rules(*([s for s in side if s.level > level] for side in (self.across, self.down)))

    def longer_than(self, length: float) -> "Rules":
        return Rules(*([s for s in side if len(s) > length] for side in (self.across, self.down)))

    def within(self, outline: np.ndarray, margin: float, at: float = 0.5) -> "Rules":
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

    def turned(self, width: int) -> "Rules":
        """The same lines after a quarter turn anticlockwise of a picture `width` wide."""
        return Rules(
            [Stroke(s.start, width - 1 - s.centres, s.level, s.width, s.gaps) for s in self.down],
            [
                Stroke(width - 1 - s.end, s.centres[::-1], s.level, s.width, s.gaps)
                for s in self.across
            ],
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


def sure_rules(strokes: Rules, ink: np.ndarray) -> Rules:
    """The strokes that are rules whatever the size of the writing: grids and families of lines."""
    height, width = ink.shape
    across, down = _in_grids(strokes, ink)
    across |= _in_family(strokes.across, width, 0.4)
    down |= _in_family(strokes.down, height, 0.85)
    return strokes.part(np.flatnonzero(across), np.flatnonzero(down))


def long_rules(strokes: Rules, known: Rules, size: float, side: int, ruling: float) -> Rules:
    """The other strokes that are too long for writing `size` tall on a page `side` long.

    Those as faint as the paper's `ruling` need not be so long.
    """
    taken = {*known.across, *known.down}

    def is_long(stroke: Stroke, least: float) -> bool:
        is_ruling = stroke.level < 1.25 * ruling and stroke.bow < 2 and len(stroke) > 1.6 * size
        return stroke not in taken and (is_ruling or len(stroke) > max(least, 20 * stroke.width))

    return Rules(
        [each for each in strokes.across if is_long(each, 2.8 * size)],
        [each for each in strokes.down if is_long(each, max(4.5 * size, 0.1 * side))],
    )


def cut_off_rules(strokes: Rules, known: Rules, outline: np.ndarray) -> Rules:
    """Stubs of a table that runs off the picture: straight, and joined to a rule or each other."""
    side, taken = np.ptp(outline, axis=0).max(), {*known.across, *known.down}
    straight = Rules(
        *(
            [
                s
                for s in each
                if s.bow < 1 + 0.015 * len(s) and len(s) < 0.25 * side and s not in taken
            ]
            for each in (strokes.across, strokes.down)
        )
    )
    inner = straight.within(outline, 4, at=0).within(outline, 4, at=1)
    stubs = Rules(
        [s for s in straight.across if s not in inner.across],
        [s for s in straight.down if s not in inner.down],
    )
    meets = crossings(stubs + known)
    across, down = meets.any(1)[: len(stubs.across)], meets.any(0)[: len(stubs.down)]
    return stubs.part(np.flatnonzero(across), np.flatnonzero(down))


def ruling_of(strokes: Rules, sure: Rules, dark: float) -> Rules:
    """The faint lines of ruled or squared paper, if there are any, under writing this `dark`."""
    family = max(sure.across, sure.down, key=lambda side: sum(map(len, side)))
    longest = max(map(len, family), default=0)
    faint = [s.level for s in family if len(s) > longest / 3 and s.level < _RULING * dark]
    if len(faint) < 6:
        return Rules([], [])
    level = float(np.median(faint))
    limit = np.clip(_DARKER * level, 0.35 * dark, 0.65 * dark)

    def of(side: list[Stroke]) -> list[Stroke]:
        long = [each for each in side if len(each) > longest / 10 and each.level < limit]
        # A line that strayed into writing must not take the pen's darkness for its own.
        return [replace(each, level=min(each.level, 1.3 * level)) for each in long]

    return Rules(of(strokes.across), of(strokes.down))


def crossings(rules: Rules) -> np.ndarray:
    """Which lines cross or meet. (across, down) bool"""
    if not rules.across or not rules.down:
        return np.zeros((len(rules.across), len(rules.down)), bool)
    across, down = _spans(rules.across), _spans(rules.down)
    # Boxes that overlap pick the few pairs that are worth a closer look.
    meets = (
        (across[:, None, 0] <= down[:, 3]) & (down[:, 2] <= across[:, None, 1])
        & (down[:, 0] <= across[:, None, 3]) & (across[:, None, 2] <= down[:, 1])
    )  # fmt: skip
    rows, columns = np.nonzero(meets)
    x = _centres_at(rules.down, columns, across[rows, 2:].mean(1))
    y = _centres_at(rules.across, rows, x)
    x = _centres_at(rules.down, columns, y)
    is_on_across = (across[rows, 0] <= x) & (x <= across[rows, 1])
    meets[rows, columns] = is_on_across & (down[columns, 0] <= y) & (y <= down[columns, 1])
    return meets


def grids_of(meets: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each set of lines that hang together, the indices of those across and of those down."""
    rows, columns = np.nonzero(meets)
    count = len(meets)
    groups = groups_of(sum(meets.shape), rows, columns + count)
    return [(each[each < count], each[each >= count] - count) for each in groups if len(each) > 1]


def _spans(strokes: list[Stroke]) -> np.ndarray:
    """Each stroke's first and last row, with some grace, and least and greatest column. (n, 4)"""
    spans = np.array([(s.start, s.end, s.centres.min(), s.centres.max()) for s in strokes])
    grace = np.array([2 + min(0.05 * len(s), 16) for s in strokes])
    return spans + grace[:, None] * (-1, 1, 0, 0)


def _centres_at(strokes: list[Stroke], which: np.ndarray, rows: np.ndarray) -> np.ndarray:
    starts, lengths = np.array([(each.start, len(each)) for each in strokes]).T
    along = np.clip(rows.astype(int) - starts[which], 0, lengths[which] - 1)
    return np.concatenate([each.centres for each in strokes])[
        (lengths.cumsum() - lengths)[which] + along
    ]


def _in_family(strokes: list[Stroke], extent: int, share: float) -> np.ndarray:
    """Thin lines that cross the whole page, or that are long and come in threes."""
    lengths = np.array([len(each) * (len(each) > 40 * each.width) for each in strokes])
    long = lengths > max(share * extent, 100)
    return long & ((long.sum() >= 3) | (lengths > 0.95 * extent))


def _in_grids(strokes: Rules, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strokes that close cells."""
    meets = _closed(crossings(strokes))
    meets[_is_writing(strokes.across, strokes.down, meets)] = False
    meets[:, _is_writing(strokes.down, strokes.across, meets.T)] = False
    meets = _closed(meets)
    grids = grids_of(meets)
    boxes = np.array([strokes.part(*grid).edges for grid in grids]).reshape(-1, 4)
    sizes = boxes[:, 2:] - boxes[:, :2]
    for (across, down), (left, top, right, bottom), size in zip(grids, boxes, sizes, strict=True):
        # A lone small grid may be a square 0 or 8, unless there is writing in it.
        twins = (np.abs(sizes - size) < 0.12 * size).all(1).sum()
        sides = strokes.part(across, down)
        if _is_cramped(sides.across) or _is_cramped(sides.down):
            meets[across] = False
        elif len(across) + len(down) < 6 and twins < 3:
            dx, dy = size // 6
            inside = ink[top + dy : bottom - dy + 1, left + dx : right - dx + 1]
            is_round = median(each.bow / len(each) for each in sides.across + sides.down) > 0.025
            if is_round or inside.max(initial=0) < 0.3 * sides.level:
                meets[across] = False
    return meets.any(1), meets.any(0)


def _is_cramped(strokes: list[Stroke]) -> bool:
    """Whether parallel strokes leave no room to write, as those of a Chinese character do."""
    room = np.diff(sorted(each.centres.mean() for each in strokes)).max()
    return bool(room < max(_SMALLEST_CELL, 6 * median(each.width for each in strokes)))


def _closed(meets: np.ndarray) -> np.ndarray:
    """Crossings without the lines that meet only one other, and so close no cell."""
    while True:
        kept = meets & (meets.sum(1, keepdims=True) > 1) & (meets.sum(0) > 1)
        if kept.sum() == meets.sum():
            return kept
        meets = kept


def _is_writing(strokes: list[Stroke], others: list[Stroke], meets: np.ndarray) -> np.ndarray:
    """Short strokes, such as a tall 1, that only happen to reach from one line to the next."""
    writing = np.zeros(len(strokes), bool)
    if not meets.any():
        return writing
    lengths, slopes, bows = np.array([(len(s), s.slope, s.bow) for s in strokes]).T
    others_lengths = np.array([len(each) for each in others])
    for index in np.flatnonzero(meets.any(1)):
        stroke, long = strokes[index], meets[index] & (others_lengths > 0.6 * lengths[index])
        if not long.any():
            continue
        crossed = [others[each] for each in np.flatnonzero(long)]
        peers = np.flatnonzero(meets[:, long].any(1))
        # Real borders are alike; how alike shows whether a ruler or a free hand drew them.
        lean = np.abs(slopes[peers] - weighted_median(slopes[peers], lengths[peers]))
        is_odd = lean[peers == index][0] > max(0.06, 4 * median(lean))
        if long.sum() > 3:  # so long a stroke is writing only if it strays through a column of it
            writing[index] = is_odd and stroke.bow > 3 * median(bows[peers])
            continue
        is_odd |= stroke.bow > max(1.5, 3 * median(bows[peers]))
        is_odd |= stroke.level > _DARKER * max(each.level for each in crossed)
        if lengths[index] < 0.5 * lengths[peers].max():  # the others go further
            ruler = strokes[peers[lengths[peers].argmax()]]
            is_ruled = ruler.bow < 2 + 0.004 * len(ruler) and stroke.bow < 1
            is_alike = abs(stroke.width - ruler.width) < 1 or stroke.level < ruler.level
            is_odd = (is_odd or not (is_ruled and is_alike)) and not _is_continued(stroke, strokes)
        writing[index] = is_odd or abs(stroke.slope + crossed[0].slope) > 0.35
    return writing


def _is_continued(stroke: Stroke, strokes: list[Stroke]) -> bool:
    """Whether it is one piece of a longer line, which the tracer lost for a moment."""
    pieces = [
        each
        for each in strokes
        for first, second in [(stroke, each) if each.start > stroke.start else (each, stroke)]
        if each is not stroke
        and -15 < second.start - first.end < 1.3 * len(stroke)
        and abs(first.centres[-1] - second.centres[0])
        < 3 + stroke.width + 0.1 * (second.start - first.end)
        and abs(each.slope - stroke.slope) < 0.15
    ]
    return sum(map(len, pieces)) > 0.9 * len(stroke)
