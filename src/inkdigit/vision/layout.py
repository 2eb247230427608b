"""A page taken apart, stage by stage: ink, sheet, rules, marks and tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from inkdigit.vision.borders import hidden_borders
from inkdigit.vision.combs import teeth_of
from inkdigit.vision.cuts import between_cells, between_lines
from inkdigit.vision.dashes import with_dashes_joined
from inkdigit.vision.grids import DARKER
from inkdigit.vision.marks import Marks, dark_level, find_marks
from inkdigit.vision.paper import separate, without_grain
from inkdigit.vision.pictures import Picture
from inkdigit.vision.rules import cut_off_rules, long_rules, ruling_of, sure_rules
from inkdigit.vision.sheet import View, corners_of, view_of
from inkdigit.vision.strokes import Rules, find_strokes
from inkdigit.vision.tables import SQUARES, Table, find_tables
from inkdigit.vision.words import rooms_of

_LEAST_SKEW = 2.5  # degrees; with less, turning the page would blur it for nothing
_EDGE = 0.008  # of the longer side: a line that keeps this near the sheet's edge is that edge
_GHOST = 0.1  # of the darkest ink: fainter lines are only JPEG ripples beside real ones
_AMPLE_CONTRAST = 3.0
_NEARNESS = np.array([[0.1, 0.4, 0.8, 1, 0.8, 0.4, 0.1]])  # by eighths of a character
_SKEWS = np.radians(np.arange(-25, 26))


@dataclass(frozen=True)
class Layout:
    view: View
    ruling: Rules  # the faint lines of ruled or squared paper
    rules: Rules
    marks: Marks

    @cached_property
    def tables(self) -> list[Table]:
        inner = self.view.outline, _EDGE * max(self.view.ink.shape)
        return find_tables(self.rules.within(*inner), self.ruling.within(*inner), self.marks)

    @cached_property
    def rooms(self) -> np.ndarray:
        """For each mark, a number for the table cell that it is in; 0 on the open page."""
        return rooms_of(self.marks, self._room_at)

    def _room_at(self, points: np.ndarray) -> np.ndarray:
        rooms = np.zeros(len(points), int)
        for index, table in enumerate(self.tables):
            own = table.rooms(points)
            rooms = np.where(own > 0, own * len(self.tables) + index, rooms)
        return rooms

    def turned(self) -> Layout:
        """The layout after a quarter turn anticlockwise."""
        lines = (each.turned(self.view.ink.shape[1]) for each in (self.ruling, self.rules))
        return Layout(self.view.turned(), next(lines), next(lines), self.marks.turned())


def lay_out(picture: Picture) -> Layout:
    """The rules and marks of a page, levelled, though perhaps sideways or upside down."""
    paper = separate(picture.pixels)
    layout = _levelled(view_of(paper, picture.size))
    if picture.pixels.ndim == 2 or _contrast(layout) > _AMPLE_CONTRAST:
        return layout
    # Blue ruling can be as dark as pencil, but it fades in blue light.
    blue = separate(cv2.extractChannel(picture.pixels, 2)).ink
    other = _levelled(view_of(replace(paper, ink=blue), picture.size))
    return other if _contrast(other) > 1.15 * _contrast(layout) else layout


def _contrast(layout: Layout) -> float:
    """How many times darker the writing is than the lines, if the page is covered in them."""
    lines = layout.ruling or layout.rules
    is_covered = bool(layout.ruling) or min(len(lines.across), len(lines.down)) > SQUARES
    return layout.marks.usual_peak / lines.level if is_covered else np.inf


def _levelled(view: View) -> Layout:
    ink, grain = without_grain(view.ink)
    layout = take_apart(replace(view, ink=ink), grain)
    skew = _skew(layout)
    return layout if abs(skew) < _LEAST_SKEW else take_apart(layout.view.rotated(skew), grain)


def take_apart(view: View, grain: float) -> Layout:
    """Rub out the rules of a view, and find the marks that are left."""
    layout = _without_rules(view, grain)
    for _ in range(2):  # rubbing out one way's dashes frees those that crossed them
        if (solid := with_dashes_joined(layout.view.ink, layout.marks.unsifted())) is None:
            break
        layout = _without_rules(replace(view, ink=solid), grain)
    return _unstacked(_with_hidden_borders(layout, grain), grain)


def _without_rules(view: View, grain: float) -> Layout:
    ink, side = view.ink, max(view.ink.shape)
    dark = dark_level(ink, grain)
    floor = max(grain, _GHOST * dark)
    strokes = find_strokes(ink, floor)
    rules = sure_rules(strokes, ink)
    if ruling := ruling_of(strokes, rules, dark):
        # Lines that a pen drew along the ruling are followed in what is darker than that.
        strokes = find_strokes(ink, max(floor, 0.5 * ruling.level), above=round(1.2 * ruling.level))
        strokes = strokes.where(lambda each: each.level > max(DARKER * ruling.level, 0.35 * dark))
        ink, grain = ruling.rubbed_out(ink), max(grain, 0.7 * ruling.level)
        rules = sure_rules(strokes, ink)
    marks = _marks_of(rules.rubbed_out(ink), grain, view)
    size = marks.usual_size or side
    if (rules or ruling) and (marks.sizes.max(1) > 2 * size).any():
        strokes = find_strokes(marks.ink, floor)  # stretches that were lost among the writing
    long = long_rules(strokes - rules, max(size, _row_height(rules) / 2), side, ruling.level)
    if long := long + cut_off_rules(strokes, rules + long, view.outline):
        marks = _marks_of(long.rubbed_out(marks.ink), grain, view)
    return Layout(view, ruling, rules + long, marks)


def _row_height(rules: Rules) -> float:
    """How tall the writing in a grid may be, however small the print around it is."""
    steps = np.diff(sorted(each.centres.mean() for each in rules.across))
    return float(np.median(steps)) if len(steps) > 1 and len(rules.down) > 2 else 0.0


def _marks_of(ink: np.ndarray, grain: float, view: View) -> Marks:
    """Without long marks at the sheet's edge: its shadow, a strip of desk, the next sheet."""
    marks = find_marks(ink, grain)
    long = marks.sizes.max(1) > 2.5 * marks.usual_size
    long &= (marks.sizes.max(1) > 4 * marks.sizes.min(1)) | (
        marks.sizes.min(1) > 2.5 * marks.usual_size
    )
    for index in np.flatnonzero(long):
        long[index] = view.clearance(corners_of(*marks.edges[index, :2], *marks.sizes[index])) < 4
    return marks.take(~long)


def _with_hidden_borders(layout: Layout, grain: float) -> Layout:
    hidden = sum((hidden_borders(table, layout.view.ink) for table in layout.tables), Rules([], []))
    teeth = teeth_of(layout.rules, layout.marks)
    if not hidden and not teeth:
        return layout
    marks = _marks_of((hidden + teeth).rubbed_out(layout.marks.ink), grain, layout.view)
    view = replace(layout.view, ink=teeth.rubbed_out(layout.view.ink))
    return Layout(view, layout.ruling, layout.rules + hidden, marks)


def _unstacked(layout: Layout, grain: float) -> Layout:
    cuts = [*between_lines(layout.marks)]
    cuts += (cut for table in layout.tables for cut in between_cells(table, layout.marks))
    if not cuts:
        return layout
    ink = layout.marks.ink.copy()
    for cut in cuts:
        ink[cut] = 0
    return replace(layout, marks=_marks_of(ink, grain, layout.view))


def _skew(layout: Layout) -> float:
    """Degrees anticlockwise that level the rules or, failing them, line the writing up best."""
    marks, size = layout.marks, layout.marks.usual_size
    least = max(8 * size, 0.1 * max(marks.ink.shape))
    lines = (layout.rules + layout.ruling).where(lambda each: len(each) > least)
    if sum(map(len, lines.across + lines.down)) > 1.2 * max(marks.ink.shape):
        return lines.skew
    x, y = marks.centres[marks.sizes.max(1) > 0.6 * size].T
    if len(x) < 6 or not size:
        return 0.0
    cos, sin = np.cos(_SKEWS)[:, None], np.sin(_SKEWS)[:, None]
    order = np.maximum(_crowding((y * cos - x * sin) / size), _crowding((x * cos + y * sin) / size))
    best = int(order.argmax())
    is_clear = order[best] > max(1.4 * order[len(order) // 2], 0.6 * len(x))
    return float(np.degrees(_SKEWS[best])) if is_clear else 0.0


def _crowding(heights: np.ndarray) -> np.ndarray:
    """For each row of `heights`, (angles, marks), about how many pairs of marks are level."""
    bins = (8 * (heights - heights.min())).astype(int)
    counts = np.stack([np.bincount(row, minlength=bins.max() + 1) for row in bins]).astype(float)
    near = cv2.filter2D(counts, -1, _NEARNESS, borderType=cv2.BORDER_CONSTANT)
    return ((counts * near).sum(1) - heights.shape[1]) / 2
