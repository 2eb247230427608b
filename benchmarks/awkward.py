"""Pages with known truth that each hold one thing which a page reader may stumble on."""

from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np

from benchmarks.scenes import LABELS, Sheet, Truth, some_number
from inkdigit.data.synthesis import Stock
from inkdigit.vision.sheet import corners_of

WORDS = "paid rent for the quick brown fox and went to school on Monday with apples or milk".split()  # noqa: SIM905


def _grid(sheet: Sheet, dashes: tuple[int, int] = (1000, 0)) -> Sheet:
    """Six rows of five cells under a header. `dashes` are the lengths of a dash and a gap."""
    xs, ys, (on, off) = range(80, 881, 160), range(120, 555, 62), dashes
    for x in xs:
        for y in range(ys[0], ys[-1], on + off):
            sheet.rule((x, y), (x, min(y + on, ys[-1])))
    for y in ys:
        for x in range(xs[0], xs[-1], on + off):
            sheet.rule((x, y), (min(x + on, xs[-1]), y))
    for column, x in enumerate(xs[:-1]):
        sheet.type(sheet.random.choice(LABELS), x + 80, ys[0] + 31, 24, "mm")
        for row, y in enumerate(ys[1:-1], 1):
            if sheet.random.random() < 0.85:
                sheet.fill(some_number(sheet.random, 3), (x, y, 160, 62), cell=(row, column))
    return sheet


def _scattered(sheet: Sheet, under: Callable[..., None] | None = None, height: int = 36) -> Sheet:
    """Numbers far apart. `under` draws before each, given its left, top, right and bottom."""
    for y in range(110, 700, 130):
        for x in range(190, 900, 210):
            ink = sheet.ink(text := some_number(sheet.random, 3), height, 150)
            middle, half = np.array([x, sheet.random.gauss(y, 4)]), np.array(ink.shape[::-1]) / 2
            if under:
                under(*middle - half, *middle + half)
            sheet.put(ink, *middle, text)
    return sheet


def dashed(sheet: Sheet) -> Sheet:
    return _grid(sheet, sheet.random.choice([(2, 5), (8, 6), (16, 8)]))


def shaded(sheet: Sheet) -> Sheet:
    """A table with a dark header, and every other row tinted."""
    tint = sheet.random.choice([(215, 215, 215), (200, 220, 245), (190, 190, 190)])
    for y in range(120, 550, 124):
        sheet.draw.rectangle((80, y, 880, y + 62), (70, 80, 130) if y == 120 else tint)
    return _grid(sheet)


def highlighted(sheet: Sheet) -> Sheet:
    def highlight(left: float, top: float, right: float, bottom: float) -> None:
        if sheet.random.random() < 0.4:
            colour = sheet.random.choice([(250, 245, 90), (255, 170, 200), (150, 240, 140)])
            sheet.draw.rectangle((left - 12, top - 2, right + 12, bottom), colour)

    return _scattered(sheet, highlight)


def pencil(sheet: Sheet) -> Sheet:
    """Small writing that is barely darker than its squared paper."""
    sheet.ruling(sheet.random.randint(22, 30), squared=True)
    sheet.pen = (grey := sheet.random.randint(120, 160), grey, grey + 5)
    return _scattered(sheet, height=sheet.random.randint(17, 26))


def sums(sheet: Sheet) -> Sheet:
    """Close columns of numbers, each with a line over its last."""
    sheet.ruling(44, squared=False)
    for right in (280, 560, 840):
        sheet.rule((right - 130, 316), (right + 10, 316), by_hand=True)
        for y in (112, 156, 200, 244, 288, 344):
            ink = sheet.ink(text := str(sheet.random.randint(10, 3000)), 32)
            sheet.put(ink, right - ink.shape[1] / 2, y, text)
    return sheet


def combs(sheet: Sheet) -> Sheet:
    """Lines with a tooth between each digit and the next."""
    for y in range(120, 700, 130):
        sheet.type(sheet.random.choice(LABELS), 80, y + 30, 26)
        sheet.rule((230, y + 60), (490, y + 60))
        for x in range(230, 491, 52):
            sheet.rule((x, y + 42), (x, y + 60))
        text = "".join(sheet.random.choices("0123456789", k=5))
        for place, digit in enumerate(text):
            x, down = (sheet.random.gauss(mean, 2) for mean in (256 + 52 * place, y + 32))
            sheet.put(sheet.ink(digit, 38, 40), x, down)
        sheet.truths.append(Truth(text, corners_of(230, y, 260, 60)))
    return sheet


def prose(sheet: Sheet) -> Sheet:
    """Handwritten words with a few numbers among them."""
    sheet.ruling(40, squared=False)
    for y in range(100, 720, 80):
        x = 80.0
        while True:
            is_number = sheet.random.random() < 0.15
            text = some_number(sheet.random, 4) if is_number else sheet.random.choice(WORDS)
            ink = sheet.ink(text, 30)
            if x + ink.shape[1] > 940:
                break
            sheet.put(ink, x + ink.shape[1] / 2, y, text if is_number else None)
            x += ink.shape[1] + sheet.random.uniform(28, 45)
    return sheet


def _on_a_new_sheet(write: Callable[[Sheet], Sheet], stock: Stock, random: Random) -> Sheet:
    return write(Sheet(stock, random, (1000, 800)))


KINDS = {
    name: partial(_on_a_new_sheet, write)
    for name, write in {
        "dashed tables": dashed,
        "shaded tables": shaded,
        "highlighted": highlighted,
        "pencil on squares": pencil,
        "columns of sums": sums,
        "combs": combs,
        "prose": prose,
    }.items()
}
