"""Reading crops with any kind of model: whole, or cut into digits for a classifier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkdigit.model import Model
from inkdigit.model.decoding import Reading, class_chances, judge
from inkdigit.model.pattern import Pattern
from inkdigit.model.symbols import is_number
from inkdigit.vision.characters import cut_characters

NOTHING = Reading("", 1.0, False)
_UNLISTED = 0.002  # the chance of a text that a reading does not even offer
_FIRST_SAY, _SECOND_SAY = 0.72, 0.4  # the views share most of their evidence, so neither has 1
_CANDIDATES = 24  # texts kept while a classifier's digits are combined


def recognise(
    model: Model, inks: Sequence[np.ndarray], pattern: Pattern | None = None
) -> list[Reading]:
    """A reading for each crop, which holds the ink of one number."""
    if cuts_digits(model):
        return [_by_characters(model, ink, pattern) for ink in inks]
    return model.read([model.form.prepare(ink) for ink in inks], pattern) if inks else []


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


def pooled(first: Reading, second: Reading, model: Model, pattern: Pattern | None) -> Reading:
    """One reading from two views of a number, by the product of their chances."""

    def joint(one: float, other: float) -> float:
        return one**_FIRST_SAY * other**_SECOND_SAY

    a, b = _chances(first), _chances(second)
    if second.parts or (first.review and not first.text):
        return first
    products = {text: joint(a.get(text, _UNLISTED), b.get(text, _UNLISTED)) for text in a | b}
    rest = joint(max(1 - sum(a.values()), 0), max(1 - sum(b.values()), 0))
    total = sum(products.values()) + rest
    believed = replace(model.calibration, temperature=1.0)  # the chances are calibrated already
    reading = judge({text: each / total for text, each in products.items()}, believed)
    nothing = joint(first.nothing, second.nothing)
    is_misfit = bool(reading.text) and not (pattern.fits if pattern else is_number)(reading.text)
    return replace(
        reading, review=reading.review or is_misfit, printed=first.printed, nothing=nothing
    )


def _chances(reading: Reading) -> dict[str, float]:
    others = {each.text: each.confidence for each in reading.alternatives}
    return others | {reading.text: reading.confidence}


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
