"""Taking batch norm out of a trained network."""

import numpy as np

from inkdigit.nn.layers import BatchNorm, Layer, MaxPool
from inkdigit.nn.layers.batch_norm import EPSILON
from inkdigit.nn.network import Network


def without_batch_norm(network: Network) -> Network:
    """A copy in which each batch norm is folded into the weights before it.

    Training it further cannot disturb the running statistics, whatever the batches hold.
    A batch norm stays if an activation, or pooling that it would reverse, stands in the way.
    """
    layers: list[Layer] = []
    weights: list[dict[str, np.ndarray]] = []
    for layer, arrays in zip(network.layers, network.weights, strict=True):
        pooled = bool(layers) and isinstance(layers[-1], MaxPool)
        before = weights[-1 - pooled] if len(weights) > pooled else {}
        is_norm = isinstance(layer, BatchNorm)
        if is_norm and "bias" in before and not (pooled and (arrays["scale"] < 0).any()):
            factor = arrays["scale"] / np.sqrt(arrays["variance"] + EPSILON)
            before["weights"] = before["weights"] * factor
            before["bias"] = (before["bias"] - arrays["mean"]) * factor + arrays["shift"]
        else:
            layers.append(layer)
            weights.append(dict(arrays))
    folded = Network(layers, network.input_shape, start="zeros")
    for target, source in zip(folded.weights, weights, strict=True):
        for name, array in source.items():
            target[name][...] = array
    return folded
