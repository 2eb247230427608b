"""Whole pages: accuracy on generated ones with known truth, and speed beside RapidOCR.

    python -m benchmarks.pages [--corpus FOLDER] [--photos FOLDER] [--large]

With a corpus, the writers are those that it keeps out of training; without, MNIST's test writers.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np

import inkdigit
from benchmarks import awkward, scenes
from inkdigit.data.synthesis import Stock
from inkdigit.reading import Number, Page, Template
from inkdigit.vision.pictures import PICTURE_SUFFIXES

KINDS = {
    "notes": scenes.notes,
    "tables": scenes.table,
    "boxes": scenes.boxes,
    "covers": scenes.cover,
}


def paired(
    page: Page, truths: list[scenes.Truth]
) -> list[tuple[scenes.Truth | None, Number | None]]:
    """Each true number with the one that was found in its place, then the false finds."""
    left, pairs = list(page.numbers), []
    for truth in truths:
        low, high = truth.corners.min(0), truth.corners.max(0)

        def overlap(number: Number, low: np.ndarray = low, high: np.ndarray = high) -> float:
            start, size = np.reshape(number.box, (2, 2))
            return (np.minimum(start + size, high) - np.maximum(start, low)).clip(0).prod()

        fit = [
            each for each in left if (each.field == truth.field if truth.field else overlap(each))
        ]
        found = max(fit, key=overlap, default=None)
        pairs.append((truth, found))
        left = [each for each in left if each is not found]
    return pairs + [(None, number) for number in left]


def tally(page: Page, truths: list[scenes.Truth]) -> Counter[str]:
    """A missed number and a false one both count as wrong."""
    counts: Counter[str] = Counter()
    for truth, found in paired(page, truths):
        is_right = bool(truth and found and truth.text == found.text)
        is_flagged = bool(found and found.review)
        counts.update(
            numbers=1, right=is_right, flagged=is_flagged, silent=not (is_right or is_flagged)
        )
        if truth and truth.cell:
            counts.update(cells=1, placed=bool(found and (found.row, found.column) == truth.cell))
    return counts


def cover_template(stock: Stock) -> Template:
    sample = scenes.cover(stock, Random(0)).image
    return Template.from_sample(sample, scenes.COVER_FIELDS, scenes.COVER_SUMS)


def accuracy(stock: Stock, kinds: dict[str, Callable[..., scenes.Sheet]], pages: int) -> None:
    print("| Pages | Numbers | Exactly right | In the right cell | Flagged | Wrong, not flagged |")
    print("|---|--:|--:|--:|--:|--:|")
    template, total = cover_template(stock), Counter()
    for kind, make in kinds.items():
        counts: Counter[str] = Counter()
        for index in range(count := pages * (4 if kind == "covers" else 1)):
            photo, truths = scenes.photographed(make(stock, Random(f"{kind} {index}")))
            counts += tally(
                inkdigit.read(photo, template=template if kind == "covers" else None), truths
            )
        print(_row(f"{count} {kind}", counts), flush=True)
        total += counts
    print(_row("All", total))


def _row(name: str, counts: Counter[str]) -> str:
    shares = [
        ("right", "numbers"),
        ("placed", "cells"),
        ("flagged", "numbers"),
        ("silent", "numbers"),
    ]
    cells = [
        f"{counts[part] / counts[whole]:.1%}" if counts[whole] else "" for part, whole in shares
    ]
    return f"| {name} | {counts['numbers']} | {' | '.join(cells)} |"


def speed(photos: list[bytes]) -> None:
    readers: dict[str, Callable[[list[bytes]], object]] = {
        "inkdigit, a page at a time": lambda files: [inkdigit.read(each) for each in files],
        "inkdigit, `read_all`": lambda files: list(inkdigit.read_all(files)),
    }
    try:
        from rapidocr import RapidOCR
    except ImportError:
        print("\nRapidOCR is not installed, so it is left out.")
    else:
        peer = RapidOCR(params={"Global.log_level": "critical"})
        readers["RapidOCR"] = lambda files: [peer(each) for each in files]
    print(f"\n| From file to text, {len(photos)} pages | ms a page |\n|---|--:|")
    for name, read in readers.items():
        read(photos[:2])
        start = time.perf_counter()
        read(photos)
        print(f"| {name} | {1000 * (time.perf_counter() - start) / len(photos):.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="the line reader's corpus")
    parser.add_argument(
        "--photos", type=Path, help="a folder of pages to time, in place of generated ones"
    )
    parser.add_argument("--large", action="store_true", help="50 pages of each kind and 200 covers")
    options = parser.parse_args()
    stock = Stock.held_out(options.corpus) if options.corpus else Stock.bundled("test")
    accuracy(stock, KINDS, 50 if options.large else 8)
    print()
    accuracy(stock, awkward.KINDS, 20 if options.large else 3)
    if options.photos:
        speed(
            [
                each.read_bytes()
                for each in sorted(options.photos.iterdir())
                if each.suffix.lower() in PICTURE_SUFFIXES
            ]
        )
    else:
        speed(
            [
                scenes.photographed(make(stock, Random(seed)))[0]
                for make in KINDS.values()
                for seed in range(3)
            ]
        )


if __name__ == "__main__":
    main()
