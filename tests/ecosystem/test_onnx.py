import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from scipy.special import softmax

import inkdigit
from inkdigit import nn
from inkdigit.model import InputForm, Model
from inkdigit.model.onnx import to_onnx
from inkdigit.training import RECIPES, Recipe
from tests.data.writing import digits

TOLERANCE = 1e-4
EVERY_LAYER = [
    nn.BatchNorm(),
    nn.Conv(5, (3, 2), stride=(1, 2), padding=(2, 1)),
    nn.MaxPool((3, 2)),
    nn.BatchNorm(),
    nn.Tanh(),
    nn.Dropout(0.5),
    nn.Conv(7, 3, padding=1),
    nn.ReLU(),
]


def scrambled(layers, form, alphabet):
    """A model with no weight left at a value that would hide a mix-up."""
    network, random = nn.Network(layers, form.input_shape), np.random.default_rng(0)
    for layer in network.weights:
        for name, array in layer.items():
            array[...] = array * 3 if name == "weights" else random.uniform(0.2, 1, array.shape)
    return Model(network, tuple(alphabet), form)


def assert_agrees(model, images):
    content = to_onnx(model)
    onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
    session = onnxruntime.InferenceSession(content)
    for batch in images[:1], images:
        (theirs,) = session.run(["probabilities"], {"ink": batch / np.float32(255)})
        ours = softmax(np.array(model.scores(batch)), axis=-1)
        assert theirs.shape == ours.shape
        assert np.abs(theirs - ours).max() < TOLERANCE
    assert np.ptp(ours, axis=0).max() > 100 * TOLERANCE  # the answers do depend on the ink


def noise(*shape):
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe(recipe):
    model = inkdigit.train(digits(600), recipe=Recipe.load(recipe).changed(epochs=2))
    assert_agrees(model, digits(50).images)


def test_every_layer_on_oblong_pictures():
    head = [nn.Dense(9), nn.BatchNorm(), nn.Sigmoid(), nn.Dense(3)]
    assert_agrees(scrambled(EVERY_LAYER + head, InputForm(11, 17), "abc"), noise(6, 11, 17))


def test_a_classifier_with_no_dense_layer():
    assert_agrees(scrambled([nn.Conv(3, (4, 5))], InputForm(4, 5), "abc"), noise(6, 4, 5))


@pytest.mark.parametrize("width", [9, 32, 203])
def test_a_line_reader_takes_any_width(width):
    layers = [*EVERY_LAYER, nn.Conv(3, (4, 1))]
    assert_agrees(scrambled(layers, InputForm(11, None), ["", "a", "b"]), noise(3, 11, width))


def test_the_bundled_model():
    model = inkdigit.load()
    image = model.form.prepare(digits().images[0])
    assert_agrees(model, np.array([image, image[::-1]]))


def test_the_command_writes_a_file_that_explains_itself(digit_model_file, tmp_path):
    def export(*options):
        command = [sys.executable, "-m", "inkdigit", "export", digit_model_file, *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert export("--out", "a.onnx").returncode == 0
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    notes = {
        key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()
    }
    assert notes["alphabet"] == list("0123456789")
    assert notes["form"] == {"height": 28, "width": 28, "threshold": None, "fill": 20 / 28}
    assert session.get_inputs()[0].shape == ["batch", 28, 28]
    again = export("--out", "a.onnx")
    assert (again.returncode, "--force" in again.stderr) == (1, True)
