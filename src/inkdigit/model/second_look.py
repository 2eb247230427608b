"""Reading lines, and reading the doubtful ones again narrower and wider.

A network's mistakes depend on where its frames happen to fall, so three views correct each other.
"""

from collections.abc import Callable, Sequence

import numpy as np

from inkdigit.model.calibration import Calibration
from inkdigit.model.decoding import Reading, decode_line
from inkdigit.model.form import Images
from inkdigit.model.pattern import Pattern

_DOUBTFUL = 0.7  # a surer reading is hardly ever overturned
_STRETCHES = (0.82, 1.2)


def read_lines(
    scores_of: Callable[[Images], Sequence[np.ndarray]],
    images: Images,
    alphabet: tuple[str, ...],
    calibration: Calibration,
    pattern: Pattern | None = None,
) -> list[Reading]:
    """A reading for each prepared line; `scores_of` gives (frames, symbols) logits for each."""
    readings = []
    for image, scores in zip(images, scores_of(images), strict=True):
        reading = decode_line(scores, alphabet, calibration, pattern)
        if _is_doubtful(reading) and not reading.parts:
            from inkdigit.vision.normalise import stretched  # OpenCV is slow to start

            views = scores_of([stretched(image, factor) for factor in _STRETCHES])
            reading = decode_line(scores, alphabet, calibration, pattern, views)
        readings.append(reading)
    return readings


def _is_doubtful(reading: Reading) -> bool:
    if reading.text:
        return reading.confidence < _DOUBTFUL
    return bool(reading.alternatives)  # no number, but it came close to being one
