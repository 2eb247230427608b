"""Small tools for sorting boxes into groups."""

import numpy as np


def roots_of(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` things, the lowest index that links `first[i]`-`second[i]` lead to."""
    roots = np.arange(count)
    while (roots[first] != roots[second]).any():
        a, b = roots[first], roots[second]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots


def groups_of(
    count: int, first: np.ndarray, second: np.ndarray, *, fewest: int = 1
) -> list[np.ndarray]:
    """The indices in each linked group that has at least `fewest` of them."""
    roots = roots_of(count, first, second)
    order = np.argsort(roots, kind="stable")
    order = order[np.bincount(roots)[roots[order]] >= fewest]
    return np.split(order, np.flatnonzero(np.diff(roots[order])) + 1) if len(order) else []


def level_pairs(tops: np.ndarray, bottoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of things that share some height, found without trying all pairs."""
    order = np.argsort(tops)
    after = np.arange(1, len(order) + 1)
    counts = np.maximum(np.searchsorted(tops[order], bottoms[order]) - after, 0)
    second = np.arange(counts.sum()) + np.repeat(after - (counts.cumsum() - counts), counts)
    return np.repeat(order, counts), order[second]


def bounds_of(edges: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Left, top, right and bottom of each group of boxes, which are given the same way. (n, 4)"""
    if not groups:
        return edges[:0]
    members, starts = edges[np.concatenate(groups)], np.cumsum([0, *map(len, groups[:-1])])
    return np.hstack(
        [np.minimum.reduceat(members[:, :2], starts), np.maximum.reduceat(members[:, 2:], starts)]
    )


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    if not weights.any():
        return 0.0
    order = np.argsort(values)
    below = weights[order].cumsum()
    return float(values[order[below.searchsorted(below[-1] / 2)]])
