"""New lines from a real one."""

import math
from random import Random

import cv2
import numpy as np

from inkdigit.vision.normalise import LINE_MARGIN

_CELL = 10  # pixels between the knots of the mesh
_STRAY = 1.3  # the usual distance, in pixels, that a knot moves on its own


def distorted(line: np.ndarray, random: Random) -> np.ndarray:
    """A prepared line, (height, width), stretched, slanted and bent, with its ink changed."""
    height, width = line.shape
    tall = random.triangular(0.68, 1.1, 1.0)
    wide = tall * math.exp(random.gauss(-0.04, 0.16))
    slant, rise = random.gauss(0, 0.2), random.gauss(0, 2) / width
    size = max(height, round(width * wide) + LINE_MARGIN), height
    knots = max(2, size[0] // _CELL), max(2, height // _CELL + 1)
    strays = np.random.default_rng(random.getrandbits(32)).normal(0, _STRAY, (2, *knots[::-1]))
    bends = [cv2.resize(each.astype(np.float32), size) for each in strays]
    x = np.arange(size[0], dtype=np.float32) - size[0] / 2
    y = np.arange(height, dtype=np.float32)[:, None] - height / 2 + random.gauss(0, 0.7)
    columns = (x + slant * y) / wide + width / 2 + bends[0]
    rows = (y + rise * x) / tall + height / 2 + bends[1]
    bent = cv2.remap(line, columns, rows, cv2.INTER_LINEAR)
    if (dice := random.random()) < 0.15:
        bent = cv2.dilate(bent, np.ones((2, 2), np.uint8))
    elif dice < 0.3:
        bent = cv2.GaussianBlur(bent, (3, 3), 0.8)
    # A power below 1 thickens strokes and brings up the paper; above 1, it thins them.
    levels = 255 * np.linspace(0, 1, 256) ** math.exp(random.gauss(0, 0.35))
    return cv2.LUT(bent, levels.astype(np.uint8))
