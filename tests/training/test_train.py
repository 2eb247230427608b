import os
import signal
from dataclasses import replace

import numpy as np
import pytest

import inkdigit
from inkdigit import InkdigitError
from inkdigit.data import Samples, mnist
from inkdigit.data.augment import Augmentation
from inkdigit.model import InputForm
from inkdigit.nn import textbook
from inkdigit.training import Recipe, loop


def test_the_default_recipe_reaches_99_percent_and_knows_how_sure_it_is(digit_model):
    assert digit_model.metrics["test_accuracy"] >= 0.99
    assert inkdigit.evaluate(digit_model).accuracy == digit_model.metrics["test_accuracy"]
    confidences = [reading.confidence for reading in digit_model.read(mnist("test").images)]
    assert np.mean(confidences) == pytest.approx(digit_model.metrics["test_accuracy"], abs=0.005)


@pytest.mark.parametrize(
    ("recipe", "least"), [("classic", 0.7), ("one-step", 0.7), ("mlp", 0.88), ("best", 0.9)]
)
def test_every_recipe_learns(recipe, least, digits):
    model = inkdigit.train(digits[0], test=digits[1], recipe=recipe, epochs=3)
    assert model.metrics["test_accuracy"] > least
    assert [entry["epoch"] for entry in model.metrics["history"]] == [1, 2, 3]


@pytest.mark.parametrize("name", ["classic", "one-step"])
def test_the_classic_recipes_are_the_textbook_rule(name, digits):
    samples = digits[0].take(range(30))
    model = inkdigit.train(samples, recipe=name, epochs=2, seed=4)
    start = Recipe.load(name).network(model.form, 10, seed=4)
    assert 0.99 < abs(start.weights[0]["weights"]).max() < 1
    weights = [{key: np.float64(array) for key, array in own.items()} for own in start.weights]
    layers = [layer.to_dict() for layer in start.layers]
    inputs, targets = np.float64(samples.images > 127), np.eye(10)[samples.labels.astype(int)]
    textbook.train(layers, weights, inputs, targets, epochs=2, one_step=name == "one-step")
    np.testing.assert_allclose(
        model.network.weights[0]["weights"], weights[0]["weights"], atol=1e-3
    )


def test_a_few_samples_with_any_labels_are_enough_by_default(digits):
    names = np.array(["10", "9", "ten", "七", "a b", "-", "<b>", "007", "7", "x"])
    rest, held = (replace(part, labels=names[part.labels.astype(int)]) for part in digits)
    model = inkdigit.train(rest.take(range(300)), test=held)
    assert model.alphabet[:4] == ("7", "9", "10", "007")
    assert model.metrics["test_accuracy"] > 0.85


def test_own_data_is_not_scored_on_mnist(digits):
    assert inkdigit.train(digits[0], recipe="mlp", epochs=1).metrics["test_accuracy"] is None


@pytest.mark.parametrize(("recipe", "side"), [("mlp", 7), ("fast", 28)])
def test_small_pictures_keep_their_size_if_the_layers_allow(recipe, side, digits):
    small = [
        replace(part, images=part.images.reshape(-1, 7, 4, 7, 4).max((2, 4))) for part in digits
    ]
    model = inkdigit.train(small[0], test=small[1], recipe=recipe, epochs=4)
    assert (model.form.height, model.form.width) == (side, side)
    assert model.metrics["test_accuracy"] > 0.7


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(loop, "_STRETCH_STEPS", 5)


def test_a_run_stopped_by_ctrl_c_is_usable_and_resumes_to_the_same_weights(
    digits, tmp_path, short_stretches
):
    run = {"data": digits[0], "recipe": "best", "epochs": 2, "checkpoint": tmp_path / "checkpoint"}

    def interrupt(progress):
        if progress.fraction > 0.7:
            os.kill(os.getpid(), signal.SIGINT)

    stopped = inkdigit.train(**run, test=digits[1], on_progress=interrupt)
    assert (stopped.metrics["finished"], stopped.metrics["epochs"]) == (False, 1)
    assert stopped.metrics["test_accuracy"] > 0.5
    with pytest.raises(InkdigitError, match="other data or settings"):
        inkdigit.train(**run, seed=1)
    fractions = []
    resumed = inkdigit.train(
        **run, on_progress=lambda progress: fractions.append(progress.fraction)
    )
    assert fractions[0] > 0.7
    assert fractions[-1] == 1
    assert not list(tmp_path.iterdir())
    assert np.array_equal(resumed.network.parameters, inkdigit.train(**run).network.parameters)


def test_a_damaged_checkpoint_is_named(digits, tmp_path):
    (checkpoint := tmp_path / "checkpoint").write_bytes(b"rubbish")
    with pytest.raises(InkdigitError, match="checkpoint: a damaged checkpoint"):
        inkdigit.train(digits[0], checkpoint=checkpoint)


@pytest.mark.parametrize(
    "settings", [{"rate": 1e3}, {"recipe": "mlp", "optimiser": "sgd", "rate": 1e3}]
)
def test_a_diverging_run_stops_early_and_says_what_to_change(settings, digits, short_stretches):
    fractions = [0]
    with pytest.raises(InkdigitError, match=r"diverged.*--rate 100 "):
        inkdigit.train(digits[0], on_progress=lambda p: fractions.append(p.fraction), **settings)
    assert fractions[-1] < 0.1


@pytest.mark.parametrize(
    ("labels", "message"), [(None, "have no labels"), (np.array(["7", "7"]), "two or more")]
)
def test_data_that_cannot_teach_is_refused(labels, message):
    with pytest.raises(InkdigitError, match=message):
        inkdigit.train(Samples(np.zeros((2, 28, 28), np.uint8), labels))


def test_augmentation_does_only_what_it_is_asked(digits):
    images, random = digits[0].images[:200, :, 2:], np.random.default_rng(0)
    assert np.array_equal(Augmentation().applied(images, random), images)

    def centres(pictures):
        places = np.indices(pictures.shape[1:])[:, None]
        return (places * pictures).sum((2, 3)) / pictures.sum((1, 2))

    moved = abs(centres(Augmentation(shift=0.08).applied(images, random)) - centres(images))
    assert moved.max(1) == pytest.approx([0.08 * 27, 0.08 * 25], abs=0.15)
    turned = Augmentation(rotate=30).applied(images, random)
    assert turned.sum() == pytest.approx(images.sum(), rel=0.01)
    assert (turned != images).any((1, 2)).mean() > 0.95


def test_a_run_of_a_few_steps_tests_nearly_as_well_as_it_trained(digits):
    model = inkdigit.train(digits[0].take(range(300)), test=digits[1], epochs=3)
    assert model.metrics["test_accuracy"] > 0.8


def test_file_order_is_not_kept_if_it_is_one_class_after_another(digits):
    by_label = digits[0].take(np.argsort(digits[0].labels))
    assert inkdigit.train(by_label, test=digits[1], recipe="classic").metrics["test_accuracy"] > 0.7


def test_pictures_are_read_at_the_scale_of_the_training_data(digits, digit_model):
    assert digit_model.form.fill == pytest.approx(20 / 28)
    tight = InputForm(16, 16, fill=1)
    model = inkdigit.train(replace(digits[0], images=digits[0].prepared(tight)), recipe="mlp")
    assert model.form == tight
    assert inkdigit.evaluate(model, digits[1]).accuracy > 0.85


def test_a_batch_too_small_for_batch_norm_is_refused(digits):
    with pytest.raises(InkdigitError, match="--batch of 4 or more"):
        inkdigit.train(digits[0], batch=1)


def test_numpy_numbers_serve_as_settings(digits):
    one = np.int64(1)
    model = inkdigit.train(digits[0], recipe="mlp", seed=one, epochs=one, hidden=np.array([8, 4]))
    assert inkdigit.Model.from_bytes(model.to_bytes()).metrics["seed"] == 1
