"""Back-propagation as the textbook has it: slow, literal and in float64.

This is the lesson, and the oracle that the fast engine is tested against. Each layer is a function
from inputs to outputs, which also returns its way back: from the errors of its outputs to the
errors of its inputs and of its weights. An error is how fast the loss falls as a number rises.

Arrays are (samples, units), or (samples, height, width, channels) for pictures.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Array = np.ndarray
Weights = dict[str, Array]
Result = tuple[Array, Callable[[Array], tuple[Array, Weights]]]


def dense(x: Array, w: Weights, **_: Any) -> Result:
    inputs = x.reshape(len(x), -1)

    def back(d: Array) -> tuple[Array, Weights]:
        # An input's error is the sum of weight * d; a weight's is input * d.
        return (d @ w["weights"].T).reshape(x.shape), {"weights": inputs.T @ d, "bias": d.sum(0)}

    return inputs @ w["weights"] + w["bias"], back


def sigmoid(x: Array, w: Weights) -> Result:
    o = 1 / (1 + np.exp(-x))
    return o, lambda d: (o * (1 - o) * d, {})


def tanh(x: Array, w: Weights) -> Result:
    o = np.tanh(x)
    return o, lambda d: ((1 - o * o) * d, {})


def relu(x: Array, w: Weights) -> Result:
    return np.maximum(x, 0), lambda d: ((x > 0) * d, {})


def conv(x: Array, w: Weights, channels: int, kernel: Any, stride: Any, padding: Any) -> Result:
    """One small dense layer, applied to every window of the picture."""
    top, left = padding
    padded = np.pad(x, [(0, 0), (top, top), (left, left), (0, 0)])
    small = {"weights": w["weights"].reshape(-1, channels), "bias": w["bias"]}
    y, back_windows = _slide(padded, kernel, stride, lambda window: dense(window, small))

    def back(d: Array) -> tuple[Array, Weights]:
        errors, sums = back_windows(d)
        inside = errors[:, top : top + x.shape[1], left : left + x.shape[2]]
        return inside, {name: sums[name].reshape(w[name].shape) for name in w}

    return y, back


def max_pool(x: Array, w: Weights, size: Any) -> Result:
    def largest(window: Array) -> Result:
        values = window.reshape(len(x), -1, x.shape[3])
        won = np.arange(values.shape[1])[:, None] == values.argmax(1, keepdims=True)
        return values.max(1), lambda d: ((won * d[:, None]).reshape(window.shape), {})

    return _slide(x, size, size, largest)


def _slide(x: Array, size: Any, stride: Any, layer: Callable[[Array], Result]) -> Result:
    """Apply `layer` to each window. Going back, whatever the windows share sums their errors."""
    tops, lefts = (range(0, x.shape[1 + a] - size[a] + 1, stride[a]) for a in (0, 1))
    windows = [np.s_[:, i : i + size[0], j : j + size[1]] for i in tops for j in lefts]
    outputs, backs = zip(*(layer(x[window]) for window in windows), strict=True)

    def back(d: Array) -> tuple[Array, Weights]:
        errors, sums = np.zeros_like(x), Weights()
        for index, window in enumerate(windows):
            window_errors, weight_errors = backs[index](d[:, *divmod(index, len(lefts))])
            errors[window] += window_errors
            sums = {name: sums.get(name, 0) + each for name, each in weight_errors.items()}
        return errors, sums

    return np.stack(outputs, 1).reshape(len(x), len(tops), len(lefts), -1), back


def batch_norm(x: Array, w: Weights, **_: Any) -> Result:
    """As in training, with the batch's own mean and variance."""
    axes = tuple(range(x.ndim - 1))
    deviation = np.sqrt(x.var(axes) + 1e-5)
    z = (x - x.mean(axes)) / deviation

    def back(d: Array) -> tuple[Array, Weights]:
        errors = w["scale"] / deviation * (d - d.mean(axes) - z * (d * z).mean(axes))
        return errors, {"scale": (d * z).sum(axes), "shift": d.sum(axes)}

    return z * w["scale"] + w["shift"], back


LAYERS: dict[str, Callable[..., Result]] = {
    layer.__name__: layer for layer in (dense, sigmoid, tanh, relu, conv, max_pool, batch_norm)
}


def squared_error(outputs: Array, targets: Array) -> tuple[float, Array]:
    """The batch's mean loss, and the errors of the outputs."""
    return ((targets - outputs) ** 2).sum() / 2 / len(outputs), (targets - outputs) / len(outputs)


def cross_entropy(outputs: Array, targets: Array) -> tuple[float, Array]:
    chances = np.exp(outputs) / np.exp(outputs).sum(1, keepdims=True)
    return -(targets * np.log(chances)).sum() / len(outputs), (targets - chances) / len(outputs)


def back_propagate(
    layers: Sequence[dict[str, Any]],
    weights: Sequence[Weights],
    inputs: Array,
    targets: Array,
    loss_of: Callable[[Array, Array], tuple[float, Array]] = squared_error,
) -> tuple[float, list[Weights]]:
    """The loss, and the error of every weight. `layers` are as `Layer.to_dict` gives them."""
    values, ways_back = inputs, []
    for layer, w in zip(layers, weights, strict=True):
        settings = {name: value for name, value in layer.items() if name != "kind"}
        values, back = LAYERS[layer["kind"]](values, w, **settings)
        ways_back.append(back)
    loss, errors = loss_of(values, targets)
    weight_errors: list[Weights] = []
    for back in reversed(ways_back):
        errors, own = back(errors)
        weight_errors.insert(0, own)
    return loss, weight_errors


def train(
    layers: Sequence[dict[str, Any]],
    weights: Sequence[Weights],
    inputs: Array,
    targets: Array,
    epochs: int = 5,
    rate: float = 0.25,
    momentum: float = 0.9,
    one_step: bool = False,
) -> None:
    """The classic rule: after each sample, find all the errors, then move every weight."""
    previous = [{name: np.zeros_like(array) for name, array in w.items()} for w in weights]
    for _ in range(epochs):
        for sample, target in zip(inputs, targets, strict=True):
            _, weight_errors = back_propagate(layers, weights, sample[None], target[None])
            for w, errors, before in zip(weights, weight_errors, previous, strict=True):
                for name, error in errors.items():
                    step = rate * error + momentum * before[name]
                    w[name] += step
                    before[name] = rate * error if one_step else step
