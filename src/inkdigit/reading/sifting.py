"""Which of a page's words are handwritten numbers, judged with their neighbours."""

import numpy as np

from inkdigit.reading.finds import Find, edges_of
from inkdigit.vision.groups import level_pairs

_PRINTED, _PERHAPS_PRINTED = 0.55, 0.35
_WEAK = 0.5  # a reading less sure than this is as likely to be no number
_MOSTLY = 0.75


def numbers_among(finds: list[Find], printed: bool) -> list[Find]:
    """The numbers, without dirt and, unless it is wanted, without type."""
    finds = [find for find in finds if not _is_dirt(find)]
    if not finds:
        return []
    chances, beside_words = _context(finds)
    is_all_numbers = np.mean([find.is_number for find in finds]) > _MOSTLY
    numbers = []
    for find, chance, is_beside_word in zip(finds, chances, beside_words, strict=True):
        is_weak = find.number_chance < _WEAK and find.reading.review
        if not find.is_number:
            is_lone_character = (
                find.edges[2] - find.edges[0] < 1.3 * find.height and not is_beside_word
            )
            if is_all_numbers and is_lone_character and chance < _PERHAPS_PRINTED:
                numbers.append(find.as_guess())
        elif printed or chance < (_PERHAPS_PRINTED / 2 if is_weak else _PERHAPS_PRINTED):
            numbers.append(find)
        elif chance < _PRINTED and not is_weak:
            numbers.append(find.flagged())
    return numbers


def _is_dirt(find: Find) -> bool:
    """The more a word looks like dirt, the more clearly it must read. Any scratch reads as 1."""
    if not find.scrappiness:
        return False
    needed = 0.6 if find.scrappiness == 1 else 0.98
    if not find.reading.text.strip("1"):
        needed = 0.9 if find.scrappiness == 1 and find.reading.text else np.inf
    return find.reading.confidence < needed


def _context(finds: list[Find]) -> tuple[np.ndarray, np.ndarray]:
    """The chance that each is type, given its neighbours; and whether a word stands next to it."""
    own = np.array([find.reading.printed for find in finds])
    is_word = np.array([not find.is_number for find in finds])
    left, top, right, bottom = edges_of(finds).T
    heights = bottom - top
    a, b = level_pairs(top, bottom)
    a, b = np.concatenate([a, b]), np.concatenate([b, a])
    is_near = np.maximum(left[a] - right[b], left[b] - right[a]) < 1.3 * heights[b]
    in_sentence = (
        is_word[b] & is_near & (heights[a] < 1.15 * heights[b]) & (heights[a] > 0.5 * heights[b])
    )
    # Type stands on one baseline at one height; handwriting seldom does.
    in_row = ~is_word[b] & (np.abs(heights[a] - heights[b]) <= 1 + 0.06 * heights[a])
    votes = in_sentence + 0.5 * in_row
    total = np.bincount(a, votes, len(finds))
    theirs = np.bincount(a, votes * own[b], len(finds)) / np.maximum(total, 1e-9)
    say = np.minimum(0.45 * total, 0.5)
    return (1 - say) * own + say * theirs, np.bincount(a, is_word[b] & is_near, len(finds)) > 0
