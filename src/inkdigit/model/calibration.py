"""From a network's raw chances to ones that can be believed, and when to ask a person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inkdigit.errors import InkdigitError

Chances = Mapping[str, float]  # possible texts, each with its probability

_TEMPERATURES = np.geomspace(0.7, 3.0, 22).tolist()
_SILENT_SHARE = 0.005  # of all readings may be wrong without being marked for review
_REVIEW_RANGE = (0.9, 0.98)
_EVIDENCE = 10  # mistakes that it takes to move half-way from the old calibration to the new
_UNLISTED = 1e-5  # the chance granted to a truth that the decoder did not even list


@dataclass(frozen=True)
class Calibration:
    temperature: float = 1.0  # above 1 softens an overconfident network
    review_below: float = 0.9  # readings less sure than this are marked for review

    def __post_init__(self) -> None:
        for name, low, high in (("temperature", 0.05, 20), ("review_below", 0, 1)):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not low <= value <= high:
                raise InkdigitError(f"Calibration: {name} must be a number from {low} to {high}.")

    def applied(self, chances: Chances) -> dict[str, float]:
        """The same texts with calibrated probabilities."""
        power = 1 / self.temperature
        softened = {text: chance**power for text, chance in chances.items()}
        unlisted = max(1 - sum(chances.values()), 0) ** power
        total = sum(softened.values()) + unlisted
        return {text: chance / total for text, chance in softened.items()}

    def refitted(self, chances: Sequence[Chances], truths: Sequence[str]) -> Calibration:
        """A calibration for raw chances on samples that the network did not train on.

        Only mistakes show how far to trust a network, so with few of them little changes.
        """
        pairs = list(zip(chances, truths, strict=True))
        wrong = np.array([max(each, key=each.__getitem__) != truth for each, truth in pairs])
        if not wrong.any():
            return self
        weight = float(wrong.sum() / (wrong.sum() + _EVIDENCE))
        best = min(_TEMPERATURES, key=lambda each: Calibration(each)._surprise(pairs))
        softened = Calibration(self.temperature + weight * (best - self.temperature))
        confidences = np.array([max(softened.applied(each).values()) for each in chances])
        threshold = _review_threshold(confidences, wrong)
        threshold = self.review_below + weight * (threshold - self.review_below)
        return Calibration(round(softened.temperature, 3), round(threshold, 3))

    def _surprise(self, pairs: Sequence[tuple[Chances, str]]) -> float:
        of_truth = [self.applied(chances).get(truth, 0) for chances, truth in pairs]
        return float(-np.log(np.maximum(of_truth, _UNLISTED)).sum())


def _review_threshold(confidences: np.ndarray, wrong: np.ndarray) -> float:
    """The lowest threshold that lets no more than the allowed share of mistakes through."""
    surest_first = np.sort(confidences[wrong])[::-1]
    allowed = int(_SILENT_SHARE * len(wrong))
    needed = surest_first[allowed] if allowed < len(surest_first) else 0
    return float(np.clip(needed, *_REVIEW_RANGE))
