"""`inkdigit read` on many crops and long PDFs: python -m benchmarks.stacks [--large]"""

import argparse
import io
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from benchmarks import scenes
from benchmarks.commands import run
from benchmarks.measure import print_header, print_row
from inkdigit.data.synthesis import Stock, handwrite

DIFFERENT_PAGES = 10


def crops(stock, count, place):
    place.mkdir()
    random = Random(0)
    for index in range(count):
        ink = handwrite(scenes.some_number(random), stock, random)
        Image.fromarray(255 - np.pad(ink, 8)).save(place / f"{index}.png")
    return place


def pdf(stock, count, place):
    sheets = (scenes.table(stock, Random(seed)) for seed in range(DIFFERENT_PAGES))
    scans = [Image.open(io.BytesIO(scenes.photographed(each, 0, True)[0])) for each in sheets]
    first, *rest = (scans[index % DIFFERENT_PAGES] for index in range(count))
    first.save(path := place.with_suffix(".pdf"), save_all=True, append_images=rest, resolution=150)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="add ten times as many")
    scales, stock = (1, 10) if parser.parse_args().large else (1,), Stock.bundled("test")
    print_header("To a spreadsheet", "Seconds", "ms each", "Peak memory")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, make, usual in ("crops", crops, 1000), ("pages of PDF", pdf, 50):
            run(["read", make(stock, DIFFERENT_PAGES, folder / kind)], folder)  # compiles
            for count in (usual * scale for scale in scales):
                source = make(stock, count, folder / f"{count} {kind}")
                seconds, megabytes, _ = run(["read", source, "--out", f"{source}.xlsx"], folder)
                cells = f"{seconds:.1f}", f"{1000 * seconds / count:.1f}", f"{megabytes:.0f} MB"
                print_row(f"{count:,} {kind}", *cells)


if __name__ == "__main__":
    main()
