"""Finding the sheet on the desk, and the view that shows it square-on."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.vision.ink import Box
from inkdigit.vision.paper import Paper

_EDGE = 0.09  # a step in log brightness between near pixels that no soft shadow makes
_DEEPEST_SHADOW = 0.33  # of the lit paper's brightness
_TINT = 0.045  # how far a shadow can change a channel's share of the colour
_SMALLEST_SHEET = 0.08  # of the picture


@dataclass(frozen=True)
class View:
    """Ink, and the homography that takes its points back to the picture's pixels."""

    ink: np.ndarray
    to_picture: np.ndarray
    outline: np.ndarray  # (points, 2): where the sheet, or else the picture, ends

    def warped(self, matrix: np.ndarray) -> View:
        """The view through a homography, on a canvas that holds the whole sheet."""
        outline = moved(self.outline, matrix)
        low, high = np.floor(outline.min(0)), np.ceil(outline.max(0))
        matrix = np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]]) @ matrix
        ink = cv2.warpPerspective(self.ink, matrix, (high - low + 1).astype(int).tolist())
        return View(ink, self.to_picture @ np.linalg.inv(matrix), outline - low)

    def rotated(self, degrees: float) -> View:
        """The view turned anticlockwise."""
        return self.warped(np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), (0, 0, 1)]))

    def turned(self) -> View:
        """The view after a quarter turn anticlockwise, which copies nothing."""
        matrix = np.array([[0.0, 1, 0], [-1, 0, self.ink.shape[1]], [0, 0, 1]])
        to_picture = self.to_picture @ np.linalg.inv(matrix)
        return View(np.rot90(self.ink), to_picture, moved(self.outline, matrix))

    @property
    def turn(self) -> int:
        """Degrees anticlockwise from the picture to this view, to the nearest quarter turn."""
        middle = self.outline.mean(0)
        x, y = np.diff(moved(middle + np.array([(0, 0), (1, 0)]), self.to_picture), axis=0)[0]
        return round(np.degrees(np.arctan2(y, x)) / 90) % 4 * 90

    def clearance(self, points: np.ndarray) -> float:
        """How far the outermost of `points` is inside the outline; negative if it is outside."""
        outline = self.outline.astype(np.float32)
        return min(cv2.pointPolygonTest(outline, point, True) for point in points.tolist())

    def box_in_picture(self, edges: np.ndarray, size: tuple[int, int]) -> Box:
        """Where left, top, right and bottom lie in a picture of this width and height."""
        corners = moved(corners_of(*edges[:2], *edges[2:] - edges[:2]), self.to_picture)
        low = corners.min(0).clip(0, np.subtract(size, 1)).round().astype(int)
        high = corners.max(0).clip(low + 1, size).round().astype(int)
        (x, y), (width, height) = low.tolist(), (high - low).tolist()
        return x, y, width, height


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Points, (n, 2), through a homography."""
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def corners_of(x: float, y: float, width: float, height: float) -> np.ndarray:
    """A box's corners, clockwise from the top left. (4, 2)"""
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], np.float64)


def view_of(paper: Paper, size: tuple[int, int]) -> View:
    """The sheet's ink without the desk, square-on if its corners show. `size` is the picture's."""
    height, width = paper.ink.shape
    to_picture = np.diag([size[0] / width, size[1] / height, 1])
    whole = View(paper.ink, to_picture, corners_of(0, 0, width - 1, height - 1))
    hull = _sheet_hull(paper)
    if hull is None:
        return whole
    scale = width / paper.blank.shape[1]
    outline = (hull + 0.5) * scale
    inside = cv2.fillConvexPoly(np.zeros_like(paper.ink), outline.astype(np.int32), (255,))
    view = View(cv2.bitwise_and(paper.ink, inside), to_picture, outline)
    corners = _four_corners(hull, paper.blank.shape[1::-1])
    return view if corners is None else view.warped(_squaring((corners + 0.5) * scale))


def _sheet_hull(paper: Paper) -> np.ndarray | None:
    """The convex outline of the brightest large area and of its shaded parts, on the small copy."""
    labels, areas, colours, roughness = _even_areas(paper)
    light = colours.max(1)
    main = int(np.argmax(areas * colours.min(1) ** 3))
    if areas[main] < _SMALLEST_SHEET * labels.size:
        return None
    tints = colours / colours.sum(1, keepdims=True)
    alike = (
        (light > _DEEPEST_SHADOW * light[main])
        & (np.abs(tints - tints[main]).max(1) < _TINT)
        & (roughness < 2.5 * roughness[main] + 2)
        & (areas > 0.004 * labels.size)
    )
    alike[main] = True
    _, parts = cv2.connectedComponents(
        cv2.dilate(alike[labels].view(np.uint8), np.ones((9, 9), np.uint8))
    )
    hull = _hull(alike[labels] & (parts == parts[labels == main][0]))
    if cv2.contourArea(hull) < 0.97 * (labels.shape[0] - 1) * (labels.shape[1] - 1):
        return hull
    # A plain grey desk looks like shaded paper, but then the sheet shows all its corners.
    hull = _hull(labels == main)
    beyond = cv2.fillConvexPoly(np.ones(labels.shape, np.uint8), hull.astype(np.int32), (0,))
    beyond = cv2.erode(beyond, np.ones((9, 9), np.uint8))
    ink = cv2.resize(paper.ink, labels.shape[::-1], interpolation=cv2.INTER_NEAREST)
    is_bare = np.count_nonzero((beyond > 0) & (ink > 80)) < 0.1 * np.count_nonzero(ink > 80)
    return hull if is_bare and _four_corners(hull, labels.shape[::-1]) is not None else None


def _even_areas(paper: Paper) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Areas that no sharp edge crosses: their labels, and each one's size, colour and roughness."""
    blank = paper.blank
    level = cv2.log(cv2.blur(blank.min(2), (3, 3)).astype(np.float32) + 24)
    even = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) < _EDGE
    count, labels = cv2.connectedComponents(even.view(np.uint8), connectivity=4)
    ink = cv2.resize(paper.ink, labels.shape[::-1], interpolation=cv2.INTER_NEAREST)
    sample = np.s_[::2, ::2]
    flat = labels[sample].astype(np.intp).ravel()
    counts = np.bincount(flat, minlength=count) + 1e-9

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(flat, values[sample].ravel(), count) / counts

    colours = np.stack([mean(channel) for channel in blank.transpose(2, 0, 1)], 1) + 1
    areas = 4 * counts * (np.arange(count) > 0)
    return labels, areas, colours, mean(np.minimum(ink, 20))


def _hull(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours))[:, 0].astype(np.float32)


def _four_corners(hull: np.ndarray, size: tuple[int, ...]) -> np.ndarray | None:
    """The hull as a quadrilateral, clockwise from the top left, if no side is the picture's own."""
    if len(hull) < 4:
        return None
    corners = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32)
    if len(corners) != 4 or cv2.contourArea(hull) < 0.95 * cv2.contourArea(corners):
        return None
    x, y = (corners - corners.mean(0)).T
    corners = corners[np.argsort(np.arctan2(y, x))]
    sides = np.roll(corners, -1, 0) - corners
    start = int(np.argmax(sides[:, 0] / np.hypot(*sides.T)))
    middles, lengths = corners + sides / 2, np.hypot(*sides.T)
    is_cropped = (middles < 2).any() or (middles > np.array(size) - 3).any()
    is_wedge = (lengths > 1.7 * np.roll(lengths, 2)).any()
    return None if is_cropped or is_wedge else np.roll(corners, -start, 0)


def _squaring(corners: np.ndarray) -> np.ndarray:
    top, right, bottom, left = np.hypot(*(np.roll(corners, -1, 0) - corners).T)
    square = corners_of(0, 0, max(top, bottom), max(left, right))
    return cv2.getPerspectiveTransform(corners.astype(np.float32), square.astype(np.float32))
