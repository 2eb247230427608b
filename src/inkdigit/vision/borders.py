"""Borders that the tracer lost because writing lies along them. Their table gives them away."""

from dataclasses import replace

import cv2
import numpy as np

from inkdigit.vision.strokes import Rules
from inkdigit.vision.tables import Line, Table
from inkdigit.vision.tracing import Stroke

_DRAWN = 0.95  # of a border's length must show ink


def hidden_borders(table: Table, ink: np.ndarray) -> Rules:
    across = _in_double_cells(table.across, table.down, ink.T)
    return Rules(across, _in_double_cells(table.down, table.across, ink)) + _next_boxes(table, ink)


def _in_double_cells(lines: list[Line], others: list[Line], ink: np.ndarray) -> list[Stroke]:
    like = max(lines[len(lines) // 2].pieces, key=len)
    places = np.array([line.at(np.array([like.start + len(like) / 2]))[0] for line in lines])
    widths, found = np.diff(places), []
    for index in np.flatnonzero(widths > 1.6 * np.median(widths)):
        middle = places[index : index + 2].mean(keepdims=True)
        first, last = (int(line.at(middle)[0]) for line in (others[0], others[-1]))
        rows = np.arange(first, last)
        shares = np.linspace(0.35, 0.65, int(0.3 * widths[index]) + 1)[:, None]
        trials = lines[index].at(rows) * (1 - shares) + lines[index + 1].at(rows) * shares
        found += _drawn(ink, first, trials, like)
    return found


def _next_boxes(table: Table, ink: np.ndarray) -> Rules:
    """One more box at either end of a row of separate ones."""
    tops = sorted(table.across[0].pieces, key=lambda top: top.start)
    found = Rules([], [])
    if len(table.across) != 2 or len(tops) < 2:
        return found
    pitch = round(np.median(np.diff([top.start for top in tops])))
    width = int(np.median([len(top) for top in tops]))
    nudges = np.arange(-4, 5)[:, None]
    for start in (tops[0].start - pitch, tops[-1].start + pitch):
        xs = np.arange(start + 4, start + width - 4)
        if len(xs) < 16:
            continue
        lids = [_drawn(ink.T, xs[0], line.at(xs) + nudges, tops[0]) for line in table.across]
        if not all(lids):
            continue
        across = [each for (each,) in lids]
        ys = np.arange(*(round(each.centres.mean()) for each in across))
        leaning = table.down[0].at(ys) - table.down[0].at(ys).mean() + nudges
        down = [s for x in (start, start + width) for s in _drawn(ink, ys[0], leaning + x, tops[0])]
        if len(down) == 2:
            whole = [replace(s, start=start, centres=np.pad(s.centres, 4, "edge")) for s in across]
            found += Rules(whole, down)
    return found


def _drawn(ink: np.ndarray, first: int, trials: np.ndarray, like: Stroke) -> list[Stroke]:
    """The stroke, if any, along some of the `trials`: (courses, rows from `first` on) columns."""
    trials, first = trials[:, max(-first, 0) : len(ink) - first], max(first, 0)
    length = trials.shape[1]
    if length < 16 or first >= len(ink):
        return []
    slack = np.ones((1, 3 + 2 * (length // 70)), np.uint8)
    band = cv2.dilate(np.ascontiguousarray(ink[first : first + length]), slack)
    levels = np.take_along_axis(band, trials.T.round().astype(int).clip(0, ink.shape[1] - 1), 1)
    is_drawn = (levels > 0.4 * like.level).mean(0) > _DRAWN
    if not is_drawn.any():
        return []
    centres = trials[is_drawn].mean(0).astype(np.float32)
    return [Stroke(int(first), centres, like.level, like.width, 0.0)]
