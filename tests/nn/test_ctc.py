from itertools import groupby, product

import numpy as np
import pytest

from inkdigit import nn

FRAMES, CLASSES = 5, 3


def loss_by_listing_paths(scores, text):
    chances = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    paths = product(range(CLASSES), repeat=len(scores))
    right = [path for path in paths if [symbol for symbol, _ in groupby(path) if symbol] == text]
    return -np.log(sum(chances[range(len(scores)), path].prod() for path in right))


def loss_and_errors(scores, text):
    network = nn.Network([nn.MaxPool(1)], (1, None, scores.shape[1]))
    stepper = nn.Stepper(network, nn.CTC(), nn.SGD())
    stepper.forward(scores[None, None])
    return stepper.backward([[*text, 0, 0]]), stepper.input_errors[0, 0]


@pytest.mark.parametrize("text", [[], [1], [1, 1], [2, 1], [1, 2, 2], [1, 1, 1], [1, 2, 1, 2, 1]])
def test_loss_and_errors_agree_with_listing_every_path(text):
    scores = np.random.default_rng(len(text)).normal(0, 2, (FRAMES, CLASSES))
    loss, errors = loss_and_errors(scores, text)
    assert loss == pytest.approx(loss_by_listing_paths(scores, text), rel=1e-5)
    for nudge in np.eye(scores.size).reshape(-1, *scores.shape) * 1e-6:
        fall = loss_by_listing_paths(scores - nudge, text) - loss_by_listing_paths(scores, text)
        assert (errors * nudge).sum() == pytest.approx(fall, abs=1e-10)


def test_a_target_too_long_for_its_frames_teaches_nothing():
    loss, errors = loss_and_errors(np.zeros((FRAMES, CLASSES)), [1, 1, 1, 1])
    assert loss == 0
    assert not errors.any()


def test_a_long_unlikely_line_does_not_underflow():
    scores = np.random.default_rng(0).normal(0, 5, (1000, 12))
    loss, errors = loss_and_errors(scores, [1, 2, 3] * 10)
    assert 1000 < loss < np.inf
    assert abs(errors).sum(1).mean() > 1
    np.testing.assert_allclose(errors.sum(1), 0, atol=1e-5)


def test_one_network_learns_to_read_lines_of_any_width():
    random = np.random.default_rng(0)
    glyphs = np.float32(random.random((4, 4, 4)) < 0.5)

    def lines(length):
        texts = random.integers(1, 4, (64, length))
        spaced = np.pad(glyphs[texts], [(0, 0), (0, 0), (0, 0), (2, 2)])
        return spaced.transpose(0, 2, 1, 3).reshape(64, 4, -1, 1), texts

    layers = [nn.Conv(16, (4, 5), padding=(0, 2)), nn.ReLU(), nn.MaxPool((1, 2)), nn.Conv(4, 1)]
    trainer = nn.Trainer(nn.Network(layers, (4, None, 1)), nn.CTC(), nn.AdamW())
    for step in range(60):
        trainer.fit(*lines(1 + step % 3), batch=16, rates=0.02)
    assert trainer.fit(*lines(9), batch=64, rates=0).accuracy == 1
