"""Training a grid of settings over several seeds, and ranking them on samples set aside.

Each finished run is a model file in the sweep's folder, named after all that decided it. So a sweep
that was stopped, or has grown, trains only what is missing, and no stale result can be taken up.
"""

import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit import __version__
from inkdigit.data import Samples
from inkdigit.data.loading import Source
from inkdigit.errors import InkdigitError
from inkdigit.executors import Executor, Threads, abandoned
from inkdigit.files import write_atomically
from inkdigit.model import load
from inkdigit.training.evaluation import given_or_mnist, scorer
from inkdigit.training.recipe import Recipe
from inkdigit.training.run import train
from inkdigit.training.sweep_results import Candidate, Run, plot, ranked

WINNER, PLOT, RUNS = "best.safetensors", "plot.svg", "runs"
MAX_RUNS = 10_000


@dataclass(frozen=True)
class Trial:
    """A run that is still to be trained."""

    recipe: Recipe
    seed: int


def sweep(
    grid: Mapping[str, Sequence[Any]],
    data: Source | None = None,
    *,
    out: str | Path = "sweep",
    seeds: int = 3,
    validation: float = 0.1,
    executor: Executor | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Candidate]:
    """Every combination of the grid's settings, the best first, by mean validation accuracy.

    `grid` gives the values to try for "recipe" and for any setting that `train` takes. `validation`
    is the share of `data`, by default MNIST's training set, that is set aside. The winner's best
    run and a plot are left in `out`. `on_progress` is told the runs done and their total.
    """
    out, combinations = Path(out), _combinations(grid, seeds)
    recipes = [_recipe(settings) for settings in combinations]
    parts = _split(given_or_mnist(data, None, "train"), validation)
    _check_winner_is_spare(out)
    (out / RUNS).mkdir(parents=True, exist_ok=True)
    fingerprint = _fingerprint(parts)
    trials = [[Trial(recipe, seed) for seed in range(seeds)] for recipe in recipes]
    files = [[out / RUNS / _file_name(trial, fingerprint) for trial in row] for row in trials]
    planned = {
        file: trial
        for row in zip(files, trials, strict=True)
        for file, trial in zip(*row, strict=True)
    }
    runs = _run_all(planned, parts, executor or Threads(), on_progress or (lambda *_: None))
    candidates = ranked(
        Candidate(settings, [runs[file] for file in row])
        for settings, row in zip(combinations, files, strict=True)
    )
    if candidates[0].error:
        raise InkdigitError(candidates[0].error)
    write_atomically(out / PLOT, plot(candidates).encode())
    _check_winner_is_spare(out)
    write_atomically(out / WINNER, candidates[0].best_run.file.read_bytes())
    return candidates


def _combinations(grid: Mapping[str, Sequence[Any]], seeds: int) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise InkdigitError(f"sweep: {name} needs a list of one or more values to try.")
    count = seeds * math.prod(map(len, grid.values()))
    if not 1 <= count <= MAX_RUNS:
        raise InkdigitError(
            f"sweep: that makes {count:,} runs. Choose seeds and values for 1 to {MAX_RUNS:,}."
        )
    # NumPy's numbers, as from `logspace`, become the plain ones that a recipe takes.
    lists = [v.tolist() if isinstance(v, np.ndarray) else v for v in grid.values()]
    return [dict(zip(grid, values, strict=True)) for values in product(*lists)]


def _recipe(settings: Mapping[str, Any]) -> Recipe:
    changes = dict(settings)
    return Recipe.load(changes.pop("recipe", "fast")).changed(**changes)


def _split(samples: Samples, validation: float) -> tuple[Samples, Samples]:
    samples.labelled()
    rest, held = samples.split(validation)
    if not len(held):
        raise InkdigitError(f"{samples.name}: nothing is set aside to rank on. Raise --validation.")
    return rest, held


def _check_winner_is_spare(out: Path) -> None:
    """An earlier winner may be replaced, as it is a copy of a run. Any other model may not."""
    if (winner := out / WINNER).exists():
        content = winner.read_bytes()
        alike = (file for file in (out / RUNS).glob("*") if file.stat().st_size == len(content))
        if not any(file.read_bytes() == content for file in alike):
            raise InkdigitError(f"{winner}: it would be lost. Move it, or choose another --out.")


def _fingerprint(parts: tuple[Samples, Samples]) -> str:
    digest = hashlib.sha256()
    for samples in parts:
        for images in samples.images if isinstance(samples.images, list) else [samples.images]:
            digest.update(repr(images.shape).encode())
            digest.update(np.ascontiguousarray(images).data)
        digest.update(json.dumps(samples.labelled().tolist()).encode())
    return digest.hexdigest()


def _file_name(trial: Trial, fingerprint: str) -> str:
    cause = json.dumps([__version__, fingerprint, trial.recipe.to_dict()], sort_keys=True)
    return f"{hashlib.sha256(cause.encode()).hexdigest()[:16]}-seed{trial.seed}.safetensors"


def _run_all(
    planned: dict[Path, Trial],
    parts: tuple[Samples, Samples],
    executor: Executor,
    on_progress: Callable[[int, int], None],
) -> dict[Path, Run]:
    runs = {file: _finished(file) for file in planned if file.exists()}
    missing = [file for file in planned if file not in runs]
    on_progress(len(runs), len(planned))
    with closing(executor.map(_train, map(planned.__getitem__, missing), parts)) as results:
        for file, result in zip(missing, results, strict=True):
            if isinstance(result, bytes):
                write_atomically(file, result)
                runs[file] = _finished(file)
            else:
                runs[file] = Run(file, error=result)
            on_progress(len(runs), len(planned))
    return runs


def _finished(file: Path) -> Run:
    model = load(file)
    metrics = model.metrics
    return Run(file, metrics["validation_accuracy"], metrics["train_seconds"], model.network.size)


def _train(parts: tuple[Samples, Samples], trial: Trial) -> bytes | str:
    """The model's file, or why there is none: a rate that diverges is a result like any other."""
    rest, held = parts
    try:
        # One thread a run wastes no time on meetings, and gives the same weights on any core count.
        model = train(rest, recipe=trial.recipe, seed=trial.seed, threads=1, should_stop=abandoned)
        accuracy = scorer(model, held, threads=1)()
    except InkdigitError as error:
        return str(error)
    return replace(model, metrics=model.metrics | {"validation_accuracy": accuracy}).to_bytes()
