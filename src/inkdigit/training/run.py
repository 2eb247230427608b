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
from inkdigit.model import Model, load
from inkdigit.training.evaluation import given_or_mnist
from inkdigit.training.feed import GridFeed, class_numbers
from inkdigit.training.loop import Progress
from inkdigit.training.options import RunOptions
from inkdigit.training.recipe import Recipe
from inkdigit.training.start import untrained_model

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
    seed, settings = int(seed), {name: _plain(value) for name, value in settings.items()}
    if start is None:
        chosen = Recipe.load(recipe or "fast").changed(**settings)
    samples = given_or_mnist(data, labels, "train")
    tested = test is not None or test_labels is not None or data is None
    test_samples = given_or_mnist(test, test_labels, "test") if tested else None
    if test_samples is not None:
        _check_test(test_samples, samples)
    options = RunOptions(test_samples, seed, threads, checkpoint, on_progress, should_stop)
    if start is None:
        return _train_classifier(samples, chosen, options)
    from inkdigit.training.finetune import finetune

    return finetune(load(start), samples, recipe, settings, options)


def _train_classifier(samples: Samples, recipe: Recipe, options: RunOptions) -> Model:
    seed, threads = options.seed, options.threads
    model = untrained_model(samples, recipe, seed)
    samples = samples if recipe.shuffle else _unsorted(samples, seed)
    images = np.asarray(samples.prepared(model.form))
    targets = class_numbers(samples.labelled(), model.alphabet)
    # A step on a spare copy has the kernels compiled or loaded before the loop's clock starts.
    spare, first = recipe.trainer(model.network.copy(), threads, seed), slice(recipe.batch)
    spare.fit(model.form.inputs(images[first]), targets[first], recipe.batch)
    del spare
    feed = GridFeed(images, targets, model.form, recipe, seed, threads)
    metrics = options.loop(model, recipe, feed, (images, targets, model.recipe, seed)).run()
    if metrics["finished"] and metrics["history"][-1]["accuracy"] < _guessing(targets) + 0.02:
        metrics["warning"] = "It does no better than guessing. Check the labels, and the --rate."
        _log.warning(metrics["warning"])
    origin = {"data": Path(samples.name).name, "samples": len(samples), "seed": seed}
    return replace(model, metrics=metrics | origin)


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _check_test(test: Samples, samples: Samples) -> None:
    if test.labels is None:
        raise InkdigitError(f"{test.name}: the test data has no labels. Give --test-labels FILE.")
    if not np.isin(np.unique(test.labels), samples.labelled()).any():
        _log.warning("%s shares no label with %s.", test.name, samples.name)


def _unsorted(samples: Samples, seed: int) -> Samples:
    """Taken one class after another, as subfolders give them, each would undo the one before."""
    labels = samples.labelled()
    runs = np.count_nonzero(labels[1:] != labels[:-1]) + 1
    if runs > len(np.unique(labels)) or runs == len(labels):
        return samples
    _log.info("%s is sorted by label, so it is shuffled once.", samples.name)
    return samples.take(np.random.default_rng(seed).permutation(len(samples)))


def _guessing(targets: np.ndarray) -> float:
    return float(np.bincount(targets).max() / len(targets))
