"""Labelled lines, made as pictures and then prepared just as a user's pictures are."""

from random import Random

import cv2
import numpy as np

from inkdigit.data.synthesis import clutter, texts
from inkdigit.data.synthesis.glyphs import Glyph, bounds, fitted, polyline
from inkdigit.data.synthesis.hand import Hand
from inkdigit.data.synthesis.paper import Paper
from inkdigit.data.synthesis.pen import draw, mapped, moved
from inkdigit.data.synthesis.stock import Stock
from inkdigit.data.synthesis.texts import Word
from inkdigit.model.symbols import AS_PRINTED, GAP, OTHER, STRUCK
from inkdigit.vision.ink import find_ink
from inkdigit.vision.normalise import as_line

Line = tuple[np.ndarray, str]  # a prepared picture, and its symbols

_PHOTOGRAPHED = 0.7  # the rest are clean, as from a drawing pad
_LEGIBLE = 0.6  # the least correlation of the ink that is found with the ink that was drawn


def handwrite(text: str, stock: Stock, random: Random, height: int = 40) -> np.ndarray:
    """Clean ink of `text` in a new, legible hand, with digits about `height` pixels tall."""
    hand = Hand.writer(stock, random, tidy=True)
    writing = hand.leaning(hand.write(text.split()))
    left, top, right, bottom = bounds(writing)
    frame = (left - 0.12, top - 0.12, right + 0.12, bottom + 0.12)
    return cv2.convertScaleAbs(_drawn([(writing, 1.0)], frame, height, 0.2, random), alpha=255)


class Synthesiser:
    """An endless supply of lines; the same stock and dice give the same ones."""

    def __init__(self, stock: Stock, height: int = 32) -> None:
        self.stock, self.height, self._paper = stock, height, Paper()
        kinds = {
            self.number: 50,
            self.digit: 26,
            self.no_number: 27,
            self.phrase: 4,
            self.crossed_out: 2,
            self.blank: 1.5,
            self.turned: 1,
            self.printed: 6 * bool(stock.types),
            self.scanned: 20 * (stock.scans is not None),
        }
        self._kinds, self._shares = list(kinds), list(kinds.values())

    def line(self, random: Random) -> Line:
        """A line of any kind."""
        while True:
            image, label = random.choices(self._kinds, self._shares)[0](random)
            if image.any():  # a few are too faint to be found
                return image, label

    def number(self, random: Random) -> Line:
        word = texts.number(random)
        hand = Hand.hurried if len(word.label) > 2 and random.random() < 0.55 else Hand.writer
        return self._written([word], hand(self.stock, random))

    def digit(self, random: Random) -> Line:
        hand, digit = Hand.writer(self.stock, random), texts.digits(random, 1)
        hand.slope, hand.noughts, hand.evenness = random.gauss(0, 0.08), 1.0, random.random()
        if digit != "0" and random.random() < 0.07:
            hand.cases = [self.stock.hurried, *hand.cases]
        if digit == "1" and random.random() < 0.03:  # dead straight, as a mouse draws it
            bar = polyline(np.array([[0, 0], [0, 1]]), random.uniform(0.02, 0.1))
            return self._pictured(bar, random), digit
        if hand.radius and random.random() < 0.12:  # a marker, or very small writing
            hand.radius = random.uniform(0.07, 0.125)
        image, label = self._written([Word(digit, digit)], hand)
        if random.random() < 0.15:  # enlarged from a few pixels
            image = as_line(
                cv2.GaussianBlur(image, (0, 0), random.triangular(0.7, 2.2, 0.8)), self.height
            )
        return image, label

    def no_number(self, random: Random) -> Line:
        word = texts.no_number(random, self.stock.words)
        hand = Hand.writer(self.stock, random)
        if len(word.text) == 1:  # a mangled letter is no likelier than a mangled digit
            hand.unsteady, hand.slant = hand.unsteady / 2, hand.slant / 2
            hand.radius = min(hand.radius or 0.04, random.uniform(0.05, 0.09))
            hand.stretch **= 1.3  # but it has all the room that it wants
        return self._written([word], hand)

    def phrase(self, random: Random) -> Line:
        words = texts.phrase(random, self.stock.words)
        return self._written(words, Hand.writer(self.stock, random))

    def printed(self, random: Random) -> Line:
        dice, digit = random.random(), texts.digits(random, 1)
        if dice < 0.15:
            words = texts.phrase(random, self.stock.words)
        elif dice < 0.45:
            words = [texts.no_number(random, self.stock.words)]
        else:
            words = [Word(digit, digit) if dice < 0.65 else texts.number(random)]
        image, label = self._written(words, Hand.printer(self.stock, random))
        return image, label.translate(AS_PRINTED)

    def crossed_out(self, random: Random) -> Line:
        hand = Hand.writer(self.stock, random)
        text = texts.digits(random, random.choice((1, 1, 2, 2, 2, 3, 4)))
        writing = hand.write([text])
        if len(text) == 1 and random.random() < 0.3:  # one digit written over another
            under, over = random.sample("2345679", 2)
            pieces = [hand.write([under]), hand.write([over])]
        else:
            pieces = [writing, clutter.crossing_out(writing, random)]
        return self._pictured(hand.leaning(np.concatenate(pieces)), random), STRUCK

    def turned(self, random: Random) -> Line:
        """Digits on their side or head, by which a page reader can tell which way is up."""
        turn = random.choice((-1.0, 1.0, 0.0))
        text = random.choices("235689" if turn else "3", k=random.choice((1, 1, 2, 3)))
        writing = Hand.writer(self.stock, random, tidy=True).write(["".join(text)])
        flip = abs(turn) - 1
        writing = fitted(mapped(writing, flip, turn, 0.0, -turn, flip, 0.0))
        writing[:, 4] = random.uniform(0.02, 0.05)
        return self._pictured(writing, random), OTHER

    def blank(self, random: Random) -> Line:
        """Paper with nothing written on it: grain, pattern, ruling, dirt or a blot."""
        frame = (0.0, -0.4, random.uniform(1.5, 4), 1.4)
        space = polyline(np.array([[0.3, 0], [frame[2] - 0.3, 1]]))
        ruling, darkness = clutter.ruling(space, frame, random)
        if np.count_nonzero(ruling[:, 0] == ruling[:, 2]) and len(ruling) < 3:
            darkness = 0.0  # one upright line alone is a 1
        marks = [(ruling, darkness), (clutter.specks(frame, random), 1), (clutter.blot(random), 1)]
        ink = _drawn(random.sample(marks, random.randint(0, 2)), frame, 32, 0.3, random)
        return as_line(find_ink(self._paper.photograph(ink, random)), self.height), ""

    def scanned(self, random: Random) -> Line:
        """A digit with the edges and greys of its scan, a little turned and sheared."""
        scans = self.stock.scans
        assert scans is not None and scans.labels is not None
        index = random.randrange(len(scans))
        ink = scans.images[index]
        if random.random() < 0.8:
            linear = np.eye(2) + [[random.gauss(0, 0.09) for _ in "xy"] for _ in "xy"]
            centre = np.array(ink.shape[::-1]) / 2
            matrix = np.column_stack([linear, 1.25 * centre - linear @ centre])
            size = (2.5 * centre).astype(int).tolist()
            ink = cv2.warpAffine(ink, matrix, size, flags=cv2.INTER_CUBIC)
        return as_line(ink, self.height), str(scans.labels[index])

    def _written(self, words: list[Word], hand: Hand) -> Line:
        random = hand.random
        writing = hand.leaning(hand.write([word.text for word in words]))
        label = GAP.join(word.label for word in words)
        if hand.unsteady and len(words) == 1 and label not in ("", OTHER):
            dice = random.random()
            if dice < 0.03 and len(label) < 6:
                writing = np.concatenate([writing, clutter.flourish(writing, random)])
            elif dice < 0.06:  # gone over twice
                lean, x, y = (random.gauss(0, 0.04) for _ in range(3))
                writing = np.concatenate([writing, mapped(writing, 1.0, lean, x, 0.0, 1.0, y)])
        return self._pictured(writing, random), label

    def _pictured(self, writing: Glyph, random: Random) -> np.ndarray:
        left, top, right, bottom = bounds(writing)
        above, below, before, after = (random.uniform(0.12, 0.42) for _ in range(4))
        frame = (left - before, min(top, 0.2) - above, right + after, max(bottom, 0.8) + below)
        layers = [(writing, 1.0)]
        size = random.uniform(24, 38)
        if random.random() > _PHOTOGRAPHED:
            ink = _drawn(layers, frame, size, 0.0, random)
            if random.random() < 0.3:
                ink = clutter.with_rule_erased(ink, random)
            return as_line(cv2.convertScaleAbs(ink, alpha=255), self.height)
        if random.random() < 0.3:
            layers.append(clutter.ruling(writing, frame, random))
        if random.random() < 0.15:
            layers.append((clutter.specks(frame, random), random.uniform(0.2, 0.6)))
        if random.random() < 0.05:
            layers.append((clutter.neighbour(writing, frame, random), 1.0))
        ink = _drawn(layers, frame, size, random.triangular(0, 0.75, 0.2), random)
        found = find_ink(self._paper.photograph(ink, random))
        return as_line(found * _resembles(found, ink), self.height)


def _resembles(found: np.ndarray, ink: np.ndarray) -> bool:
    """Whether the writing has survived. To be taught what cannot be seen is to learn to guess."""
    true = cv2.resize(ink, found.shape[::-1])
    return cv2.compareHist(found.astype(np.float32), true, cv2.HISTCMP_CORREL) > _LEGIBLE


def _drawn(
    layers: list[tuple[Glyph, float]],
    frame: clutter.Frame,
    size: float,
    fading: float,
    random: Random,
) -> np.ndarray:
    """Float32 ink of glyphs, each with its darkness, at `size` pixels to a digit's height."""
    left, top, right, bottom = frame
    canvas = np.zeros((round((bottom - top) * size), round((right - left) * size)), np.float32)
    for glyph, darkness in layers:
        pixels = moved(glyph, -left * size, -top * size, size, size)
        draw(canvas, pixels, darkness, fading, random.random())
    return canvas
