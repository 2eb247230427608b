"""Finding which way up a page is, by reading it."""

from collections.abc import Callable

import numpy as np

from inkdigit.model import Model
from inkdigit.reading.finds import Find
from inkdigit.vision.layout import Layout
from inkdigit.vision.marks import Marks

_FAVOUR, _MARGIN = 0.3, 2.0  # a turned page must read better by this share and these digits
_CLEAR_LIE = 0.3
_NONSENSE = 0.4
_ONE_WAY = "23457"  # digits that are no digit upside down


def upright(
    layout: Layout, model: Model, read: Callable[[Layout], list[Find]]
) -> tuple[Layout, list[Find]]:
    """Whichever quarter turn of the layout reads best, with what `read` finds there."""
    lie = _lie(layout.marks)
    best = layout, read(layout)
    if not model.form.is_line and lie > -_CLEAR_LIE:
        return best  # a classifier finds a sure digit in anything, so it is no judge
    is_sideways = lie < -_CLEAR_LIE
    if not is_sideways and _is_plainly_upright(best[1]):
        return best
    evidence = _evidence(best[1])
    needed = evidence + (-_FAVOUR if is_sideways else _FAVOUR) * abs(evidence) + _MARGIN
    for _ in range(3):
        layout, lie = layout.turned(), -lie
        if lie > -_CLEAR_LIE and (evidence := _evidence(finds := read(layout))) > needed:
            best, needed = (layout, finds), evidence
    return best


def _is_plainly_upright(finds: list[Find]) -> bool:
    written = [find for find in finds if not find.scrappiness and find.reading.printed < 0.5]
    sure = "".join(find.reading.text for find in written if find.is_sure)
    doubtful = sum(len(find.reading.text) for find in written if _is_doubtful(find))
    one_way = sum(digit in _ONE_WAY for digit in sure)
    is_clear = one_way >= max(3, 0.25 * len(written)) and doubtful < 0.15 * len(sure)
    return is_clear or (bool(sure) and all(find.is_sure for find in written))


def _is_doubtful(find: Find) -> bool:
    return find.reading.review and find.number_chance > 0.3


def _evidence(finds: list[Find]) -> float:
    """The digits that are read with certainty, less lone characters that are none, and nonsense.

    A turned dash is a 1, so 1s count for less. A word on its head reads as a very unsure number.
    """
    solid = [find for find in finds if not find.scrappiness]
    digits = sum(
        find.reading.confidence ** (4 / len(find.reading.text)) * (0.3 if digit == "1" else 1)
        for find in solid
        for digit in find.reading.text
        if digit.isdigit()
    )
    nonsense = sum(f.aspect for f in solid if f.reading.text and f.reading.confidence < _NONSENSE)
    return (
        digits
        - 0.5 * nonsense
        - 0.3 * sum(find.aspect < 1.8 and not find.is_sure for find in solid)
    )


def _lie(marks: Marks) -> float:
    """From 1 if marks have their nearest neighbours beside them, to -1 if above or below."""
    centres = marks.centres[marks.sizes.max(1) > 0.6 * marks.usual_size][:300]
    if len(centres) < 12:
        return 0.0
    offsets = np.abs(centres - centres[:, None])
    distances = offsets.sum(2) + np.diag(np.full(len(centres), np.inf))
    x, y = offsets[np.arange(len(centres)), distances.argmin(1)].T
    return float(np.mean(np.sign(x - y) * (x + y < 1.5 * marks.usual_size)))
