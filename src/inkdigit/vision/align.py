"""Laying a photo of a form over the form's sample."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkdigit.vision.sheet import View, corners_of, moved

SAMPLE_SIDE = 1000  # the longer side of a stored sample
_RIM = 30
_FEATURES = 1200
_FEWEST_MATCHES = 10
_SLACK = np.ones((5, 5), np.uint8)  # how far print may lie from its place and still count


@dataclass(frozen=True)
class Form:
    """The print of a blank form: 255 where there is some, else 0."""

    print_: np.ndarray

    @classmethod
    def of(cls, view: View) -> Form:
        """The print of a sample, without the strips of desk and shadow along its edges."""
        ink, scale = _fitted(view.ink, SAMPLE_SIDE)
        rim = cv2.polylines(
            np.zeros_like(ink), [(view.outline * scale).astype(np.int32)], True, (255,), _RIM
        )
        print_ = _print_of(ink)
        blots = cv2.dilate(
            cv2.morphologyEx(print_, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8)),
            np.ones((13, 13), np.uint8),
        )
        return cls(cv2.subtract(print_, cv2.max(rim, blots)))

    @cached_property
    def features(self) -> tuple[np.ndarray, np.ndarray | None]:
        return _features(self.print_)

    @cached_property
    def corners(self) -> np.ndarray | None:
        return cv2.goodFeaturesToTrack(_soft(self.print_), 300, 0.05, 14)

    def locate(self, view: View) -> np.ndarray | None:
        """The homography from the sample's pixels to the view's, if the form is there."""
        small, scale = _fitted(view.ink, SAMPLE_SIDE)
        small = _print_of(small)
        matrix = self._by_features(small)
        for window in (31, 15):
            if matrix is None or not self._is_sensible(matrix):
                return None
            matrix = self._refined(small, matrix, window)
        enlarge = np.array([[1, 0, 0.5 - scale / 2], [0, 1, 0.5 - scale / 2], [0, 0, scale]])
        return None if matrix is None else enlarge @ matrix

    def found(self, ink: np.ndarray) -> np.ndarray:
        """The part of the form's print that aligned `ink` of any size shows too."""
        small = cv2.resize(ink, self.print_.shape[::-1], interpolation=cv2.INTER_AREA)
        return self.print_ & cv2.dilate(_print_of(small, 0.5), _SLACK)

    def _by_features(self, small: np.ndarray) -> np.ndarray | None:
        (points, descriptions), (seen, seen_descriptions) = self.features, _features(small)
        if descriptions is None or seen_descriptions is None:
            return None
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, True).match(descriptions, seen_descriptions)
        if len(matches) < _FEWEST_MATCHES:
            return None
        ours, theirs = np.array(
            [(m.queryIdx, m.trainIdx) for m in sorted(matches, key=lambda m: m.distance)]
        ).T
        matrix, agreeing = cv2.findHomography(
            points[ours], seen[theirs], cv2.USAC_PROSAC, 6, maxIters=5000
        )
        return None if matrix is None or agreeing.sum() < _FEWEST_MATCHES else matrix

    def _refined(self, small: np.ndarray, matrix: np.ndarray, window: int) -> np.ndarray | None:
        """Features crowd where there is text; following every corner pins down the rest."""
        if self.corners is None:
            return None
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        laid = cv2.warpPerspective(small, matrix, self.print_.shape[::-1], flags=flags)
        ends, followed, _ = cv2.calcOpticalFlowPyrLK(
            _soft(self.print_),
            _soft(laid),
            self.corners,
            self.corners.copy(),
            winSize=(window, window),
            maxLevel=window // 16,
        )
        kept = followed.ravel() > 0
        if kept.sum() < _FEWEST_MATCHES:
            return None
        nudge, _ = cv2.findHomography(self.corners[kept], ends[kept], cv2.RANSAC, 2.5)
        return None if nudge is None else matrix @ nudge

    def _is_sensible(self, matrix: np.ndarray) -> bool:
        corners = moved(corners_of(0, 0, *self.print_.shape[::-1]), matrix).astype(np.float32)
        area = cv2.contourArea(corners, oriented=True) / self.print_.size
        return bool(cv2.isContourConvex(corners)) and 0.05 < area < 20


def _fitted(ink: np.ndarray, side: int) -> tuple[np.ndarray, float]:
    scale = side / max(ink.shape)
    size = max(1, round(ink.shape[1] * scale)), max(1, round(len(ink) * scale))
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA), scale


def _print_of(ink: np.ndarray, strictness: float = 1.0) -> np.ndarray:
    level = 0.5 * cv2.threshold(ink, 0, 255, cv2.THRESH_OTSU)[0]
    nearby = cv2.convertScaleAbs(cv2.dilate(ink, _SLACK), alpha=0.5 * strictness)
    return cv2.compare(ink, np.maximum(nearby, int(max(level * strictness, 10))), cv2.CMP_GT)


def _soft(print_: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(print_, (5, 5), 0)


def _features(print_: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    finder = cv2.ORB.create(
        _FEATURES, scaleFactor=1.25, nlevels=5, edgeThreshold=16, fastThreshold=40
    )
    points, descriptions = finder.detectAndCompute(_soft(print_), None)
    return np.array([each.pt for each in points], np.float32), descriptions
