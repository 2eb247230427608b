"""One training job, in a process of its own. Started again, it goes on from its checkpoint."""

import math
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from inkdigit import training
from inkdigit.data import Samples
from inkdigit.model import Model, load
from inkdigit.protocol import Evaluation, Job, Mistake, Progress
from inkdigit.server import plan
from inkdigit.server.child import follow_parent, plain_failures
from inkdigit.server.previews import thumbnail
from inkdigit.server.refusals import Refusal
from inkdigit.server.store import Store
from inkdigit.server.store.jobs import Cell, Jobs
from inkdigit.training.evaluation import OTHER

_REPORT_SECONDS = 0.2
_CURVE_POINTS = 100
_MISTAKES_IN_A_CELL = 48
_MISTAKES_IN_ALL = 5000


def run(store: Store, job: Job, should_stop: Callable[[], bool]) -> None:
    request, folder = job.request, store.jobs.folder(job.id)
    folder.mkdir(exist_ok=True)
    start = load(store.models.file(store.models.sha256(request.start))) if request.start else None
    data, test = plan.samples(request, store, start, folder)
    trained = folder / "trained.safetensors"
    if not trained.exists():
        model = training.train(
            data,
            test=test,
            recipe=plan.recipe(request),
            start=start,
            seed=request.seed,
            checkpoint=folder / "checkpoint",
            on_progress=_Reporter(store.jobs, job),
            should_stop=should_stop,
            **request.settings,
        )
        if not model.metrics["finished"]:
            return
        model.save(trained)  # the checkpoint has gone, and evaluation may take a while
    model = load(trained)
    evaluation, mistakes = _evaluate(model, test) if test else (None, [])
    store.jobs.finish(job.id, plan.name(job), model, evaluation, mistakes)


class _Reporter:
    """Writes progress to the store a few times a second, and keeps a curve of bounded length."""

    def __init__(self, jobs: Jobs, job: Job) -> None:
        self._jobs, self._id, self._curve = jobs, job.id, list(job.curve)
        self._written = -math.inf

    def __call__(self, update: training.Progress) -> None:
        if not math.isfinite(update.loss):
            return
        progress, curve = Progress(**asdict(update)), self._curve
        while curve and curve[-1].fraction >= progress.fraction:  # it resumed from further back
            curve.pop()
        landmark = progress.fraction == 1 or (
            progress.epoch_done and progress.epochs <= _CURVE_POINTS
        )
        if landmark or not curve or progress.fraction - curve[-1].fraction >= 1 / _CURVE_POINTS:
            curve.append(progress)
        if landmark or time.monotonic() - self._written >= _REPORT_SECONDS:
            self._jobs.report(self._id, progress, curve)
            self._written = time.monotonic()


def _evaluate(model: Model, test: Samples) -> tuple[Evaluation, list[tuple[Cell, Mistake]]]:
    result = training.evaluate(model, test)
    room = min(
        _MISTAKES_IN_A_CELL, math.ceil(_MISTAKES_IN_ALL / np.count_nonzero(result.confusion))
    )
    classes, filled, mistakes = set(result.classes), Counter[Cell](), []
    for each in result.mistakes:
        truth, answer = (text if text in classes else OTHER for text in (each.truth, each.answer))
        filled[truth, answer] += 1
        if filled[truth, answer] <= room:
            mistake = Mistake(**vars(each), picture=thumbnail(each.image))
            mistakes.append(((truth, answer), mistake))
    evaluation = Evaluation(
        samples=result.samples,
        accuracy=result.accuracy,
        classes=list(result.classes),
        confusion=result.confusion.tolist(),
    )
    return evaluation, mistakes


def _main(home: str, job: str) -> None:
    stop = follow_parent()
    store, id = Store(Path(home)), int(job)
    try:
        with plain_failures():
            run(store, store.jobs.get(id), stop.is_set)
    except Refusal as error:
        store.jobs.fail(id, str(error))
    except Exception as error:
        traceback.print_exc()
        store.jobs.fail(
            id, f"Training failed on a fault in inkdigit ({error!r}). Please report it."
        )


if __name__ == "__main__":
    _main(*sys.argv[1:])
