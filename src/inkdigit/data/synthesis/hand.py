"""A made-up writer, or a printer, who sets words down as one glyph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from inkdigit.data.synthesis.glyphs import Glyph, bounds, fitted, polyline, slant_of
from inkdigit.data.synthesis.pen import bent, mapped, moved
from inkdigit.data.synthesis.scrawl import scrawled
from inkdigit.data.synthesis.shapes import curve
from inkdigit.data.synthesis.stock import DOODLE, Case, Stock

_UPRIGHT_ONE = 0.3  # a plain 1 that is narrower than this cannot be taken for a slash


@dataclass
class Hand:
    """The habits of one writer. Lengths are in heights of a digit."""

    random: Random
    cases: Sequence[Case]  # searched in turn for each character
    radius: float | None = None  # of the pen; None keeps each glyph's own widths
    gap: float = 0.2
    stretch: float = 1.0
    slant: float = 0.0
    slope: float = 0.0
    unsteady: float = 0.0  # how much characters differ in size, place and shape; 1 is usual
    joining: float = 0.0  # the chance of not lifting the pen where that comes easily
    noughts: float = 1.0  # many people write them small
    hooks: float = 0.0  # the chance that the pen lands early or lifts late
    taper: float = 0.0  # how much smaller each character is than the one before
    haste: float = 0.0  # how far the pen strays from a character's form; 1 is much
    evenness: float = 0.0  # how much of its first writer's slant each digit loses
    constancy: float = 0.0  # the chance that a digit has the form that it had last time
    _forms: dict[str, Glyph] = field(default_factory=dict, init=False)

    @classmethod
    def writer(cls, stock: Stock, random: Random, tidy: bool = False) -> Hand:
        """Anyone at all or, if `tidy`, someone whose digits seldom touch."""
        cases = [random.choices(stock.digits, stock.shares)[0], stock.others]
        if stock.scripts and random.random() < 0.2:
            script = random.choice(stock.scripts)
            cases.insert(1, {key: glyphs for key, glyphs in script.items() if key.isalpha()})
        if tidy:
            radius, gap = random.uniform(0.025, 0.05), random.uniform(0.08, 0.3)
            return cls(random, cases, radius, gap, slant=random.gauss(0.05, 0.1), unsteady=0.6)
        return cls(
            random,
            cases,
            radius=None if random.random() < 0.12 else _pen_radius(random),
            gap=random.triangular(-0.13, 0.5, 0.06),
            stretch=math.exp(random.gauss(0.03, 0.2)),
            slant=random.gauss(0.14, 0.22),
            slope=random.gauss(-0.01, 0.035),
            unsteady=random.uniform(0.3, 1.3),
            joining=random.choice((0, 0, 0.3, 0.9)),
            hooks=random.choice((0, 0, 0.3)),
            noughts=random.choice((1, 1, 1, random.uniform(0.55, 0.9))),
            haste=random.uniform(0, 1.1),
            evenness=random.uniform(0.4, 0.9),
            constancy=0.6,
        )

    @classmethod
    def hurried(cls, stock: Stock, random: Random) -> Hand:
        """Someone who writes amounts all day: broad, slanted, joined, and worn down."""
        hand = cls.writer(stock, random)
        worn = {digit: forms for digit, forms in stock.hurried.items() if random.random() < 0.35}
        return replace(
            hand,
            cases=[worn, *hand.cases],
            gap=random.triangular(-0.2, 0.3, -0.01),
            stretch=math.exp(random.gauss(0.14, 0.23)),
            slant=random.gauss(0.28, 0.27),
            unsteady=random.uniform(0.5, 1.4),
            haste=random.uniform(0.4, 1.4),
            joining=random.choice((0, 0.4, 0.95)),
            noughts=random.uniform(0.42, 1.05),
            taper=random.triangular(-0.02, 0.08, 0),
        )

    @classmethod
    def printer(cls, stock: Stock, random: Random) -> Hand:
        cases = [random.choice(stock.types), stock.others]
        gap, stretch = random.uniform(0.06, 0.22), math.exp(random.gauss(0, 0.08))
        return cls(random, cases, None, gap, stretch, random.gauss(0, 0.02), random.gauss(0, 0.015))

    def write(self, words: Sequence[str]) -> Glyph:
        """Words side by side, upright and level; `leaning` adds the writer's slant."""
        pieces: list[Glyph] = []
        x = 0.0
        for word, following in zip(words, [*words[1:], ""], strict=True):
            pieces.append(moved(self._word(word), x))
            lettered = any(character.isalpha() for character in word + following)
            least = 0.25 if lettered else 0.5 if {word, following} & set("+=") else 0.95
            x = bounds(pieces[-1])[2] + max(self.gap, 0) + least + self.random.uniform(0, 0.8)
        return np.concatenate(pieces)

    def leaning(self, glyph: Glyph) -> Glyph:
        return mapped(glyph, 1.0, -self.slant, 0.0, self.slope, 1.0, 0.0)

    def _word(self, text: str) -> Glyph:
        pieces: list[Glyph] = []
        x, before, last = 0.0, " ", np.empty((0, 5), np.float32)
        for place, character in enumerate(text):
            if character == " ":
                x += self.random.uniform(0.15, 0.35)
                before = character
                continue
            glyph = self._formed(character, text, max(1 - self.taper * place, 0.6))
            left, _, right, _ = bounds(glyph)
            start = x + self._gap(before, character, right - left, last) if pieces else 0.0
            glyph = moved(glyph, start - left)
            if self.random.random() < self.joining * _ease_of_joining(before, character):
                pieces.append(self._link(last, glyph, before, character))
            pieces.append(glyph)
            x, before, last = start + right - left, character, glyph
        return np.concatenate(pieces)

    def _gap(self, before: str, character: str, width: float, last: Glyph) -> float:
        left, _, right, _ = bounds(last)
        gap = self.gap + self.random.gauss(0, 0.05 * self.unsteady)
        pen = 2 * (self.radius or float(last[0, 4]))
        if "/" in (before, character):
            return max(gap, 0) + pen - 0.1 * bool(self.unsteady)
        if before + character == "00" and self.joining > 0.5:
            return min(gap, 0.15) + pen / 2
        if not (before + character).isalnum():  # a mark that touched a digit would be lost in it
            return max(gap, 0.05) + pen + self.random.uniform(0, 0.2) * self.unsteady
        if character.isalpha():
            return gap / 2 + pen
        return (max(gap, 0.1) if min(width, right - left) < 0.35 else gap) + pen

    def _formed(self, character: str, word: str, size: float) -> Glyph:
        """One character as it comes out this time."""
        random, unsteady = self.random, self.unsteady
        glyph = self._form_of(character)
        if not unsteady:
            return moved(glyph, wide=self.stretch)
        if character.isdigit() and random.random() < self.hooks:
            glyph = _hooked(glyph, random)
        if character == "1" and (len(word) > 1 and ("/" in word or random.random() < 0.7)):
            glyph = _upright(glyph)
        tall = (size if character.isalnum() else 1) * math.exp(random.gauss(0, 0.085 * unsteady))
        wide = tall * self.stretch * math.exp(random.gauss(0, 0.09 * unsteady))
        is_ending = character in "-=_" and len(word) > 1 and word.endswith(character)
        if is_ending and random.random() < 0.3:  # drawn out, so that nothing can be added
            wide *= random.uniform(1, 4)
        if character == "0":  # small ones are also rounder
            tall, wide = tall * self.noughts, wide * self.noughts**0.3
        lean, turn = random.gauss(0, 0.06 * unsteady), random.gauss(0, 0.07 * unsteady)
        y = (1 - tall) * random.uniform(0.4, 1) + random.gauss(0, 0.04 * unsteady)
        if word.startswith(character) and character.isdigit() and random.random() < 0.08:
            tall, y = 1.3 * tall, y - 0.25  # many begin with a flourish
        if character in "79" and random.random() < 0.15:  # these often hang below the line
            tall *= random.uniform(1.1, 1.4)
        if random.random() < (0.1 * (character == ".") + 0.35 * is_ending):  # marks float above it
            y -= random.uniform(0.1, 0.4)
        glyph = mapped(bent(glyph, 0.045 * unsteady, random), wide, lean, 0.0, turn, tall, y)
        if self.radius:
            glyph[:, 4] = self.radius
        if character in ".:":  # a point that vanished would teach a reader to imagine points
            glyph[:, 4] = np.maximum(
                glyph[:, 4] * random.uniform(1, 1.5), random.uniform(0.038, 0.06)
            )
        if character == ".":  # the pen comes down hard, and may not move at all
            tap = polyline(glyph[[0, 0], :2], float(glyph[0, 4]))
            glyph = tap if random.random() < 0.3 else np.concatenate([tap, glyph])
        return glyph

    def _form_of(self, character: str) -> Glyph:
        """The character's shape, before it is given a size and a place."""
        random = self.random
        is_known = character.isdigit() and character in self._forms
        if not (is_known and random.random() < self.constancy):
            glyphs = next((case[character] for case in self.cases if case.get(character)), None)
            glyphs = glyphs or self.cases[-1].get(DOODLE) or self.cases[-1]["x"]
            self._forms[character] = random.choice(glyphs)
        glyph = self._forms[character]
        if character.isdigit() and self.haste:
            glyph = scrawled(glyph, self.haste, random)
            return fitted(mapped(glyph, 1.0, self.evenness * slant_of(glyph), 0.0, 0.0, 1.0, 0.0))
        if character.isalpha() and self.haste:
            return scrawled(glyph, self.haste / 2, random)
        return glyph

    def _link(self, last: Glyph, glyph: Glyph, before: str, character: str) -> Glyph:
        """The trail of a pen that is not lifted between two characters."""
        if before in "05" and character == "0" and self.random.random() < 0.75:
            start, end = _highest(last, 0.5), _highest(glyph, 0.0)
        elif before.isalpha() or character == "0":
            start, end = last[last[:, 0].argmax(), :2], glyph[glyph[:, 0].argmin(), :2]
        else:
            start, end = last[last[:, 0].argmax(), :2], _highest(glyph, -1.0)
        middle = (start + end) / 2 + (0, self.random.gauss(0.04, 0.05))
        radius = float(last[0, 4]) * self.random.uniform(0.5, 1)
        return polyline(curve(np.array([start, middle, end])), radius)


def _ease_of_joining(before: str, character: str) -> float:
    if ((before + character).isalpha() and character.islower()) or before + character == "00":
        return 1.0
    if not (before + character).isdigit():
        return 0.0
    return 0.5 if before + character == "50" else 0.15 if before in "02578" else 0.0


def _highest(glyph: Glyph, rightwards: float) -> np.ndarray:
    return glyph[(glyph[:, 1] - rightwards * glyph[:, 0]).argmin(), :2]


def _hooked(glyph: Glyph, random: Random) -> Glyph:
    """With a flick where the first or the last segment ends."""
    tip = glyph[0, :2] if random.random() < 0.5 else glyph[-1, 2:4]
    angle, length = random.uniform(0, math.tau), random.uniform(0.08, 0.25)
    flick = np.array([tip, tip + length * np.array([math.cos(angle), math.sin(angle)])])
    return np.concatenate([glyph, polyline(flick, float(glyph[0, 4]))])


def _upright(one: Glyph) -> Glyph:
    """A plain 1 without its first writer's slant, so that it leans as its neighbours do."""
    lean = float(one[one[:, 1].argmin(), 0] - one[one[:, 1].argmax(), 0])
    sheared = mapped(one, 1.0, lean, 0.0, 0.0, 1.0, 0.0)
    left, _, right, _ = bounds(sheared)
    return sheared if right - left < _UPRIGHT_ONE else one


def _pen_radius(random: Random) -> float:
    return math.exp(random.triangular(*map(math.log, (0.016, 0.095, 0.05))))
