"""Which word a small mark belongs to: a point, a comma, a minus or a loose stroke."""

from dataclasses import dataclass, fields

import numpy as np

from inkdigit.vision.groups import level_pairs

SMALL = 0.5  # of its neighbour's height: a lower mark is no digit
_TOUCHING = 0.12
_DUST, _SPECK = 0.05, 0.2
_REACH, _DASH_REACH, _POINT_REACH = 0.45, 0.75, 1.0


@dataclass(frozen=True)
class _Pairs:
    """Small marks and the words near them, one pair a row. Lengths are in the word's height."""

    mark: np.ndarray
    word: np.ndarray
    gap: np.ndarray  # negative if the mark is over or under the word
    drop: np.ndarray  # from the word's top to the mark's
    width: np.ndarray
    height: np.ndarray
    usual: np.ndarray  # the page's usual character
    is_before: np.ndarray

    @property
    def middle(self) -> np.ndarray:
        return self.drop + self.height / 2

    @property
    def is_flat(self) -> np.ndarray:
        return self.width > 1.5 * self.height

    def take(self, which: np.ndarray) -> _Pairs:
        return _Pairs(*(getattr(self, each.name)[which] for each in fields(self)))


def attachments(edges: np.ndarray, rooms: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Links from each small box to the word that it belongs to, or both that it stands between."""
    pairs = _pairs(edges, size)
    is_within = (pairs.gap < -0.1) & (pairs.height < 0.42)
    pairs = pairs.take(_fits(pairs) & ((rooms[pairs.mark] == rooms[pairs.word]) | is_within))
    off_line = np.maximum(np.abs(pairs.middle - 0.55) - 0.45, 0)
    pairs = pairs.take(np.argsort(pairs.gap.clip(0) + 2 * off_line))
    pairs = pairs.take(_holds(pairs, edges))
    return pairs.mark, pairs.word


def _pairs(edges: np.ndarray, size: float) -> _Pairs:
    (left, top, right, bottom), heights = edges.T, edges[:, 3] - edges[:, 1]
    a, b = level_pairs(top - 0.15 * heights, bottom + 0.15 * heights)
    mark, word = np.where(heights[a] < heights[b], (a, b), (b, a))
    gap = np.maximum(left[mark] - right[word], left[word] - right[mark])
    lengths = (gap, top[mark] - top[word], (right - left)[mark], heights[mark], size)
    gap, drop, width, height, usual = (each / heights[word] for each in lengths)
    return _Pairs(mark, word, gap, drop, width, height, usual, left[mark] < left[word])


def _fits(pairs: _Pairs) -> np.ndarray:
    """Whether the mark has the size and place of punctuation, or of a piece of the word."""
    gap, drop, width, height = pairs.gap, pairs.drop, pairs.width, pairs.height
    is_comma = (drop > 0.5) & (drop < 1) & (height < 0.8) & (width < 0.55)
    is_small = (height < np.where(gap < _TOUCHING, 0.65, SMALL)) & (width < 1.5)
    is_small &= (height < 0.7 * pairs.usual) | (np.abs(gap) < _TOUCHING)
    is_small &= np.abs(pairs.middle - 0.55) < 0.72
    # Beside a huge digit, an ordinary one is as small as a comma.
    is_digit = (np.minimum(height, 1.7 * width) > 0.42 * pairs.usual) & (pairs.usual < 0.55)
    reach = np.select([drop > 0.5, pairs.is_flat], [_POINT_REACH, _DASH_REACH], _REACH)
    return (is_small | is_comma) & ~(is_digit & (gap > _TOUCHING)) & (gap < reach)


def _holds(pairs: _Pairs, edges: np.ndarray) -> np.ndarray:
    """Of pairs in order of nearness, each mark's first, and a second if it joins two words."""
    _, firsts, marks = np.unique(pairs.mark, return_index=True, return_inverse=True)
    nearest, length = pairs.take(firsts[marks]), np.maximum(pairs.width, pairs.height)
    (_, top, _, bottom), a, b = edges.T, pairs.word, nearest.word
    shared = np.minimum(bottom[a], bottom[b]) - np.maximum(top[a], top[b])
    is_level = shared > 0.5 * np.maximum(bottom[a] - top[a], bottom[b] - top[b])
    # A minus goes with the number after it, and the comma of a list with the one before.
    is_one_sided = (pairs.is_flat & (pairs.middle < 0.75)) | (pairs.is_before & (pairs.gap > 0.5))
    holds = is_level & (length > _DUST) & ~(is_one_sided & (pairs.gap > nearest.gap + 0.3))
    # A speck beside a word is dirt, unless it stands between two or is a leading point.
    is_speck = (length < _SPECK) & (pairs.gap > _TOUCHING)
    is_point = (np.bincount(marks, holds)[marks] > 1) | (pairs.is_before & (pairs.drop > 0.4))
    return holds & (is_point | ~is_speck)
