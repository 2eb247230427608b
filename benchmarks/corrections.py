"""What 50 corrections do for one writer, through a real server, and what they cost on MNIST.

python -m benchmarks.corrections CORPUS [--model FILE]

The writer is the worst read of those whom the bundled model never saw. Their first 50 digits are
sent as corrections, and the rest are scored: as written, and as if they leant far backwards.
"""

import argparse
import gzip
import json
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import inkdigit
from inkdigit.data.synthesis.stock import _ONE_WRITER_IN
from inkdigit.server.launch import embedded_server

CORRECTIONS, FEWEST_SCORED, MOST_SCORED = 50, 50, 250
HANDS = {"As written": 0.0, "Leaning far backwards": 0.9}


def unseen_writers(corpus):
    writers = defaultdict(list)
    for name in ("pendigits", "unipen-digits"):
        with gzip.open(corpus / f"{name}.jsonl.gz") as lines:
            for record in map(json.loads, lines):
                if zlib.crc32(record["writer"].encode()) % _ONE_WRITER_IN == 0:
                    writers[record["writer"]].append(record)
    for writer, records in writers.items():
        if len(records) >= CORRECTIONS + FEWEST_SCORED:
            order = np.random.default_rng(0).permutation(len(records))
            yield writer, [records[i] for i in order[: CORRECTIONS + MOST_SCORED]]


def on_pad(record, lean):
    strokes = [np.array(stroke, float)[:, :2] @ [[1, 0], [lean, 1]] for stroke in record["strokes"]]
    low, high = np.vstack(strokes).min(0), np.vstack(strokes).max(0)
    pad = Image.new("L", (560, 560), "white")
    for stroke in strokes:
        points = 280 + (stroke - (low + high) / 2) * 380 / max(*(high - low), 1)
        ImageDraw.Draw(pad).line(points.ravel().tolist(), "black", 26, "curve")
    return pad.reduce(2), record["label"]


def errors(model, drawings):
    return sum(inkdigit.read(picture, model, "number").text != text for picture, text in drawings)


def main(corpus, client):
    start, writers = client.model(), dict(unseen_writers(corpus))

    def error_rate(writer):
        return errors(start, [on_pad(each, 0) for each in writers[writer]]) / len(writers[writer])

    writer = max(writers, key=error_rate)
    print(f"| Writer {writer} | Scored | Errors before | After | MNIST before | After | Seconds |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for hand, lean in HANDS.items():
        drawings = [on_pad(record, lean) for record in writers[writer]]
        for picture, text in drawings[:CORRECTIONS]:
            client.correct(picture, text, writer=hand)
        tuned = client.model(client.wait(client.learn(writer=hand).id).model)
        scored, metrics = drawings[CORRECTIONS:], tuned.metrics
        print(
            f"| {hand} | {len(scored)} | {errors(start, scored)} | {errors(tuned, scored)} "
            f"| {metrics['mnist_before']:.2%} | {metrics['mnist_after']:.2%} "
            f"| {metrics['train_seconds']:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path, help="instead of the bundled one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, embedded_server(Path(home)) as server:
        client = inkdigit.Client(*server, cache=home)
        if options.model:
            client.promote(client.push(options.model, "start").name)
        main(options.corpus, client)
