"""Teaching a model a user's pictures without letting it forget the rest."""

import logging
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.data import Samples, mnist
from inkdigit.errors import InkdigitError
from inkdigit.model import Model
from inkdigit.nn.folding import without_batch_norm
from inkdigit.training.evaluation import scorer
from inkdigit.training.lessons import ClassLesson, Lesson, LineLesson
from inkdigit.training.options import RunOptions
from inkdigit.training.recipe import Recipe

_HELD_SHARE, _MOST_HELD = 0.2, 150
_FEWEST_TO_SPLIT = 10  # with fewer, every sample is needed for learning

_log = logging.getLogger(__name__)


def finetune(
    model: Model,
    samples: Samples,
    recipe: str | Path | Recipe | None,
    settings: dict[str, Any],
    options: RunOptions,
) -> Model:
    """A new model that has also learnt `samples`, bar some set aside to judge and calibrate it.

    Its metrics add `before` and `after` on those `held_out_samples`, and `mnist_before` and
    `mnist_after`; each is None where there is nothing to measure. Of a `recipe`, only the way of
    training is used.
    """
    if settings.get("hidden") is not None:
        raise InkdigitError("train: a model keeps its layers. Leave out --hidden or --from.")
    seed = options.seed
    kind = LineLesson if model.form.is_line else ClassLesson
    taught, held = _split(_learnable(samples, kind, model), seed)
    lesson = kind(model, taught, seed)
    tuned = replace(model, network=without_batch_norm(model.network))
    plan = _plan(tuned, Recipe.load(recipe).to_dict() if recipe else lesson.settings, settings)
    identity = model.network.parameters, taught.labelled().tolist(), plan.to_dict(), seed
    feed = lesson.feed(plan, options.threads)
    metrics = options.loop(tuned, plan, feed, (*identity, *lesson.images)).run()

    metrics |= {"data": Path(samples.name).name, "samples": len(taught), "seed": seed}
    metrics |= {"held_out_samples": len(held), "fine_tuning": plan.to_dict()}
    for when, each in (("before", model), ("after", tuned)):
        metrics[when] = lesson.accuracy(each, held) if len(held) else None
        metrics[f"mnist_{when}"] = scorer(each, _mnist_test())() if lesson.rehearses else None
    calibration = model.calibration.refitted(*lesson.chances(tuned, held))
    return replace(tuned, calibration=calibration, metrics=metrics)


@cache
def _mnist_test() -> Samples:
    return mnist("test")


def _learnable(samples: Samples, kind: type[Lesson], model: Model) -> Samples:
    """The samples whose labels this model can give. A few others are no reason to refuse."""
    labels = samples.labelled()
    known = np.array([kind.can_learn(model, label) for label in labels.tolist()])
    if known.all():
        return samples
    problem = (
        f"{samples.name}: this model cannot give {np.count_nonzero(~known):,} of the "
        f"{len(known):,} labels, such as {str(labels[~known][0])[:40]!r}."
    )
    if known.mean() < 0.5:
        raise InkdigitError(f"{problem} {kind.advice}")
    _log.warning(f"{problem} They are left out.")
    return samples.take(np.flatnonzero(known))


def _split(samples: Samples, seed: int) -> tuple[Samples, Samples]:
    share = min(_HELD_SHARE, _MOST_HELD / len(samples))
    return samples.split(share if len(samples) >= _FEWEST_TO_SPLIT else 0, seed)


def _plan(model: Model, way: dict[str, Any], settings: dict[str, Any]) -> Recipe:
    loss = "ctc" if model.form.is_line else "cross-entropy" if model.logits else "squared-error"
    layers = [layer.to_dict() for layer in model.network.layers]
    fixed = {"name": "fine-tuning", "layers": layers, "loss": loss}
    return Recipe.from_dict({"schedule": "linear", "warmup": 0.1} | way | fixed).changed(**settings)
