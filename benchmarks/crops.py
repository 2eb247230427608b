"""Crops of one number: speed from file to text beside RapidOCR, and signs and separators.

    python -m benchmarks.crops [FOLDER...] [--corpus FOLDER] [--model FILE]

Without folders of pictures it times numbers that it composes. With a corpus, their writers are
those that it keeps out of training; without, the digits are by MNIST's test writers.
"""

import argparse
import importlib.util
import re
import tempfile
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

import inkdigit
from benchmarks.measure import alone, best_seconds, print_header, print_row
from inkdigit.data.synthesis import Stock, handwrite, texts
from inkdigit.data.synthesis.paper import Paper
from inkdigit.vision.pictures import PICTURE_SUFFIXES

COMPOSED, TIMED = 2000, 150


def composed(stock):
    """Pictures of numbers that have a sign or a separator, with their texts."""
    random = Random(0)
    for _ in range(COMPOSED):
        text = texts.marked_number(random)
        yield np.pad(handwrite(text, stock, random), 8), text


def marks(numbers, model):
    """How often the marks are the right ones in the right places, and how often everything is."""
    paper, random = Paper(), Random(0)
    surfaces = {
        "Clean": lambda ink: 255 - ink,
        "Photographed": lambda ink: paper.photograph(ink / np.float32(255), random),
    }
    print_header(f"{len(numbers)} composed numbers", "Marks right", "All right")
    for name, picture in surfaces.items():
        pairs = [(inkdigit.read(picture(ink), model, "number").text, text) for ink, text in numbers]
        shapes = [re.sub(r"\d+", "#", got) == re.sub(r"\d+", "#", text) for got, text in pairs]
        exact = [got == text for got, text in pairs]
        print_row(name, f"{np.mean(shapes):.1%}", f"{np.mean(exact):.1%}")


def one_by_one(files, model):
    model = inkdigit.load(model)
    return best_seconds(lambda: [inkdigit.read(file, model, "number").text for file in files])


def as_a_folder(files, model):
    """As the command does it, on all cores."""
    cv2.setNumThreads(1)
    model = inkdigit.load(model)
    return best_seconds(lambda: [page.text for page in inkdigit.read_all(files, model, "number")])


def rapidocr(files):
    """Its recogniser alone, which is its quickest way to read a crop."""
    from rapidocr import RapidOCR

    peer = RapidOCR(params={"Global.log_level": "critical"})
    return best_seconds(lambda: [peer(file, use_det=False, use_cls=False).txts for file in files])


def speed(folders, model):
    has_peer = importlib.util.find_spec("rapidocr")
    print()
    print_header("From file to text", "One by one", "As a folder", "RapidOCR", "Ratios")
    for name, folder in folders.items():
        files = sorted(path for path in folder.iterdir() if path.suffix in PICTURE_SUFFIXES)[:TIMED]
        own = [alone(way, files, model) * 1000 / len(files) for way in (one_by_one, as_a_folder)]
        theirs = "not installed", ""
        if has_peer:
            peer = alone(rapidocr, files) * 1000 / len(files)
            theirs = f"{peer:.1f} ms", ", ".join(f"{peer / each:.1f}x" for each in own)
        print_row(name, *(f"{each:.2f} ms" for each in own), *theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="of crops to time")
    parser.add_argument("--corpus", type=Path, help="the line reader's corpus")
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    stock = Stock.held_out(options.corpus) if options.corpus else Stock.bundled("test")
    numbers = list(composed(stock))
    marks(numbers, inkdigit.load(options.model))
    with tempfile.TemporaryDirectory() as scratch:
        for index, (ink, _) in enumerate(numbers[:TIMED]):
            Image.fromarray(255 - ink).save(Path(scratch, f"{index}.png"))
        folders = {folder.name: folder for folder in options.folders}
        speed(folders or {"Composed numbers": Path(scratch)}, options.model)


if __name__ == "__main__":
    main()
