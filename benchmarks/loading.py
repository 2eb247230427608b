"""Loading a CSV of MNIST pictures, beside pandas: python -m benchmarks.loading [--large]

Each reader ends with the same thing in hand: uint8 pictures and their labels.
"""

import argparse
import gzip
import importlib.util
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import best_seconds, print_header, print_row
from inkdigit.data import load_samples, mnist

REPEATS = 2


def write_csv(path, samples, scale, copies):
    spellings = np.array([f"{level / scale:.5g}" for level in range(256)], object)
    rows = zip(samples.labels, samples.images.reshape(len(samples), -1), strict=True)
    text = "".join(f"{label},{','.join(spellings[row].tolist())}\n" for label, row in rows).encode()
    with path.open("wb") as file:
        for _ in range(copies):
            file.write(gzip.compress(text, 1) if path.suffix == ".gz" else text)


def with_pandas(path, scale, engine):
    """Told the layout and the narrowest type, which makes it quickest."""
    kind = np.uint8 if scale == 1 else np.float32
    table = pd.read_csv(path, header=None, dtype=kind, engine=engine).to_numpy()
    pixels = table[:, 1:] if scale == 1 else np.rint(table[:, 1:] * scale).astype(np.uint8)
    return np.ascontiguousarray(pixels).reshape(-1, 28, 28)


def peak_megabytes(path):
    tracemalloc.start()
    load_samples(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="add a file of 600,000 rows")
    cases = [("0-255", "a.csv", 1, 1), ("0-1", "a.csv", 255, 1), ("0-255, gzip", "a.csv.gz", 1, 1)]
    cases += [("0-255", "a.csv", 1, 10)] if parser.parse_args().large else []
    engines = ["c", "pyarrow"] if importlib.util.find_spec("pyarrow") else ["c"]
    samples = mnist("train")
    peers = [f"pandas, {engine} engine" for engine in engines]
    print_header("CSV", "Rows", "inkdigit", "Its peak memory", *peers, "Speed-up")
    for title, name, scale, copies in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / name
            write_csv(path, samples, scale, copies)
            loaded, theirs = load_samples(path), []
            ours = best_seconds(partial(load_samples, path), REPEATS)
            for engine in engines:
                peer = partial(with_pandas, path, scale, engine)
                np.testing.assert_array_equal(loaded.images[::97], peer()[::97])
                theirs.append(best_seconds(peer, REPEATS))
            cells = [title, f"{len(loaded):,}", f"{ours:.2f} s", f"{peak_megabytes(path):.0f} MB"]
            cells += [*(f"{seconds:.2f} s" for seconds in theirs), f"{min(theirs) / ours:.1f}x"]
            print_row(*cells)


if __name__ == "__main__":
    main()
