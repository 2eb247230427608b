"""`train`: the one way in, for Python, the command line and the server."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.data import Samples
from inkdigit.data.loading import Source
from inkdigit.errors import InkdigitError
from inkdigit.model import Calibration, InputForm, Model, load
from inkdigit.training.checkpoint import Checkpoint
from inkdigit.training.evaluation import given_or_mnist, in_natural_order, scorer
from inkdigit.training.feed import GridFeed, class_numbers
from inkdigit.training.loop import Loop, Progress
from inkdigit.training.recipe import Recipe

_DOUBT = 0.0005  # Left in the clearest sample. It gave the best likelihood on held-out digits.
_log = logging.getLogger(__name__)


def train(
    data: Source | None = None,
    *,
    labels: str | Path | None = None,
    test: Source | None = None,
    test_labels: str | Path | None = None,
    recipe: str | Path | Recipe | None = None,
    start: str | Path | Model | None = None,
    seed: int = 0,
    threads: int | None = None,
    checkpoint: str | Path | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    **settings: Any,
) -> Model:
    """Train a model on `data`, by default MNIST, and score it on `test`.

    `settings` change the recipe: `hidden`, `rate`, `momentum`, `epochs`, `batch` or any other.
    With `start`, that model is fine-tuned instead. After Ctrl-C or `should_stop`, the model so far
    is returned with `metrics["finished"]` false; the same call then resumes from `checkpoint`.
    """
    if not 0 <= seed < 2**63 or (threads is not None and threads < 1):
        raise InkdigitError("train: the seed must be from 0, and threads from 1.")
    if start is None:
        chosen = Recipe.load(recipe or "fast").changed(**settings)
    samples = given_or_mnist(data, labels, "train")
    tested = test is not None or test_labels is not None or data is None
    test_samples = given_or_mnist(test, test_labels, "test") if tested else None
    hooks: dict[str, Any] = {"on_progress": on_progress, "should_stop": should_stop}
    if start is not None:
        from inkdigit.training.finetune import finetune

        options: dict[str, Any] = {
            "recipe": recipe,
            "seed": seed,
            "threads": threads,
            "checkpoint": checkpoint,
        }
        return finetune(load(start), samples, test=test_samples, **options, **hooks, **settings)

    model = _untrained(samples, chosen, seed)
    images = np.asarray(samples.prepared(model.form))
    targets = class_numbers(samples.labelled(), model.alphabet)
    # A step on a spare copy has the kernels compiled or loaded before the loop's clock starts.
    spare, first = chosen.trainer(model.network.copy(), threads, seed), slice(chosen.batch)
    spare.fit(model.form.inputs(images[first]), targets[first], chosen.batch)
    del spare
    metrics = Loop(
        chosen.trainer(model.network, threads, seed),
        chosen,
        GridFeed(images, targets, model.form, chosen, seed, threads),
        scorer(model, test_samples, threads) if test_samples is not None else None,
        Checkpoint(checkpoint, images, targets, model.recipe, seed) if checkpoint else None,
        **hooks,
    ).run()
    if metrics["finished"] and metrics["history"][-1]["accuracy"] < _guessing(targets) + 0.02:
        _log.warning("It does no better than guessing. Check the labels, or try a lower --rate.")
    origin = {"data": Path(samples.name).name, "samples": len(samples), "seed": seed}
    return replace(model, metrics=metrics | origin)


def _untrained(samples: Samples, recipe: Recipe, seed: int) -> Model:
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
        calibration = _undoing(recipe.smoothing if logits else 0, len(alphabet))
        return Model(network, alphabet, form, calibration, recipe.to_dict(), logits=logits)
    except InkdigitError as error:
        raise InkdigitError(f"{recipe.name}: {error}") from None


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
    return own


def _guessing(targets: np.ndarray) -> float:
    return float(np.bincount(targets).max() / len(targets))
