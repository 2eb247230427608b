"""Where to cut apart digits that have run into those of another cell or line."""

from collections.abc import Iterator

import numpy as np

from inkdigit.vision.marks import Marks
from inkdigit.vision.tables import Table

Cut = tuple[int | slice, int | slice]  # a piece of one row or column of the page

_MOST_TALL = 200


def between_cells(table: Table, marks: Marks) -> Iterator[Cut]:
    """Along borders, through marks that reach far on both sides."""
    marks = marks.take(table.cells(marks.centres)[:, 0] >= 0)
    size = marks.usual_size
    for left, top, right, bottom in marks.edges[marks.sizes.max(1) > 1.3 * size].tolist():
        x, y = np.array([(left + right) / 2]), np.array([(top + bottom) / 2])
        rows = [int(line.at(x)[0]) for line in table.across]
        margin = max(0.6 * size, 0.33 * np.diff(rows).min())
        yield from (
            (row, slice(left, right)) for row in rows if top + margin < row < bottom - margin
        )
        margin = 0.55 * max(size, min(bottom - top, 1.5 * size))
        columns = (int(line.at(y)[0]) for line in table.down if line.covers(y))
        yield from (
            (slice(top, bottom), at) for at in columns if left + margin < at < right - margin
        )


def between_lines(marks: Marks) -> Iterator[Cut]:
    """Through tall marks with digits close beside them on two lines, as in a column of sums."""
    (lefts, tops, rights, bottoms), heights = marks.edges.T, marks.sizes[:, 1]
    middles, size = marks.centres[:, 1], marks.usual_size
    for index in np.flatnonzero(heights > 1.4 * size)[:_MOST_TALL]:
        left, top, right, bottom = marks.edges[index].tolist()
        is_beside = np.maximum(lefts - right, left - rights) < 0.7 * heights
        is_beside &= (heights > 0.55 * size) & (heights < 0.62 * heights[index])
        is_beside &= (tops > top - 0.3 * heights) & (bottoms < bottom + 0.3 * heights)
        if not is_beside.any():
            continue
        height, levels = np.median(heights[is_beside]), np.sort(middles[is_beside])
        for step in np.flatnonzero(np.diff(levels) > 0.85 * height):
            middle, play = int(levels[step : step + 2].mean()), int(0.2 * height) + 1
            own = marks.labels[middle - play : middle + play, left:right] == marks.ids[index]
            cost = own.sum(1) * (1 + np.abs(np.linspace(-1, 1, len(own))))
            yield middle - play + int(cost.argmin()), slice(left, right)
