import signal

import numpy as np
import pytest

import inkdigit
from inkdigit import nn
from inkdigit.data.synthesis import Stock
from inkdigit.training import rebuild
from inkdigit.training.recipe import Recipe

TINY = Recipe.parse("""
layers = [
    { kind = "conv", channels = 16, kernel = [32, 12], stride = [1, 4], padding = [0, 4] },
    { kind = "batch_norm" },
    { kind = "relu" },
    { kind = "conv", channels = "classes", kernel = 1 },
]
loss = "ctc"
rate = 0.01
epochs = 2
batch = 32
""")


@pytest.fixture(scope="module")
def stock():
    return Stock.bundled(digits=200)


def test_a_rebuild_resumes_in_either_stage(stock, tmp_path, monkeypatch):
    def run(name):
        return rebuild.rebuild(stock, stock, tmp_path / name, TINY, lines=64)

    def stop_early(progress):
        if progress.epoch == 1 and progress.epoch_done:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(rebuild, "_CALIBRATION_LINES", 20)
    monkeypatch.setattr(rebuild, "_measured", lambda model: model)  # MNIST would take seconds
    whole = run("whole.safetensors")
    monkeypatch.setattr(rebuild, "_log_epoch", stop_early)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        first, second, resumed = (run("resumed.safetensors") for _ in range(3))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert first is second is None
    assert np.array_equal(resumed.network.parameters, whole.network.parameters)
    assert {path.suffix for path in tmp_path.iterdir()} == {".safetensors"}
    assert inkdigit.load(tmp_path / "resumed.safetensors").form.is_line


def test_the_recipe_describes_the_bundled_model():
    layers = Recipe.load(rebuild.RECIPE).architecture(rebuild.FORM, 31).layers
    bundled = inkdigit.load().network.layers
    expected = [layer for layer in layers if not isinstance(layer, nn.BatchNorm)]
    assert [layer.kind for layer in bundled] == [layer.kind for layer in expected]
    assert inkdigit.load().network.size == nn.Architecture(expected, (32, None, 1)).size
