"""Where strokes cross, and which of them close the cells of a grid."""

from statistics import median

import numpy as np

from inkdigit.vision.groups import groups_of, weighted_median
from inkdigit.vision.strokes import Rules
from inkdigit.vision.tracing import Stroke

DARKER = 1.7  # times the level of a line makes a stroke another pen's
_SMALLEST_CELL = 16  # pixels
_PARALLEL, _SQUARE = 0.06, 0.35  # how far slopes may be from those of a grid's other lines
_ROUND = 0.025  # of its length: a side that bows more belongs to a 0, not to a box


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
    groups = groups_of(sum(meets.shape), rows, columns + count, fewest=2)
    return [(each[each < count], each[each >= count] - count) for each in groups]


def in_grids(strokes: Rules, ink: np.ndarray) -> Rules:
    """The strokes that close cells."""
    meets = _closed(crossings(strokes))
    meets[_is_writing(strokes.across, strokes.down, meets)] = False
    meets[:, _is_writing(strokes.down, strokes.across, meets.T)] = False
    grids = [strokes.part(*each) for each in grids_of(_closed(meets))]
    grids = [grid for grid in grids if not (_is_cramped(grid.across) or _is_cramped(grid.down))]
    edges = np.array([grid.edges for grid in grids]).reshape(-1, 4)
    sizes = edges[:, 2:] - edges[:, :2]
    twins = (np.abs(sizes - sizes[:, None]) < 0.12 * sizes[:, None]).all(2).sum(1)
    real = (
        grid
        for grid, count in zip(grids, twins, strict=True)
        if count > 2 or not _is_digit(grid, ink)
    )
    return sum(real, Rules([], []))


def _is_digit(grid: Rules, ink: np.ndarray) -> bool:
    """A lone grid of one or two cells may be a square 0 or 8, unless there is writing in it."""
    sides, (left, top, right, bottom) = grid.across + grid.down, grid.edges
    dx, dy = (right - left) // 6, (bottom - top) // 6
    inside = ink[top + dy : bottom - dy + 1, left + dx : right - dx + 1]
    is_round = median(each.bow / len(each) for each in sides) > _ROUND
    return len(sides) < 6 and bool(is_round or inside.max(initial=0) < 0.3 * grid.level)


def _spans(strokes: list[Stroke]) -> np.ndarray:
    """Each stroke's first and last row, with some grace, and least and greatest column. (n, 4)"""
    spans = np.array([(s.start, s.end, s.centres.min(), s.centres.max()) for s in strokes])
    grace = np.array([2 + min(0.05 * len(s), 16) for s in strokes])
    return spans + grace[:, None] * (-1, 1, 0, 0)


def _centres_at(strokes: list[Stroke], which: np.ndarray, rows: np.ndarray) -> np.ndarray:
    starts, lengths = np.array([(each.start, len(each)) for each in strokes]).T
    along = np.clip(rows.astype(int) - starts[which], 0, lengths[which] - 1)
    centres = np.concatenate([each.centres for each in strokes])
    return centres[(lengths.cumsum() - lengths)[which] + along]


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
        is_odd = lean[peers == index][0] > max(_PARALLEL, 4 * median(lean))
        if long.sum() > 3:  # so long a stroke is writing only if it strays through a column of it
            writing[index] = is_odd and stroke.bow > 3 * median(bows[peers])
            continue
        is_odd |= stroke.bow > max(1.5, 3 * median(bows[peers]))
        is_odd |= stroke.level > DARKER * max(each.level for each in crossed)
        if lengths[index] < 0.5 * lengths[peers].max():  # the others go further
            ruler = strokes[peers[lengths[peers].argmax()]]
            is_ruled = ruler.bow < 2 + 0.004 * len(ruler) and stroke.bow < 1
            is_alike = abs(stroke.width - ruler.width) < 1 or stroke.level < ruler.level
            is_odd = (is_odd or not (is_ruled and is_alike)) and not _is_continued(stroke, strokes)
        writing[index] = is_odd or abs(stroke.slope + crossed[0].slope) > _SQUARE
    return writing


def _is_continued(stroke: Stroke, strokes: list[Stroke]) -> bool:
    """Whether it is one piece of a longer line, which the tracer lost for a moment."""

    def is_in_line(other: Stroke) -> bool:
        first, second = (stroke, other) if other.start > stroke.start else (other, stroke)
        gap, step = second.start - first.end, abs(first.centres[-1] - second.centres[0])
        is_near = -15 < gap < 1.3 * len(stroke) and step < 3 + stroke.width + 0.1 * gap
        return is_near and abs(other.slope - stroke.slope) < 0.15

    return sum(map(len, filter(is_in_line, strokes))) > 0.9 * len(stroke)
