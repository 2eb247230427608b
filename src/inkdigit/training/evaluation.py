"""How well a model reads labelled samples, and where it goes wrong."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from inkdigit.data import Samples, load_samples, mnist
from inkdigit.data.loading import Source
from inkdigit.errors import InkdigitError
from inkdigit.model import Model, load
from inkdigit.model.form import Images

OTHER = "(other)"
_MOST_CLASSES = 200  # In a confusion matrix. Whole numbers can make any number of them.


@dataclass(frozen=True)
class ClassFigures:
    samples: int
    recall: float | None  # The share of this class's samples that were read as it.
    precision: float | None  # The share of the readings of this class that were right.


@dataclass(frozen=True)
class Mistake:
    index: int
    truth: str
    answer: str
    confidence: float
    image: np.ndarray  # As the network saw it.


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`confusion` has a row for each truth and a column for each answer, in the order of `classes`.

    It counts the rarest of very many classes together as "(other)".
    """

    samples: int
    accuracy: float
    classes: tuple[str, ...]
    confusion: np.ndarray
    per_class: dict[str, ClassFigures]
    mistakes: list[Mistake]  # The surest first.

    def __repr__(self) -> str:
        return f"<Evaluation: {self.accuracy:.2%} of {self.samples:,} samples>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "samples": self.samples,
            "accuracy": self.accuracy,
            "classes": list(self.classes),
            "confusion": self.confusion.tolist(),
            "per_class": {name: asdict(figures) for name, figures in self.per_class.items()},
        }


def evaluate(
    model: str | Path | Model, data: Source | None = None, *, labels: str | Path | None = None
) -> Evaluation:
    """Score a model on labelled data, by default MNIST's test set."""
    model, samples = load(model), given_or_mnist(data, labels, "test")
    truths, images = samples.labelled().tolist(), samples.prepared(model.form)
    answers = _answers(model, images)
    pairs = Counter(zip(truths, answers, strict=True))
    wrong = [index for index, answer in enumerate(answers) if answer != truths[index]]
    readings = model.read([images[index] for index in wrong])
    mistakes = [
        Mistake(index, truths[index], answers[index], reading.confidence, images[index])
        for index, reading in zip(wrong, readings, strict=True)
    ]
    mistakes.sort(key=lambda mistake: -mistake.confidence)
    per_class = _per_class(pairs, Counter(truths), Counter(answers))
    accuracy = (len(truths) - len(wrong)) / len(truths)
    return Evaluation(len(truths), accuracy, *_confusion(pairs, per_class), per_class, mistakes)


def scorer(model: Model, samples: Samples, threads: int | None = None) -> Callable[[], float]:
    """A function that gives the accuracy of the model's network, with its weights of the moment."""
    truths, images = samples.labelled(), samples.prepared(model.form)
    return lambda: float(np.mean(truths == _answers(replace(model), images, threads)))


def given_or_mnist(
    data: Source | None, labels: str | Path | None, part: Literal["train", "test"]
) -> Samples:
    if data is None and labels is not None:
        raise InkdigitError(f"{labels}: these labels came with no pictures. Name the data too.")
    samples = mnist(part) if data is None else load_samples(data, labels)
    if not len(samples):
        raise InkdigitError(f"{samples.name}: there are no samples. Give at least one.")
    return samples


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Whole numbers first and by value, so that 10 follows 9."""
    return sorted(
        names, key=lambda name: (0, len(name), name) if name.isdecimal() else (1, 0, name)
    )


def _answers(model: Model, images: Images, threads: int | None = None) -> list[str]:
    if model.form.is_line:
        return [reading.text for reading in model.read(images)]
    return [model.alphabet[best] for best in model.scores(images, threads).argmax(1).tolist()]


def _per_class(
    pairs: Counter[tuple[str, str]], truths: Counter[str], answers: Counter[str]
) -> dict[str, ClassFigures]:
    def share(name: str, of: Counter[str]) -> float | None:
        return pairs[name, name] / of[name] if of[name] else None

    return {
        name: ClassFigures(truths[name], share(name, truths), share(name, answers))
        for name in in_natural_order(truths | answers)
    }


def _confusion(
    pairs: Counter[tuple[str, str]], per_class: dict[str, ClassFigures]
) -> tuple[tuple[str, ...], np.ndarray]:
    classes = list(per_class)
    if len(classes) > _MOST_CLASSES:
        commonest = sorted(classes, key=lambda name: -per_class[name].samples)
        classes = [*in_natural_order(commonest[: _MOST_CLASSES - 1]), OTHER]
    places = {name: place for place, name in enumerate(classes)}
    matrix = np.zeros((len(classes), len(classes)), np.int64)
    for (truth, answer), count in pairs.items():
        matrix[places.get(truth, -1), places.get(answer, -1)] += count
    return tuple(classes), matrix
