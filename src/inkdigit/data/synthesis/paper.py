"""Paper, light and camera: from clean ink to a picture such as people take."""

from random import Random

import cv2
import numpy as np

from inkdigit.jit import compiled

_SHEET = (128, 512)  # patterns are made once at this size, and repeat
_SHEETS = 24  # of each kind


class Paper:
    def __init__(self, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self._grains = [_grain(random, random.uniform(0.3, 1.0)) for _ in range(_SHEETS)]
        self._patterns = [
            kind(random).astype(np.float32)
            for kind in (_waves, _waves, _screen, _stains)
            for _ in range(_SHEETS)
        ]

    def photograph(self, ink: np.ndarray, random: Random) -> np.ndarray:
        """A uint8 grey picture of float32 ink, which runs from 0 to 1."""
        white = random.uniform(130, 250)
        contrast = white * random.uniform(0.3, 0.9)
        picture = _exposed(
            ink,
            random.choice(self._patterns),
            random.choice(self._grains),
            random.randrange(_SHEET[0]),
            random.randrange(_SHEET[1]),
            white,
            contrast,
            random.triangular(0, 0.5, 0.15) * (random.random() < 0.55),
            random.uniform(0.0, 0.06),
            random.uniform(0, 0.3) * (random.random() < 0.3),
            random.gauss(0, 0.1),
        )
        if random.random() < 0.75:
            picture = cv2.GaussianBlur(picture, (5, 5), random.triangular(0.3, 1.4, 0.6))
        if random.random() < 0.25:  # small or far away
            scale = random.uniform(0.42, 0.8)
            picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if random.random() < 0.15:
            jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 80)))
            return np.asarray(cv2.imdecode(jpeg[1], cv2.IMREAD_GRAYSCALE))
        return picture


@compiled
def _exposed(
    ink: np.ndarray,
    pattern: np.ndarray,
    grain: np.ndarray,
    down: int,
    across: int,
    white: float,
    contrast: float,
    patterned: float,
    noisy: float,
    pencil: float,
    shade: float,
) -> np.ndarray:
    height, width = ink.shape
    picture = np.empty((height, width), np.uint8)
    for y in range(height):
        row = (y + down) % _SHEET[0]
        for x in range(width):
            column = (x + across) % _SHEET[1]
            mark = ink[y, x] * (1 + pencil * grain[row, column])
            dark = mark + (1 - mark) * patterned * pattern[row, column] + noisy * grain[row, column]
            light = 1 + shade * ((x + y) / (width + height) - 0.5)
            picture[y, x] = min(max(light * (white - contrast * dark), 0), 255)
    return picture


def _grain(random: np.random.Generator, size: float) -> np.ndarray:
    noise = cv2.GaussianBlur(random.standard_normal(_SHEET, np.float32), (0, 0), size)
    return noise / noise.std()


def _waves(random: np.random.Generator) -> np.ndarray:
    """Fine curved lines, as on cheques and certificates."""
    y, x = np.indices(_SHEET, np.float32)
    families = []
    for _ in range(random.integers(1, 3)):
        angle, swell = random.normal(0, 0.7), random.uniform(0, 14)
        across = y * np.cos(angle) + x * np.sin(angle) + swell * np.sin(x / random.uniform(10, 50))
        families.append((0.5 + 0.5 * np.sin(across * 2 * np.pi / random.uniform(3.5, 12))) ** 3)
    return np.max(families, axis=0)


def _screen(random: np.random.Generator) -> np.ndarray:
    """The dots of a printed tint."""
    y, x = np.indices(_SHEET, np.float32) * 2 * np.pi / random.uniform(4, 10)
    skew = random.uniform(-1, 1)
    return np.abs(np.sin((x + skew * y) / 2) * np.sin((y - skew * x) / 2)) ** random.uniform(1, 4)


def _stains(random: np.random.Generator) -> np.ndarray:
    return (_grain(random, random.uniform(1.2, 6)) / 2).clip(0, 1)
