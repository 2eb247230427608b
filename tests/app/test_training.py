from datetime import UTC, datetime

import numpy as np

from inkdigit.app.model.training import (
    LARGEST_MATRIX,
    Curves,
    classes_to_show,
    job_fields,
    usual_settings,
)
from inkdigit.protocol import Evaluation, Job, JobRequest, Progress
from inkdigit.training import RECIPES, Recipe


def test_blanks_are_left_to_the_recipe_and_zero_is_not_a_blank():
    typed = {"name": " ", "hidden": "64\uff0c32", "rate": None, "momentum": 0.0, "epochs": 3.0}
    request = JobRequest(**job_fields(typed))
    assert (request.name, request.settings) == (
        None,
        {"hidden": "64,32", "momentum": 0, "epochs": 3},
    )


def test_typing_a_recipes_own_layers_gives_that_recipe():
    for name in RECIPES:
        recipe = Recipe.load(name)
        assert recipe.changed(hidden=usual_settings(name)["hidden"]).layers == recipe.layers


def test_an_epochs_mean_is_not_drawn_among_single_steps():
    def step(fraction, loss, tested=None):
        figures = {"loss": loss, "accuracy": 0.5, "test_accuracy": tested, "seconds": 1}
        return Progress(epoch=1, epochs=2, fraction=fraction, epoch_done=bool(tested), **figures)

    curve = [step(0.1, 2.0), step(0.4, 0.2), step(0.5, 0.9, tested=0.97), step(0.6, 0.1)]
    job = Job(
        id=1,
        state="running",
        request=JobRequest(),
        role="owner",
        created=datetime.now(UTC),
        curve=curve,
    )
    assert Curves.of(job).loss == [(0.2, 2.0), (0.8, 0.2), (1.2, 0.1)]
    assert Curves.of(job).test_accuracy == [(1.0, 97.0)]


def test_a_matrix_too_large_to_show_keeps_its_mistakes():
    table = 5 * np.eye(200, dtype=int)
    table[150, 199] = 1
    names = [str(index) for index in range(200)]
    shown = classes_to_show(
        Evaluation(samples=1001, accuracy=1, classes=names, confusion=table.tolist())
    )
    assert (len(shown), shown[-2:]) == (LARGEST_MATRIX, [150, 199])
