"""The fast engine gives what the literal one gives, and both give the true slopes."""

import json
from pathlib import Path

import numpy as np
import pytest

from inkdigit import InkdigitError, nn
from inkdigit.nn import textbook

TRACE = json.loads((Path(__file__).parent / "classic-trace.json").read_text())

# Between them these reach every way of convolving, ragged tiles, and chunks with a remainder.
NETWORKS = {
    "dense": ((37,), [nn.Dense(19), nn.Sigmoid(), nn.Dense(70), nn.Tanh()]),
    "long sums": ((600,), [nn.Dense(33), nn.BatchNorm(), nn.ReLU()]),
    "direct": ((9, 11, 3), [nn.Conv(5, (2, 3), (2, 1), (1, 2)), nn.Tanh(), nn.Conv(17, 3, 2)]),
    "paired": ((6, 17, 2), [nn.Conv(3, 1), nn.Conv(3, (2, 4)), nn.Conv(2, (1, 8), (1, 2))]),
    "winograd 3": ((12, 5, 2), [nn.Conv(16, 1), nn.Conv(19, 3, padding=1), nn.ReLU()]),
    "winograd 5": ((12, 9, 1), [nn.Conv(11, 1), nn.Conv(32, (5, 4), stride=(1, 2))]),
    "one row": ((1, 12, 4), [nn.Conv(40, 1), nn.Conv(9, (1, 5), padding=(0, 2)), nn.BatchNorm()]),
    "pooled": (
        (21, 22, 1),
        [nn.Conv(16, 5), nn.MaxPool(2), nn.ReLU(), nn.Conv(20, 3), nn.MaxPool(2)],
    ),
    "pool alone": ((7, 8, 3), [nn.MaxPool(1), nn.Conv(4), nn.BatchNorm(), nn.MaxPool((2, 3))]),
    "padded pool": ((8, 8, 2), [nn.Conv(13, 1), nn.Conv(7, 3, padding=1), nn.MaxPool((2, 2))]),
}


def random_layers(random):
    def side():
        return int(random.integers(1, 4))

    def conv():
        kernel = side() + 1, side()
        padding = tuple(int(random.integers(size)) for size in kernel)
        return nn.Conv(
            int(random.integers(1, 40)), kernel, (random.choice([1, 1, 2]), side()), padding
        )

    makers = [conv, conv, lambda: nn.MaxPool((side(), side())), nn.BatchNorm, nn.Tanh, nn.Sigmoid]
    while True:
        shape = (
            int(random.integers(1, 14)),
            int(random.integers(1, 14)),
            int(random.integers(1, 20)),
        )
        layers = [makers[random.integers(len(makers))]() for _ in range(random.integers(1, 5))]
        try:
            nn.Architecture(layers, shape)
        except InkdigitError:
            continue
        return shape, layers


def case(name, samples=13):
    random = np.random.default_rng(name if isinstance(name, int) else 0)
    shape, layers = random_layers(random) if isinstance(name, int) else NETWORKS[name]
    network = nn.Network([*layers, nn.Dense(5)], shape, seed=1)
    network.parameters += random.normal(0, 0.03, network.size)
    return network, random.normal(size=(samples, *shape)), random.integers(5, size=samples)


def literal(network):
    weights = [{name: np.float64(w) for name, w in own.items()} for own in network.weights]
    return [layer.to_dict() for layer in network.layers], weights


def assert_same(found, expected):
    for own, wanted in zip(found, expected, strict=True):
        for name, array in wanted.items():
            np.testing.assert_allclose(own[name], array, atol=1e-5 + 2e-4 * abs(array).max())


CASES = [*NETWORKS, *range(25)]


@pytest.mark.parametrize("name", CASES)
def test_a_step_by_hand_finds_the_textbook_errors(name):
    network, inputs, labels = case(name)
    targets = np.eye(5)[labels]
    loss, expected = textbook.back_propagate(*literal(network), inputs, targets)
    stepper = nn.Stepper(network, nn.SquaredError(), nn.SGD())
    stepper.forward(inputs)
    assert stepper.backward(labels) == pytest.approx(loss, rel=1e-4)
    assert_same(stepper.weight_errors, expected)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", CASES)
def test_a_trainer_moves_weights_by_the_textbook_errors(name, threads, threads_for_any_work):
    network, inputs, labels = case(name)
    targets, before = np.eye(5)[labels], network.parameters.copy()
    loss, expected = textbook.back_propagate(
        *literal(network), inputs, targets, textbook.cross_entropy
    )
    trainer = nn.Trainer(network, nn.CrossEntropy(), nn.SGD(momentum=0), threads)
    for _ in range(2):  # The second time, scratch memory holds what the first left.
        network.parameters[...] = before
        assert trainer.fit(inputs, labels, len(inputs), 1.0).loss == pytest.approx(loss, rel=1e-4)
        assert_same(network.views(network.parameters - before), expected)


@pytest.mark.parametrize("name", CASES)
def test_the_errors_are_the_slopes_that_finite_differences_find(name):
    network, inputs, labels = case(name, samples=3)
    stepper = nn.Stepper(network, nn.CrossEntropy(), nn.SGD())
    stepper.forward(inputs)
    stepper.backward(labels)
    layers, weights = literal(network)
    random, nudge = np.random.default_rng(0), 1e-7

    def fall_in_loss(array, direction):
        losses = []
        for sign in (-1, 2):
            array += sign * nudge * direction
            targets = np.eye(5)[labels]
            losses.append(
                textbook.back_propagate(layers, weights, inputs, targets, textbook.cross_entropy)[0]
            )
        array -= nudge * direction
        return (losses[0] - losses[1]) / (2 * nudge)

    pairs = [
        (weights[s.layer][s.name], stepper.weight_errors[s.layer][s.name]) for s in network.slots
    ]
    for array, errors in [*pairs, (inputs, stepper.input_errors)]:
        direction = random.normal(size=array.shape)
        slope = (errors * direction).sum()
        assert slope == pytest.approx(fall_in_loss(array, direction), rel=2e-3, abs=2e-4)


@pytest.mark.parametrize("batch", [1, 7, 70])
def test_skipping_zero_inputs_changes_nothing(batch):
    random = np.random.default_rng(0)
    inputs = random.random((batch, 150)) * (random.random((batch, 150)) < 0.2)
    targets = random.random((batch, 3))
    network = nn.Network([nn.Dense(41), nn.Tanh(), nn.Dense(3)], (150,))
    before = network.parameters.copy()
    _, expected = textbook.back_propagate(*literal(network), inputs, targets)
    nn.Trainer(network, nn.SquaredError(), nn.SGD(momentum=0)).fit(inputs, targets, batch, 1.0)
    assert_same(network.views(network.parameters - before), expected)


@pytest.mark.parametrize("name", CASES)
def test_prediction_gives_the_values_of_training_once_batch_norm_has_settled(name):
    network, inputs, _ = case(name, samples=29)
    stepper = nn.Stepper(network, nn.CrossEntropy(), nn.SGD())
    expected = stepper.forward(inputs)
    for layer, own, x in zip(
        network.layers, network.weights, [inputs, *stepper.values], strict=False
    ):
        if isinstance(layer, nn.BatchNorm):
            rows = np.float64(x.reshape(-1, x.shape[-1]))
            own["mean"][...], own["variance"][...] = rows.mean(0), rows.var(0)
    predictor = network.frozen()
    np.testing.assert_allclose(predictor.predict(inputs), expected, atol=2e-4)
    np.testing.assert_allclose(predictor.predict(inputs[3:4]), expected[3:4], atol=2e-4)
    for found, wanted in zip(predictor.activations(inputs[3]), stepper.values, strict=True):
        np.testing.assert_allclose(found, wanted[3], atol=5e-4)


def traced_network():
    layers = [layer for size in TRACE["sizes"][1:] for layer in (nn.Dense(size), nn.Sigmoid())]
    network = nn.Network(layers, (TRACE["sizes"][0],))
    for own, start in zip(network.weights[::2], TRACE["before"], strict=True):
        for name in own:
            own[name][...] = start[name]
    return network, np.array(TRACE["inputs"], float), np.array(TRACE["targets"], float)


def test_the_textbook_follows_the_classic_trace():
    network, inputs, targets = traced_network()
    layers, weights = literal(network)
    weights[::2] = [{name: np.array(w) for name, w in own.items()} for own in TRACE["before"]]
    textbook.train(layers, weights, inputs, targets)
    for own, after in zip(weights[::2], TRACE["after"], strict=True):
        for name in own:
            np.testing.assert_allclose(own[name], after[name], atol=1e-12)


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_engine_follows_the_classic_trace(by_hand):
    network, inputs, targets = traced_network()
    order = np.tile(range(4), TRACE["epochs"])
    if by_hand:
        stepper = nn.Stepper(network, nn.SquaredError(), nn.SGD(0.9))
        for i in order:
            stepper.forward(inputs[[i]])
            stepper.backward(targets[[i]])
            stepper.update(0.25)
    else:
        nn.Trainer(network, nn.SquaredError(), nn.SGD(0.9)).fit(inputs, targets, 1, 0.25, order)
    for own, after in zip(network.weights[::2], TRACE["after"], strict=True):
        for name in own:
            np.testing.assert_allclose(own[name], after[name], atol=2e-6)


def test_one_step_momentum_follows_the_textbook():
    network, inputs, targets = traced_network()
    layers, expected = literal(network)
    textbook.train(layers, expected, inputs, targets, one_step=True)
    trainer = nn.Trainer(network, nn.SquaredError(), nn.SGD(0.9, "one-step"))
    trainer.fit(inputs, targets, 1, 0.25, np.tile(range(4), 5))
    assert_same(network.weights, expected)
