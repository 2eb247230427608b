"""CTC prefix search: the likeliest strings of symbols, each summed over all its alignments.

Prefixes form a tree: node 0 is the empty one, and each other node adds a symbol to its parent.
"""

from collections.abc import Sequence

import numpy as np

from inkdigit.jit import compiled

_BEAM = 10
_NEGLIGIBLE = 1e-3  # paths this much less likely than the best are not followed
_PARENT, _SYMBOL, _FIRST_CHILD, _SIBLING = range(4)  # what the tree holds for each node
_CLOSED, _RUNNING = range(2)  # a prefix was spelt and ended on a blank, or on its last symbol


def likeliest(frames: np.ndarray, alphabet: Sequence[str]) -> dict[str, float]:
    """Strings and their probabilities, from (frames, symbols) probabilities; symbol 0 is blank."""
    tree, nodes, chances = _search(np.ascontiguousarray(frames, np.float64))
    links, found = tree[:, : _SYMBOL + 1].tolist(), {}
    for node, chance in zip(nodes.tolist(), chances.tolist(), strict=True):
        text = ""
        while node:
            node, symbol = links[node]
            text = alphabet[symbol] + text
        found[text] = chance
    return found


@compiled
def _search(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tree, the nodes of the last beam, and their chances."""
    symbols = frames.shape[1]
    most_nodes = 1
    for frame in frames:
        least = min(_NEGLIGIBLE, frame.max())
        for chance in frame:
            most_nodes += _BEAM * (chance >= least)
    tree, size = np.zeros((most_nodes, 4), np.int32), 1
    nodes, ends, count = np.zeros(_BEAM, np.int64), np.zeros((_BEAM, 2)), 1
    grown = np.zeros(_BEAM * (symbols + 1), np.int64)
    grown_ends = np.zeros((len(grown), 2))
    ends[0, _CLOSED], was_idle = 1.0, False
    for frame in frames:
        top = frame.max()
        least = min(_NEGLIGIBLE, top)
        is_idle = symbols == 1 or frame[1:].max() < least
        if is_idle and was_idle:  # sure blanks in a row count once
            continue
        was_idle, made = is_idle, 0
        floor = _NEGLIGIBLE * top * (ends[0, _CLOSED] + ends[0, _RUNNING])
        for i in range(count):
            node, closed, running = nodes[i], ends[i, _CLOSED], ends[i, _RUNNING]
            for symbol in range(symbols):
                chance, before = frame[symbol], closed + running
                if not (chance >= least and chance * before >= floor):  # NaN is skipped too
                    continue
                if symbol == 0:
                    made = _add(grown, grown_ends, made, node, _CLOSED, before * chance)
                    continue
                if symbol == tree[node, _SYMBOL]:  # a repeat needs a blank in between
                    made = _add(grown, grown_ends, made, node, _RUNNING, running * chance)
                    before = closed
                child, size = _child(tree, size, node, symbol)
                made = _add(grown, grown_ends, made, child, _RUNNING, before * chance)
        count = _keep_best(grown, grown_ends, made, nodes, ends)
    chances = np.zeros(count)
    for i in range(count):
        chances[i] = ends[i, _CLOSED] + ends[i, _RUNNING]
    return tree[:size], nodes[:count], chances


@compiled
def _child(tree: np.ndarray, size: int, node: int, symbol: int) -> tuple[int, int]:
    """The node for a prefix and one more symbol, made if need be, and the tree's new size."""
    child = tree[node, _FIRST_CHILD]
    while child and tree[child, _SYMBOL] != symbol:
        child = tree[child, _SIBLING]
    if child:
        return child, size
    tree[size, _PARENT], tree[size, _SYMBOL] = node, symbol
    tree[size, _SIBLING], tree[node, _FIRST_CHILD] = tree[node, _FIRST_CHILD], size
    return size, size + 1


@compiled
def _add(
    nodes: np.ndarray, ends: np.ndarray, count: int, node: int, end: int, chance: float
) -> int:
    """Add a path's chance to its prefix, and return how many prefixes there are now."""
    if chance == 0:
        return count
    place = 0
    while place < count and nodes[place] != node:
        place += 1
    if place == count:
        nodes[place], ends[place, _CLOSED], ends[place, _RUNNING] = node, 0.0, 0.0
    ends[place, end] += chance
    return max(count, place + 1)


@compiled
def _keep_best(
    grown: np.ndarray, grown_ends: np.ndarray, made: int, nodes: np.ndarray, ends: np.ndarray
) -> int:
    """Move the likeliest of the grown prefixes to the beam, best first."""
    for i in range(min(made, _BEAM)):
        best, most = 0, -1.0
        for j in range(made):
            if grown_ends[j, _CLOSED] + grown_ends[j, _RUNNING] > most:
                best, most = j, grown_ends[j, _CLOSED] + grown_ends[j, _RUNNING]
        nodes[i] = grown[best]
        for end in range(2):
            ends[i, end], grown_ends[best, end] = grown_ends[best, end], -1.0
    return min(made, _BEAM)
