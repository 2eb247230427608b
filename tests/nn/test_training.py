import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from inkdigit import InkdigitError, nn

RANDOM = np.random.default_rng(0)
PICTURES = RANDOM.integers(256, size=(101, 10, 10, 1), dtype=np.uint8)
LABELS = RANDOM.integers(3, size=101)


def small_trainer(threads=2, seed=0):
    layers = [nn.Conv(8), nn.MaxPool(), nn.BatchNorm(), nn.ReLU(), nn.Dropout(0.3), nn.Dense(3)]
    network = nn.Network(layers, (10, 10, 1), seed)
    return nn.Trainer(network, nn.CrossEntropy(0.1), nn.SGD(), threads, seed)


def trained(**settings):
    trainer = small_trainer(**settings)
    trainer.fit(PICTURES, LABELS, batch=20, rates=0.02)
    return trainer.network.parameters


def test_the_same_seed_and_threads_give_the_same_weights(threads_for_any_work):
    assert np.array_equal(trained(), trained())
    assert not np.allclose(trained(), trained(seed=1))


def test_other_thread_counts_differ_only_by_rounding(threads_for_any_work):
    np.testing.assert_allclose(trained(threads=1), trained(threads=3), atol=1e-4)


def test_a_pickled_trainer_goes_on_exactly_where_it_was(threads_for_any_work):
    trainer = small_trainer()
    trainer.fit(PICTURES[:40], LABELS[:40], batch=20, rates=0.02)
    trainer = pickle.loads(pickle.dumps(trainer))
    trainer.fit(PICTURES[40:], LABELS[40:], batch=20, rates=0.02)
    assert np.array_equal(trainer.network.parameters, trained())


def adam_rule(weight, error, state, step, decays):
    error = error - decays * 0.3 / 4 * weight
    mean = 0.9 * state[0] + 0.1 * error
    square = 0.999 * state[1] + 0.001 * error**2
    move = mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    return weight + 0.01 * (move - decays * 0.5 * weight), (mean, square)


def nesterov_rule(weight, error, state, step, decays):
    g = 0.01 * (error - decays * 0.3 / 4 * weight)
    velocity = 0.8 * state[0] + g
    return weight + g + 0.8 * velocity, (velocity,)


@pytest.mark.parametrize(
    ("optimiser", "rule"),
    [(nn.AdamW(decay=0.5, l2=0.3), adam_rule), (nn.SGD(0.8, "nesterov", l2=0.3), nesterov_rule)],
)
def test_optimisers_follow_their_rules_and_spare_biases_from_decay(optimiser, rule):
    network = nn.Network([nn.Dense(3)], (5,), start="uniform")
    stepper, random = nn.Stepper(network, nn.SquaredError(), optimiser), np.random.default_rng(0)
    expected = {name: (np.float64(w), (0, 0)) for name, w in network.weights[0].items()}
    for step in range(1, 6):
        stepper.forward(random.normal(size=(4, 5)))
        stepper.backward(random.normal(size=(4, 3)))
        stepper.update(0.01)
        for name, (weight, state) in expected.items():
            error = stepper.weight_errors[0][name]
            expected[name] = rule(weight, error, state, step, decays=name == "weights")
            np.testing.assert_allclose(network.weights[0][name], expected[name][0], atol=1e-6)


def test_a_sample_of_weight_two_counts_as_two_samples():
    def weights_after(**arguments):
        network = nn.Network([nn.Dense(3)], (10, 10, 1))
        trainer = nn.Trainer(network, nn.CrossEntropy(), nn.SGD(l2=1))
        trainer.fit(PICTURES[:3], LABELS[:3], batch=9, rates=0.1, **arguments)
        return network.parameters

    weighted = weights_after(sample_weights=np.array([2, 0, 1]))
    np.testing.assert_allclose(weighted, weights_after(order=[0, 0, 2]), atol=1e-6)


def last_errors(loss, outputs, targets):
    stepper = nn.Stepper(nn.Network([nn.Dropout(0)], outputs.shape[1:]), loss, nn.SGD())
    stepper.forward(outputs)
    return stepper.backward(targets), stepper.input_errors


def test_binary_cross_entropy_holds_for_extreme_outputs():
    outputs, targets = np.array([[-200, -1, 0.5, 200]]), np.array([[1.0, 0, 1, 1]])
    loss, errors = last_errors(nn.BinaryCrossEntropy(), outputs, targets)
    assert loss == pytest.approx((np.logaddexp(0, outputs) - outputs * targets).sum())
    np.testing.assert_allclose(errors, targets - 1 / (1 + np.exp(-outputs)), atol=1e-6)


def test_smoothing_spreads_part_of_the_target():
    _, errors = last_errors(nn.CrossEntropy(smoothing=0.2), np.zeros((1, 4)), [1])
    np.testing.assert_allclose(errors + 0.25, [[0.05, 0.85, 0.05, 0.05]], atol=1e-6)


def test_dropout_drops_its_rate_anew_each_step_and_errors_take_the_same_mask():
    network, ones = nn.Network([nn.Dropout(0.25)], (500,)), np.ones((40, 500))
    stepper = nn.Stepper(network, nn.SquaredError(), nn.SGD())
    kept = stepper.forward(ones) > 0
    assert kept.mean() == pytest.approx(0.75, abs=0.01)
    assert stepper.values[0].mean() == pytest.approx(1, abs=0.02)
    stepper.backward(5 * ones)
    assert np.array_equal(stepper.input_errors > 0, kept)
    stepper.update(0.1)
    assert ((stepper.forward(ones) > 0) & kept).mean() == pytest.approx(0.75**2, abs=0.015)
    assert np.array_equal(network.predict(ones), ones)


def test_batch_norm_learns_the_mean_and_variance_of_inputs_far_from_zero():
    inputs = np.random.default_rng(0).normal([1000, -3], [0.5, 4], (4000, 2))
    network = nn.Network([nn.BatchNorm(0.2)], (2,))
    trainer = nn.Trainer(network, nn.SquaredError(), nn.SGD())
    for _ in range(10):
        trainer.fit(inputs, inputs, batch=500, rates=0)
    np.testing.assert_allclose(network.weights[0]["mean"], [1000, -3], atol=0.2)
    np.testing.assert_allclose(network.weights[0]["variance"], [0.25, 16], rtol=0.1)


def test_a_prediction_does_not_depend_on_its_batch_or_on_other_threads():
    predictor = small_trainer().network.frozen()
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(predictor.predict, PICTURES[:, None])))
    assert np.array_equal(predictor.predict(PICTURES), alone)
    assert predictor.predict(PICTURES[:0]).shape == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"targets": LABELS + 1}, "from 0 to 2"),
        ({"targets": LABELS[1:]}, "101 inputs but 100 targets"),
        ({"inputs": PICTURES[:, 1:]}, "must have shape"),
        ({"order": [0, 101]}, "from 0 to 100"),
        ({"order": [-1]}, "from 0 to 100"),
        ({"batch": 0}, "at least one"),
    ],
)
def test_bad_arguments_never_reach_a_kernel(arguments, message):
    with pytest.raises(InkdigitError, match=message):
        small_trainer().fit(**{"inputs": PICTURES, "targets": LABELS} | arguments)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([{"kind": "conv", "channels": 4, "kernel": 11}], "at least 11x11 but gets 10x10"),
        ([{"kind": "dense", "units": 3}, {"kind": "max_pool"}], "needs pictures"),
        ([{"kind": "dense", "units": 10**6}], "limit"),
        ([{"kind": "dense", "units": 2.5}], "whole number"),
        ([{"kind": "dense", "size": 2}], "takes units"),
        ([{"kind": "dropout", "rate": 1}], "below 1"),
        ([{"kind": "lstm"}], "one of dense"),
    ],
)
def test_bad_layers_are_explained(layers, message):
    with pytest.raises(InkdigitError, match=message):
        nn.Network([nn.layer_from_dict(layer) for layer in layers], (10, 10, 1))


def test_a_predictor_gives_the_same_for_a_width_whatever_widths_came_between():
    layers = [nn.Conv(8, 5, padding=2), nn.BatchNorm(), nn.Conv(12, 5), nn.BatchNorm()]
    network = nn.Network([*layers, nn.Conv(9, (1, 5), padding=(0, 2))], (5, None, 1))
    network.parameters += np.random.default_rng(0).random(network.size) / 10
    lines = [np.random.default_rng(width).random((1, 5, width, 1)) for width in (36, 7, 16, 10, 8)]
    predictor = network.frozen()
    for line in lines * 2:
        assert np.array_equal(predictor.predict(line), network.predict(line))
