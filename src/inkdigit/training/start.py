"""The classifier that training starts from: its classes, input form and first weights."""

import logging
from dataclasses import replace
from math import prod

import numpy as np

from inkdigit import nn
from inkdigit.data import Samples
from inkdigit.errors import InkdigitError
from inkdigit.model import Calibration, InputForm, Model
from inkdigit.training.evaluation import in_natural_order
from inkdigit.training.recipe import Recipe

_DOUBT = 0.0005  # Left in the clearest sample. It gave the best likelihood on held-out digits.
_FEWEST_TO_NORMALISE = 4
_FAINT = 15  # Ink no darker than this is taken for paper.
_log = logging.getLogger(__name__)


def untrained_model(samples: Samples, recipe: Recipe, seed: int) -> Model:
    alphabet = tuple(in_natural_order(np.unique(samples.labelled()).tolist()))
    if len(alphabet) < 2:
        raise InkdigitError(f"{samples.name}: training needs two or more different labels.")
    if "" in alphabet:
        raise InkdigitError(f"{samples.name}: some labels are empty. Give each picture a class.")
    if len(alphabet) > max(len(samples) / 4, 50):
        _log.warning("Each different label is a class. To learn whole numbers, use --from default.")
    try:
        if recipe.loss == "ctc":
            raise InkdigitError("it is for a line reader. Fine-tune one with --from default.")
        form = _form_for(samples, recipe, len(alphabet))
        network, logits = recipe.network(form, len(alphabet), seed), recipe.loss != "squared-error"
        _check_batch(network, recipe.batch)
        calibration = _undoing(recipe.smoothing if logits else 0, len(alphabet))
        return Model(network, alphabet, form, calibration, recipe.to_dict(), logits=logits)
    except InkdigitError as error:
        raise InkdigitError(f"{recipe.name}: {error}") from None


def _check_batch(network: nn.Network, batch: int) -> None:
    for layer, shape in zip(network.layers, network.usual_shapes, strict=False):
        if isinstance(layer, nn.BatchNorm) and batch * prod(shape[:-1]) < _FEWEST_TO_NORMALISE:
            raise InkdigitError(
                f"its batch norm needs a --batch of {_FEWEST_TO_NORMALISE} or more. "
                "For smaller ones, use --recipe mlp or classic."
            )


def _undoing(smoothing: float, classes: int) -> Calibration:
    """Smoothed targets teach a network to doubt even the clearest sample. This takes that back."""
    if not smoothing:
        return Calibration()
    taught = np.log1p(classes * (1 - smoothing) / smoothing)  # The right class's lead, in logits.
    wanted = np.log((classes - 1) / _DOUBT)
    return Calibration(temperature=round(float(np.clip(taught / wanted, 0.1, 1)), 3))


def _form_for(samples: Samples, recipe: Recipe, classes: int) -> InputForm:
    """A grid's own size if the recipe's layers can take it; else MNIST's."""
    usual = InputForm(threshold=recipe.threshold)
    if isinstance(samples.images, list):
        return usual
    try:
        own = replace(usual, height=samples.images.shape[1], width=samples.images.shape[2])
        recipe.architecture(own, classes)
    except InkdigitError:
        return usual
    return replace(own, fill=_fill_of(samples.images) or usual.fill)


def _fill_of(images: np.ndarray) -> float:
    """The share of the frame that the ink usually spans, on the side where it spans more."""
    inked = images[:: len(images) // 500 + 1] > _FAINT
    sides = inked.max(axis=2), inked.max(axis=1)
    spans = [
        side.max(1) * (1 - (side.argmax(1) + side[:, ::-1].argmax(1)) / side.shape[1])
        for side in sides
    ]
    return float(np.median(np.maximum(*spans)))
