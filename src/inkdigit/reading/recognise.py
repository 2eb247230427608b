"""Reading crops with any kind of model: whole, or cut into digits for a classifier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkdigit.model import Model
from inkdigit.model.decoding import Reading, class_chances, judge
from inkdigit.model.pattern import Pattern
from inkdigit.vision.characters import cut_characters

NOTHING = Reading("", 1.0, False)
_CANDIDATES = 24  # texts kept while a classifier's digits are combined


def recognise(
    model: Model, inks: Sequence[np.ndarray], pattern: Pattern | None = None
) -> list[Reading]:
    """A reading for each crop, which holds the ink of one number."""
    if not inks:
        return []
    if not cuts_digits(model):
        return model.read([model.form.prepare(ink) for ink in inks], pattern)
    return [_by_characters(model, ink, pattern) for ink in inks]


def cuts_digits(model: Model) -> bool:
    """Whether the model's classes are single characters, which a number can be spelt with."""
    return not model.form.is_line and all(len(name) == 1 for name in model.alphabet)


def reads_numbers(model: Model) -> bool:
    """Whether a page can be searched with it, as it cannot with a classifier of clothes."""
    return model.form.is_line or cuts_digits(model)


def shown(model: Model, ink: np.ndarray) -> list[np.ndarray]:
    """The pictures that `recognise` gives the network for one crop."""
    pieces = cut_characters(ink) if cuts_digits(model) else [ink]
    return [model.form.prepare(piece) for piece in pieces if not isinstance(piece, str)]


def _by_characters(model: Model, ink: np.ndarray, pattern: Pattern | None) -> Reading:
    characters = cut_characters(ink)
    digits = [model.form.prepare(each) for each in characters if not isinstance(each, str)]
    if not digits:
        return NOTHING
    chances = iter(class_chances(np.asarray(model.scores(digits)), model.alphabet))
    texts = {"": 1.0}
    for character in characters:
        options = {character: 1.0} if isinstance(character, str) else next(chances)
        longer = [(a + b, p * q) for a, p in texts.items() for b, q in options.items()]
        texts = dict(sorted(longer, key=lambda item: -item[1])[:_CANDIDATES])
    reading = judge(texts, model.calibration, pattern)
    # Marks are told by their shape alone, which is a guess.
    return replace(reading, review=reading.review or len(digits) < len(characters))
