"""Which of a page's words are handwritten numbers, judged with their neighbours."""

from typing import NamedTuple

import numpy as np

from inkdigit.reading.finds import Find, edges_of
from inkdigit.vision.groups import level_pairs

_PRINTED, _PERHAPS_PRINTED, _WRITTEN = 0.55, 0.35, 0.01  # chances that it is type
_WEAK = 0.45  # the chance of being a number under which, on a page of words, it is a word
_MANY = 10
_MOSTLY = 0.75


class Context(NamedTuple):
    printed: float  # the chance that it is type, given its neighbours
    is_beside_word: bool
    is_set_in_text: bool  # exactly level with a long word or wedged between two, as type is


def sift(finds: list[Find], printed: bool) -> tuple[list[Find], list[Find]]:
    """The numbers, and the rest: words, faint writing, and unwanted type. Dirt is in neither."""
    usual = np.median([float(find.height) for find in finds if find.is_sure] or [np.inf])
    words = [f for f in finds if _is_dirt(f) and f.scrappiness == 1 and f.height > 0.7 * usual]
    finds = [find for find in finds if not _is_dirt(find)]
    likely = sum(_is_likely_number(find) and find.reading.printed < _PRINTED for find in finds)
    is_page_of_numbers = likely > (_MOSTLY if likely < _MANY else 0.35) * len(finds)
    numbers = []
    for find, context in zip(finds, _contexts(finds), strict=True):
        context = context._replace(is_set_in_text=False) if printed else context
        is_type = context.printed > (_PRINTED if find.is_sure else _PERHAPS_PRINTED)
        if is_type and not (printed and find.is_number):
            words.append(find)
            continue
        is_short = find.aspect < (2.2 if find.number_chance > 0.05 else 1.3)
        if is_page_of_numbers and is_short and not context.is_beside_word:
            find = find if find.is_number else find.as_guess()  # among digits, it is likely one
        elif _is_word(find, context, is_page_of_numbers):
            words.append(find)
            continue
        is_in_doubt = context.printed > _PERHAPS_PRINTED and not printed
        is_in_doubt |= find.scrappiness > 1 or context.is_set_in_text
        is_in_doubt |= find.reading.text.startswith(",")  # the rest of it may lie to its left
        numbers.append(find.flagged() if is_in_doubt else find)
    return numbers, words


def _is_dirt(find: Find) -> bool:
    """The more a word looks like dirt, the more clearly it must read. Any scratch reads as 1."""
    if not find.scrappiness:
        return False
    if not find.reading.text.strip("1"):
        return find.scrappiness > 1 or not find.is_sure
    return find.reading.confidence < (0.3, 0.8, 0.995)[min(find.scrappiness, 3) - 1]


def _is_likely_number(find: Find) -> bool:
    return find.number_chance > _WEAK


def _is_word(find: Find, context: Context, is_page_of_numbers: bool) -> bool:
    if not find.reading.review or not find.reading.text:
        return not find.is_number or (context.is_set_in_text and context.printed > _WRITTEN)
    return (
        find.unread > (3.5 if find.reading.confidence > 0.5 else 1.2)
        or (context.is_set_in_text and find.reading.confidence < 0.9)
        or not (is_page_of_numbers or (_is_likely_number(find) and find.unread < 0.2))
    )


def _contexts(finds: list[Find]) -> list[Context]:
    if not finds:
        return []
    own = np.array([find.reading.printed for find in finds])
    is_word = np.array([not find.is_sure and not _is_likely_number(find) for find in finds])
    left, top, right, bottom = edges_of(finds).T
    widths, heights = right - left, bottom - top
    a, b = level_pairs(top, bottom)
    a, b = np.concatenate([a, b]), np.concatenate([b, a])
    gaps = np.maximum(left[a] - right[b], left[b] - right[a]) / heights[b]
    is_beside = is_word[b] & (gaps < 1.3)
    ratio = heights[a] / heights[b]
    is_level = np.abs(top[a] + bottom[a] - top[b] - bottom[b]) < 0.3 * heights[b]
    is_set = is_beside & is_level & (np.abs(ratio - 1) < 0.15) & (widths[b] > 4 * heights[b])
    is_wedged = is_beside & is_level & (gaps < 0.5) & (ratio < 1)
    is_set |= is_wedged & (np.bincount(a, is_wedged)[a] > 1)
    # Type has one height along a row, so neighbours of that height have a say.
    in_sentence = is_beside & (ratio > 0.5) & (ratio < 1.15) & (own[b] > own[a])
    votes = in_sentence + 0.5 * (
        ~is_word[b] & (np.abs(heights[a] - heights[b]) <= 1 + 0.06 * heights[a])
    )
    total = np.bincount(a, votes, len(finds))
    theirs = np.bincount(a, votes * own[b], len(finds)) / np.maximum(total, 1e-9)
    say = np.minimum(0.45 * total, 0.5)
    chances = (1 - say) * own + say * theirs
    # One neat digit, on a page with no other sign of type, is just neat.
    alike = (np.abs(heights - heights[:, None]) <= 1 + 0.06 * heights) & (own > _PRINTED)
    if not (is_word & (widths > 1.5 * heights)).any():
        chances = np.where(alike.sum(1) > 2, chances, 0.38 * chances)
    beside, set_in_text = (np.isin(np.arange(len(finds)), a[each]) for each in (is_beside, is_set))
    return [*map(Context, chances.tolist(), beside.tolist(), set_in_text.tolist(), strict=True)]
