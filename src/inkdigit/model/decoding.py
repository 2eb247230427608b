"""From a network's scores to readings: text, confidence, alternatives and a call for review."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from inkdigit.model.beam import likeliest
from inkdigit.model.calibration import Calibration, Chances
from inkdigit.model.pattern import Pattern
from inkdigit.model.symbols import (
    GAP,
    OTHER,
    PRINTED,
    STRUCK,
    WRITTEN,
    is_number,
    is_usual,
    number_in,
)

_ALTERNATIVES = 3
_WORTH_SHOWING = 0.005
_WORTH_SPELLING = 0.1  # searching a word for its likeliest digits is slow, and changes nothing
_MISFIT = 0.05  # a pattern makes what does not fit it this much less likely, never impossible
_UNUSUAL = 0.1  # likewise for shapes such as 9/880, where the slash is more probably a 1
# On unfamiliar writing, networks drop characters, above all digits, more than they invent them.
_BLANK_WEIGHT, _DIGIT_WEIGHT = 0.5, 1.8
_SURELY_NOTHING = 0.7  # with less certainty than this, writing is not dismissed as no number
_BESIDE_LETTERS = 0.9  # the highest chance that digits mixed up with letters are a number after all


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Reading:
    """What a picture says. Empty text is no number or, with `review`, one that cannot be read."""

    text: str
    confidence: float
    review: bool
    alternatives: tuple[Alternative, ...] = ()
    printed: float = 0.0  # the chance that it is type and not handwriting
    span: tuple[float, float] = (0.0, 1.0)  # left and right, as shares of the line's width
    parts: tuple[Reading, ...] = ()  # each number and word, if gaps divide the line
    nothing: float = 0.0  # the chance that it is no number at all


def decode_classes(
    scores: np.ndarray,
    alphabet: tuple[str, ...],
    calibration: Calibration,
    pattern: Pattern | None = None,
) -> list[Reading]:
    """A reading for each row of a classifier's logits, (samples, classes)."""
    return [judge(each, calibration, pattern) for each in class_chances(scores, alphabet)]


def decode_line(
    scores: np.ndarray,
    alphabet: tuple[str, ...],
    calibration: Calibration,
    pattern: Pattern | None = None,
    views: Sequence[np.ndarray] = (),
) -> Reading:
    """The reading of a line reader's logits, (frames, symbols); spaces divide its numbers.

    `views` are logits for other pictures of the same single number, and have an equal say.
    """
    frames = _softmax(scores)
    gaps = _gaps(frames, alphabet)
    if not gaps:
        return _decode_part(frames, alphabet, calibration, pattern, views)
    parts = [
        replace(
            _decode_part(frames[start:end], alphabet, calibration, pattern),
            span=(start / len(frames), end / len(frames)),
        )
        for start, end in pairwise([0, *gaps, len(frames)])
    ]
    numbers = [part for part in parts if part.text or part.review]
    if len(numbers) < 2:
        return replace((numbers or parts)[0], parts=tuple(parts))
    if pattern:  # a field holds one number, however widely it is spaced
        return _decode_part(frames, alphabet, calibration, pattern)
    return Reading(
        GAP.join(number.text for number in numbers if number.text),
        math.prod(number.confidence for number in numbers),
        any(number.review for number in numbers),
        printed=min(number.printed for number in numbers),
        parts=tuple(parts),
    )


def class_chances(scores: np.ndarray, alphabet: tuple[str, ...]) -> list[Chances]:
    """The raw chance of each class, for each row of logits."""
    return [dict(zip(alphabet, row, strict=True)) for row in _softmax(scores).tolist()]


def line_chances(scores: np.ndarray, alphabet: tuple[str, ...]) -> Chances:
    """The raw chance of each number that a whole line may be; "" is no number."""
    return _number_chances(_softmax(scores), alphabet)


def judge(chances: Chances, calibration: Calibration, pattern: Pattern | None = None) -> Reading:
    """The best of some texts with raw chances, calibrated and guided by the pattern."""
    believed = calibration.applied(chances)
    if pattern:
        believed = _guided(believed, pattern)
    ranked = sorted(believed.items(), key=lambda item: -item[1])
    if len(ranked) > 1 and not ranked[0][0] and ranked[0][1] < _SURELY_NOTHING:
        ranked[:2] = ranked[1], ranked[0]
    text, confidence = ranked[0]
    misfit = pattern is not None and not pattern.fits(text)
    return Reading(
        text,
        confidence,
        review=bool(text) and (confidence < calibration.review_below or misfit),
        alternatives=tuple(
            Alternative(other, chance)
            for other, chance in ranked[1 : _ALTERNATIVES + 1]
            if other and chance >= _WORTH_SHOWING
        ),
        nothing=believed.get("", 0.0),
    )


def _guided(believed: dict[str, float], pattern: Pattern) -> dict[str, float]:
    """Favour the numbers that fit. The chance that there is a number at all stays as it was."""
    nothing = believed.get("", 0.0)
    weights = {
        text: chance * (1 if pattern.fits(text) else _MISFIT)
        for text, chance in believed.items()
        if text
    }
    total = sum(weights.values()) + _MISFIT * max(1 - sum(believed.values()), 1e-12)
    return believed | {text: weight * (1 - nothing) / total for text, weight in weights.items()}


def _decode_part(
    frames: np.ndarray,
    alphabet: tuple[str, ...],
    calibration: Calibration,
    pattern: Pattern | None,
    views: Sequence[np.ndarray] = (),
) -> Reading:
    chances: dict[str, float] = defaultdict(float)
    for view in (frames, *map(_softmax, views)):
        for text, chance in _number_chances(view, alphabet).items():
            chances[text] += chance / (1 + len(views))
    reading = judge(chances, calibration, pattern)
    if STRUCK in alphabet and (struck := float(frames[:, alphabet.index(STRUCK)].max())) > 0.5:
        return replace(reading, confidence=min(reading.confidence, 1 - struck), review=True)
    mass = dict(zip(alphabet, frames.sum(0).tolist(), strict=True))
    printed = sum(mass.get(symbol, 0) for symbol in PRINTED)
    written = sum(mass.get(symbol, 0) for symbol in WRITTEN)
    review = reading.review or not is_number(reading.text or "0")
    return replace(reading, review=review, printed=printed / (printed + written + 1e-9))


def _number_chances(frames: np.ndarray, alphabet: tuple[str, ...]) -> dict[str, float]:
    """First the chance that this is a number at all, and then which number if it is."""
    frames = frames @ _folding(alphabet)
    is_digit = np.array([symbol.isdigit() for symbol in alphabet])
    other = frames[:, alphabet.index(OTHER)].copy() if OTHER in alphabet else np.zeros(len(frames))
    digit = frames @ is_digit
    no_digit, no_other, neither = (1 - np.array([digit, other, digit + other])).prod(1).tolist()
    mixed = 1 - no_digit - no_other + neither
    share = float(digit.sum() / (digit.sum() + other.sum() + 1e-12))
    number = no_other - neither + mixed * _BESIDE_LETTERS * share
    chances = defaultdict(float, {"": min(max(1 - number, 0), 1)})
    if number < _WORTH_SPELLING:
        return chances
    # Within a number, what looks like a letter is an odd digit.
    frames[:, is_digit] *= (1 + other / (digit + 1e-30))[:, None]
    frames[:, [symbol == OTHER for symbol in alphabet]] = 0
    frames[:, is_digit] *= _DIGIT_WEIGHT
    frames[:, 0] *= _BLANK_WEIGHT
    frames /= frames.sum(1, keepdims=True)
    found = [
        (number_in(symbols), chance) for symbols, chance in likeliest(frames, alphabet).items()
    ]
    unusual = {text for text, _ in found if text and not is_usual(text)}
    total = 1 - (1 - frames @ is_digit).prod().item()
    total -= (1 - _UNUSUAL) * sum(chance for text, chance in found if text in unusual)
    for text, chance in found:
        if text:
            chances[text] += chance * (_UNUSUAL if text in unusual else 1) * number / total
    return chances


def _gaps(frames: np.ndarray, alphabet: tuple[str, ...]) -> list[int]:
    """The first frame of each gap between numbers or words."""
    if GAP not in alphabet:
        return []
    gap = frames.argmax(1) == alphabet.index(GAP)
    return (np.flatnonzero(gap[1:] & ~gap[:-1]) + 1).tolist()


@lru_cache(maxsize=8)
def _folding(alphabet: tuple[str, ...]) -> np.ndarray:
    """A matrix that counts print as handwriting, and gaps and scribbles as blanks."""
    same_as = dict(zip(PRINTED, WRITTEN, strict=True)) | dict.fromkeys((GAP, STRUCK), alphabet[0])
    places = {symbol: index for index, symbol in enumerate(alphabet)}
    targets = [places.get(same_as.get(symbol, symbol), places[symbol]) for symbol in alphabet]
    return np.eye(len(alphabet))[targets]


def _softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(-1, keepdims=True), dtype=np.float64)
    return powers / powers.sum(-1, keepdims=True)
