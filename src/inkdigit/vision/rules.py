"""Which strokes are rules: ruled and squared paper, table borders, boxes and underlines."""

from dataclasses import replace

import numpy as np

from inkdigit.vision.grids import DARKER, crossings, in_grids
from inkdigit.vision.strokes import Rules
from inkdigit.vision.tracing import Stroke

_RULING = 0.55  # of the darkness of the writing: the most that the lines of the paper have
_FEWEST_RULINGS = 6


def sure_rules(strokes: Rules, ink: np.ndarray) -> Rules:
    """The strokes that are rules whatever the size of the writing: grids and families of lines."""
    height, width = ink.shape
    families = Rules(_family(strokes.across, width, 0.4), _family(strokes.down, height, 0.85))
    return families + (in_grids(strokes, ink) - families)


def long_rules(strokes: Rules, size: float, side: int, ruling: float) -> Rules:
    """The strokes that are too long for writing `size` tall on a page `side` long.

    Those as faint as the paper's `ruling` need not be so long.
    """

    def is_long(stroke: Stroke, least: float) -> bool:
        is_ruling = stroke.level < 1.25 * ruling and stroke.bow < 2 and len(stroke) > 1.6 * size
        return is_ruling or len(stroke) > max(least, 20 * stroke.width)

    return Rules(
        [each for each in strokes.across if is_long(each, 2.8 * size)],
        [each for each in strokes.down if is_long(each, max(4.5 * size, 0.1 * side))],
    )


def cut_off_rules(strokes: Rules, known: Rules, outline: np.ndarray) -> Rules:
    """Stubs of a table that runs off the picture: straight, and joined to a rule or each other."""
    longest = np.ptp(outline, axis=0).max() / 4
    straight = (strokes - known).where(lambda s: s.bow < 1 + 0.015 * len(s) and len(s) < longest)
    stubs = straight - straight.within(outline, 4, at=0).within(outline, 4, at=1)
    meets = crossings(stubs + known)
    across, down = meets[: len(stubs.across)].sum(1), meets[:, : len(stubs.down)].sum(0)
    return stubs.part(np.flatnonzero(across), np.flatnonzero(down))


def ruling_of(strokes: Rules, sure: Rules, dark: float) -> Rules:
    """The faint lines of ruled or squared paper, if there are any, under writing this `dark`."""
    family = max(sure.across, sure.down, key=lambda side: sum(map(len, side)))
    longest = max(map(len, family), default=0)
    faint = [s.level for s in family if len(s) > longest / 3 and s.level < _RULING * dark]
    if len(faint) < _FEWEST_RULINGS:
        return Rules([], [])
    level = float(np.median(faint))
    limit = np.clip(DARKER * level, 0.35 * dark, 0.65 * dark)

    def of(side: list[Stroke]) -> list[Stroke]:
        long = [each for each in side if len(each) > longest / 10 and each.level < limit]
        # A line that strayed into writing must not take the pen's darkness for its own.
        return [replace(each, level=min(each.level, 1.3 * level)) for each in long]

    return Rules(of(strokes.across), of(strokes.down))


def _family(strokes: list[Stroke], extent: int, share: float) -> list[Stroke]:
    """Thin lines that cross the whole page, or that cross a `share` of it and come in threes."""
    long = [each for each in strokes if len(each) > max(share * extent, 100, 40 * each.width)]
    return long if len(long) >= 3 else [each for each in long if len(each) > 0.95 * extent]
