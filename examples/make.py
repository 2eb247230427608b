"""Draw the example pictures again: `python -m examples.make`.

They are generated, not photographed. The digits are inkdigit's own stroke designs.
"""

import io
from pathlib import Path
from random import Random

from PIL import Image, ImageOps

import inkdigit
from benchmarks import scenes
from inkdigit.data.synthesis import Stock, handwrite
from inkdigit.reading import Template, annotate

HERE = Path(__file__).parent
NOTES = [["1284", "1307", "1352"], ["-3.5", "0.75", "12,40"], ["007", "96", "58"]]
SCORES = [["12", "7", "25", "44"], ["9", "", "31", "40"], ["18", "6", "53", "77"]]


def crop(text: str, stock: Stock, seed: int, height: int) -> Image.Image:
    ink = Image.fromarray(handwrite(text, stock, Random(seed), height))
    return ImageOps.colorize(ImageOps.expand(ink, height // 3), "white", scenes.PENS[1])


def notes(stock: Stock) -> scenes.Sheet:
    sheet = scenes.Sheet(stock, Random(8), (800, 560))
    sheet.pen = scenes.PENS[1]
    sheet.ruling(60, squared=False)
    sheet.type("Readings for week 14", 90, 90, 34)
    for row, line in enumerate(NOTES):
        for column, text in enumerate(line):
            sheet.put(sheet.ink(text, 42), 170 + 240 * column, 212 + 120 * row, text)
    return sheet


def scores(stock: Stock) -> scenes.Sheet:
    sheet = scenes.Sheet(stock, Random(5), (860, 560))
    sheet.pen = scenes.PENS[2]
    sheet.type("Quiz night 12", 55, 70, 36)
    xs, ys = range(55, 806, 150), [120, 180, 290, 400, 510]
    for x, heading in zip(xs, ["Team", "Music", "Sport", "Film", "Total", ""], strict=True):
        sheet.rule((x, ys[0]), (x, ys[-1]))
        sheet.type(heading, x + 75, 150, 26, "mm")
    for y in ys:
        sheet.rule((xs[0], y), (xs[-1], y))
    for y, team, line in zip(ys[1:], ["Owls", "Foxes", "Hares"], SCORES, strict=False):
        sheet.type(team, 130, y + 55, 26, "mm")
        for x, text in zip(xs[1:], line, strict=False):
            if text:
                sheet.put(sheet.ink(text, 48), x + 75, y + 62, text)
    return sheet


def photograph(sheet: scenes.Sheet, seed: int, name: str, side: int = 1100) -> None:
    sheet.random = Random(seed)
    image = Image.open(io.BytesIO(scenes.photographed(sheet, turn=0, scanned=False)[0]))
    image.thumbnail((side, side))
    image.save(HERE / name, quality=72, optimize=True)
    print(name, *(truth.text for truth in sheet.truths))


def main() -> None:
    stock = Stock.bundled(digits=100)
    stock.shares = [0] + [1] * (len(stock.shares) - 1)  # none of MNIST's
    for folder in ("digits", "covers"):
        (HERE / folder).mkdir(exist_ok=True)
    for digit, hand in enumerate([2, 10, 6, 6, 6, 9, 6, 2, 6, 7]):
        crop(str(digit), stock, hand, 72).save(HERE / "digits" / f"{digit}.png", optimize=True)
    crop("7", stock, 21, 120).save(HERE / "digit.png", optimize=True)
    crop("2048.5", stock, 12, 72).save(HERE / "number.png", optimize=True)
    photograph(notes(stock), 5, "page.jpg")
    photograph(scores(stock), 9, "table.jpg")
    blank = scenes.cover(stock, Random(0), filled=False).image.convert("L")
    blank.quantize(8).save(HERE / "form.png", optimize=True)
    Template.from_sample(blank, scenes.COVER_FIELDS, scenes.COVER_SUMS).save(HERE / "form.toml")
    for number, error in ((1, 0), (2, 0), (3, 10)):
        photograph(
            scenes.cover(stock, Random(30 + number), error=error),
            number,
            f"covers/{number}.jpg",
            1400,
        )
    table = HERE / "table.jpg"
    drawn = annotate(table, inkdigit.read(table))
    drawn.thumbnail((800, 800))
    drawn.quantize(128, Image.Quantize.FASTOCTREE).save(
        HERE.parent / "docs/images/annotated.png", optimize=True
    )


if __name__ == "__main__":
    main()
