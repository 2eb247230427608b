"""Data files made for tests, from a few real digits."""

import struct
from functools import cache

import numpy as np

from inkdigit.data import mnist


@cache
def digits(count=12):
    return mnist("test").take(range(count))


def table(samples, label="first", header=False, spell=str):
    """Rows of cells: the label `first`, `last` or nowhere."""
    pixels = samples.images.reshape(len(samples), -1).tolist()
    rows = [
        (text, [spell(p) for p in row]) for text, row in zip(samples.labels, pixels, strict=True)
    ]
    if header:
        rows.insert(0, ("label", [f"pixel{index}" for index in range(len(pixels[0]))]))
    return [[text] * (label == "first") + row + [text] * (label == "last") for text, row in rows]


def as_csv(rows, delimiter=",", newline="\n"):
    return "".join(delimiter.join(row) + newline for row in rows)


def as_idx(array, code=0x08):
    return struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape) + array.tobytes()


def assert_same(loaded, expected):
    np.testing.assert_array_equal(loaded.images, expected.images)
    assert loaded.images.dtype == np.uint8
    assert loaded.labels.tolist() == expected.labels.tolist()
