"""Pen strokes for the pad, and a hand to draw them in a browser."""

import numpy as np

# Each digit's strokes, as corners in a box 6 wide and 10 tall.
GLYPHS = {
    "0": [[(3, 0), (0.5, 1.5), (0, 6), (1.5, 10), (4.5, 10), (6, 5), (5.2, 0.8), (2.6, 0)]],
    "1": [[(3.4, 0), (2.8, 10)]],
    "2": [[(0.3, 2.2), (1.5, 0), (5, 0), (5.6, 3.5), (0, 10), (0, 10), (3, 9.6), (6.2, 9.9)]],
    "3": [[(0.5, 1), (3, -0.4), (6, 1.5), (2.3, 4.6), (2.3, 4.6), (6.4, 6), (4.8, 10.4), (0, 9.2)]],
    "4": [[(1.8, 0), (0, 6.4), (0, 6.4), (6.3, 6.1)], [(4.7, 1), (4.3, 10)]],
    "7": [[(0, 0.4), (6, 0), (6, 0), (3.6, 5), (2.3, 10)]],
    "-": [[(0.5, 5.2), (5, 5)]],
}
_UNIT, _PITCH = 17, 8.2


def strokes_of(text):
    """Strokes that spell `text` across the middle of the pad."""
    left = -(_PITCH * len(text) - 2) / 2
    return [
        ((_rounded(stroke) + np.array([left + place * _PITCH, -5])) * _UNIT)
        .round()
        .astype(int)
        .tolist()
        for place, character in enumerate(text)
        for stroke in GLYPHS[character]
    ]


def _rounded(corners):
    points = np.array(corners, float)
    for _ in range(2):  # Chaikin's corner cutting
        cuts = np.stack(
            [0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1
        )
        points = np.vstack([points[0], cuts.reshape(-1, 2), points[-1]])
    return points


def on_screen(page, strokes):
    """The same strokes in the window's pixels."""
    frame = page.locator(".pad").bounding_box()
    scale = min(frame["width"], frame["height"]) / 400
    centre = np.array([frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2])
    return [(centre + scale * np.array(stroke)).tolist() for stroke in strokes]


def draw(page, text, after_stroke=lambda: None):
    for first, *rest in on_screen(page, strokes_of(text)):
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point)
        page.mouse.up()
        after_stroke()
