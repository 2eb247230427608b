"""Characters drawn from the curves in shapes.toml."""

import tomllib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from inkdigit.data.synthesis.glyphs import Glyph, from_strokes

_JITTER = 0.38  # of each point, in the file's tenths; less for shapes with little height
_STOPS = np.linspace(0, 1, 6)[:, None] ** np.arange(4)
_CATMULL_ROM = _STOPS @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


def designed(table: str, copies: int) -> Iterator[tuple[str, Glyph]]:
    """Each shape's character and glyph, `copies` times and never twice the same."""
    shapes = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    random = np.random.default_rng(0)
    for character, forms in shapes[table].items():
        jitter = _JITTER if character.isdigit() else _JITTER / 2
        for form in forms * copies:
            strokes = (_stroke(part.split(), jitter, random) for part in form.split(";"))
            yield character, from_strokes(strokes)


def curve(points: np.ndarray) -> np.ndarray:
    """A smooth run of points through a few, (n, 2)."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    return np.concatenate([_CATMULL_ROM @ padded[i : i + 4] for i in range(len(points) - 1)])


def _stroke(marks: list[str], jitter: float, random: np.random.Generator) -> np.ndarray:
    points = np.array([mark.rstrip("!").split(",") for mark in marks], float)
    points += random.normal(0, jitter, points.shape)
    corners = [0, *(i for i, mark in enumerate(marks) if mark.endswith("!")), len(marks) - 1]
    return np.concatenate([curve(points[start : end + 1]) for start, end in pairwise(corners)])
