"""What a job's request means: checked when it is submitted, and made into samples when it runs."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from inkdigit.data import Samples, mnist, packed
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically
from inkdigit.model import InputForm, Model
from inkdigit.protocol import BUNDLED_DATASET, Dataset, Job, JobRequest
from inkdigit.server.refusals import Conflict
from inkdigit.server.store import Store
from inkdigit.training import RECIPES, Recipe
from inkdigit.vision.ink import find_ink
from inkdigit.vision.pictures import open_picture

MAX_WEIGHTS = 10_000_000
MAX_EPOCHS = 1_000
MAX_LEAST_STEPS = 10_000  # small data gets more epochs to make these, but they are short
MAX_CORRECTIONS = 5_000  # the newest, in one job
_MAX_CORRECTION_PIXELS = 400_000_000
_LONGEST_NAME = 255


def approve(request: JobRequest, store: Store) -> JobRequest:
    """The request with its choices fixed, or an error now rather than after a wait in the queue."""
    if request.corrections:
        if request.dataset:
            raise InkdigitError("A job learns from a data set or from corrections. Give only one.")
        if not store.corrections.count(request.writer):
            raise Conflict("There are no corrections to learn from. Correct some readings first.")
    if request.test:
        store.datasets.get(request.test)
    dataset = store.datasets.get(request.dataset) if request.dataset else None
    chosen = Recipe.load(recipe(request) or "fast").changed(**request.settings)
    if not chosen.name.isprintable() or len(chosen.name) > _LONGEST_NAME:
        raise InkdigitError("The recipe's name must be a short line of text. Rename it.")
    if chosen.least_steps > MAX_LEAST_STEPS:
        raise InkdigitError(f"least_steps may be at most {MAX_LEAST_STEPS:,} here. Ask for fewer.")
    if chosen.epochs > MAX_EPOCHS:
        raise InkdigitError(f"A job may have at most {MAX_EPOCHS:,} epochs. Ask for fewer.")
    if request.start or request.corrections:
        return request.model_copy(update={"start": store.models.get(request.start).name})
    if (weights := _weights(chosen, dataset)) > MAX_WEIGHTS:
        raise InkdigitError(
            f"The network has {weights:,} weights, and the server's limit is {MAX_WEIGHTS:,}. "
            "Make its layers smaller."
        )
    return request


def recipe(request: JobRequest) -> Recipe | None:
    """A built-in recipe or one given whole, and never a file on the server."""
    if isinstance(request.recipe, dict):
        return Recipe.from_dict(request.recipe)
    if request.recipe is None:
        return None
    if request.recipe not in RECIPES:
        raise InkdigitError(
            f"{request.recipe}: no such recipe. Give one of {', '.join(RECIPES)}, or its settings."
        )
    return Recipe.load(request.recipe)


def name(job: Job) -> str:
    """What to call the job's model."""
    request = job.request
    kind = request.recipe if isinstance(request.recipe, str) else "model"
    kind = "corrected" if request.corrections else "tuned" if request.start else kind
    return request.name or f"{kind}-{job.id}"


def samples(
    request: JobRequest, store: Store, start: Model | None, folder: Path
) -> tuple[Samples, Samples | None]:
    """What to train on, and what to score on."""
    test = store.datasets.samples(request.test) if request.test else None
    if start and request.corrections:
        # Kept with the job, so that it resumes on the same ones however many have come since.
        if not (kept := folder / "corrections").exists():
            write_atomically(kept, packed.pack(_corrections(store, request.writer, start)))
        return packed.unpack(kept, "corrections"), test
    if request.dataset in (None, BUNDLED_DATASET):
        return mnist("train"), test or mnist("test")
    data = store.datasets.samples(str(request.dataset))
    if test or start or not request.hold_out:  # fine-tuning sets its own share aside
        return data, test
    return data.split(request.hold_out, request.seed)


def _weights(recipe: Recipe, dataset: Dataset | None) -> int:
    classes = dataset.classes if dataset else 10
    if dataset and dataset.shape:  # as in training: a grid's own size, if the layers can take it
        with suppress(InkdigitError):
            return recipe.architecture(InputForm(*dataset.shape), classes).size
    return recipe.architecture(InputForm(), classes).size


def _corrections(store: Store, writer: str | None, model: Model) -> Samples:
    """The newest corrections whose text `model` is able to give."""
    alphabet, inks, texts, pixels = set(model.alphabet), [], [], 0
    for text, picture in store.corrections.labelled_pictures(writer):
        if alphabet.issuperset(text if model.form.is_line else [text]):
            inks.append(find_ink(open_picture(picture)))
            texts.append(text)
            pixels += inks[-1].size
            if len(inks) == MAX_CORRECTIONS or pixels > _MAX_CORRECTION_PIXELS:
                break
    if not inks:
        raise InkdigitError(
            "This model cannot give the text of any correction. "
            "For whole numbers, start from `default`."
        )
    return Samples(inks, np.array(texts), "corrections")
