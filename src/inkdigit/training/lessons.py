"""What each kind of model is shown in fine-tuning: the user's samples, and old work to rehearse."""

import logging
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from random import Random
from typing import Any, ClassVar

import numpy as np

from inkdigit.data import Samples, mnist
from inkdigit.data.augment import Augmentation
from inkdigit.data.synthesis import Stock, Synthesiser
from inkdigit.data.synthesis.distortion import distorted
from inkdigit.data.synthesis.lines import Line
from inkdigit.model import Model, Reading
from inkdigit.model.calibration import Chances
from inkdigit.model.decoding import class_chances, line_chances
from inkdigit.model.symbols import AS_PRINTED, DIGITS, GAP, OTHER, is_number
from inkdigit.training.evaluation import scorer
from inkdigit.training.feed import GridFeed, class_numbers
from inkdigit.training.lines import LineFeed
from inkdigit.training.loop import Feed
from inkdigit.training.recipe import Recipe

_log = logging.getLogger(__name__)


class Lesson(ABC):
    advice: ClassVar[str]  # for labels that such a model cannot learn
    settings: dict[str, Any]  # of a recipe
    rehearses = True

    def __init__(self, model: Model, samples: Samples, seed: int) -> None:
        self.model, self.seed = model, seed
        self.images, self.labels = samples.prepared(model.form), samples.labelled()

    @staticmethod
    @abstractmethod
    def can_learn(model: Model, label: str) -> bool: ...

    @abstractmethod
    def feed(self, recipe: Recipe, threads: int | None) -> Feed: ...

    @abstractmethod
    def chances(self, model: Model, samples: Samples) -> tuple[list[Chances], list[str]]:
        """The model's raw chances for each sample, and the right answers among them."""

    def accuracy(self, model: Model, samples: Samples) -> float:
        pairs = zip(*self.chances(model, samples), strict=True)
        return float(np.mean([max(each, key=each.__getitem__) == truth for each, truth in pairs]))


class ClassLesson(Lesson):
    """A classifier rehearses MNIST if it knows MNIST; other old data is not at hand."""

    advice = "For whole numbers use --from default; for new classes, train a new model."
    _STEP = 0.01
    _COPIES = 6000  # distorted, of the user's samples, in each epoch
    _DISTORTION = Augmentation(rotate=14, scale=0.18, shear=0.25, shift=0.06, elastic=0.07)

    def __init__(self, model: Model, samples: Samples, seed: int) -> None:
        super().__init__(model, samples, seed)
        # Adam's steps have a size of their own, which must suit that of the weights.
        rate = self._STEP * float(np.median(np.abs(model.network.parameters)))
        self.settings = {"rate": float(f"{rate:.1g}"), "epochs": 3, "batch": 64}
        self._old = mnist("train")
        self.rehearses = scorer(model, self._old.take(range(500)))() > 0.7

    @staticmethod
    def can_learn(model: Model, label: str) -> bool:
        return label in model.alphabet

    def feed(self, recipe: Recipe, threads: int | None) -> Feed:
        form, own = self.model.form, np.asarray(self.images)
        copies = np.arange(max(self._COPIES - len(own), 0)) % len(own)
        varied = self._DISTORTION.applied(own[copies], np.random.default_rng(self.seed), threads)
        images, labels = [own, varied], [self.labels, self.labels[copies]]
        if self.rehearses:
            old = self._old.take(np.flatnonzero(np.isin(self._old.labelled(), self.model.alphabet)))
            images.append(np.asarray(old.prepared(form)))
            labels.append(old.labelled())
        # What distortion once taught the model, it would forget without.
        recipe = recipe.changed(augment=recipe.augment or self.model.recipe.get("augment"))
        targets = class_numbers(np.concatenate(labels), self.model.alphabet)
        return GridFeed(np.concatenate(images), targets, form, recipe, self.seed, threads)

    def chances(self, model: Model, samples: Samples) -> tuple[list[Chances], list[str]]:
        scores = model.scores(samples.prepared(model.form))
        return class_chances(scores, model.alphabet), samples.labelled().tolist()


class LineLesson(Lesson):
    """A line reader rehearses lines composed from MNIST and our own shapes."""

    advice = "Label each picture with its number, or with nothing if it shows none."
    _PLENTY = 1000  # samples, up to which these rise from their first value to their second:
    _LINES = (2400, 7200)  # in an epoch
    _OWN_SHARE = (0.25, 0.7)  # of them are the user's
    _RATE = (0.00025, 0.00045)

    def __init__(self, model: Model, samples: Samples, seed: int) -> None:
        super().__init__(model, samples, seed)
        self.settings = {"rate": round(self._scaled(self._RATE), 5), "epochs": 5, "batch": 32}
        pairs = list(zip(self.labels.tolist(), model.read(self.images), strict=True))
        self._marks_left_out = _marks_left_out(pairs)
        if self._marks_left_out:
            _log.info("The labels leave out points and commas. The model will still read them.")
        self._targets = [self._target(*pair) for pair in pairs]

    @staticmethod
    def can_learn(model: Model, label: str) -> bool:
        return all(map(is_number, label.split()))

    def feed(self, recipe: Recipe, threads: int | None) -> Feed:
        lines, own_share = self._scaled(self._LINES), self._scaled(self._OWN_SHARE)
        stock = Stock.bundled()
        lone = np.flatnonzero(np.isin(self._targets, list(DIGITS)))
        stock.adopt([self.images[index] for index in lone], self.labels[lone])
        synthesiser = Synthesiser(stock, self.model.form.height)

        def draw(random: Random) -> Line:
            if random.random() > own_share:
                return synthesiser.line(random)
            index = random.randrange(len(self._targets))
            return distorted(self.images[index], random), self._targets[index]

        size = max(int(lines), len(self.labels))
        return LineFeed(draw, size, self.model.alphabet, recipe.batch, self.seed)

    def chances(self, model: Model, samples: Samples) -> tuple[list[Chances], list[str]]:
        found: list[Chances] = []
        for scores in model.scores(samples.prepared(model.form)):
            pooled: dict[str, float] = defaultdict(float)
            for text, chance in line_chances(scores, model.alphabet).items():
                pooled[_digits(text) if self._marks_left_out else text] += chance
            found.append(pooled)
        return found, ["".join(label.split()) for label in samples.labelled()]

    def _scaled(self, ends: tuple[float, float]) -> float:
        return float(np.interp(len(self.labels), (0, self._PLENTY), ends))

    def _target(self, label: str, reading: Reading) -> str:
        """The symbols to teach: the label, with what the model saw that the label does not say."""
        label = GAP.join(label.split())
        if self._marks_left_out:
            label = _with_marks(label, reading.text)
        label = label or OTHER
        return label.translate(AS_PRINTED) if reading.printed > 0.95 else label


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _marks_left_out(pairs: Sequence[tuple[str, Reading]]) -> bool:
    """Whether labels give 25441 for 25.441 by habit. Learning that would lose decimal points."""
    if any(re.search("[.,]", label) for label, _ in pairs):
        return False
    right = [reading.text for label, reading in pairs if _digits(reading.text) == label]
    marked = sum(bool(re.search("[.,]", text)) for text in right)
    return marked >= max(5, 0.15 * len(right))


def _with_marks(label: str, seen: str) -> str:
    """The label with the points and commas that were seen between its digits."""
    pieces = []
    for change, start, end, first, last in SequenceMatcher(None, label, seen).get_opcodes():
        own, theirs = label[start:end], seen[first:last]
        if change != "equal" and (mark := re.search("[.,]", theirs)):
            cut = min(mark.start(), len(own))
            own = own[:cut] + mark[0] + own[cut:]
        pieces.append(own)
    return "".join(pieces).strip(".,")
