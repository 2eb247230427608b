"""Our networks trained by other libraries. Each gives the seconds for an epoch of MNIST.

Peers get float32 data already in memory, a warm start, and the quickest settings that we found.
"""

import time
import warnings
from math import prod

import numpy as np

from benchmarks.measure import best_seconds
from inkdigit import nn
from inkdigit.data import mnist

BATCH, LINE_BATCH = 128, 32


def digits():
    samples = mnist("train")
    return samples.images / np.float32(255), samples.labels.astype(np.int64)


def torch_network(layers, input_shape):
    import torch

    torch.set_flush_denormal(True)
    modules, shapes = [], nn.Architecture(layers, input_shape).usual_shapes
    for layer, shape in zip(layers, shapes, strict=False):
        match layer:
            case nn.Conv(channels, kernel, stride, padding):
                modules.append(torch.nn.Conv2d(shape[2], channels, kernel, stride, padding))
            case nn.MaxPool(size):
                modules.append(torch.nn.MaxPool2d(size))
            case nn.BatchNorm():
                kind = torch.nn.BatchNorm2d if len(shape) == 3 else torch.nn.BatchNorm1d
                modules.append(kind(shape[-1]))
            case nn.Dense(units):
                modules += [torch.nn.Flatten(), torch.nn.Linear(prod(shape), units)]
            case nn.Dropout(rate):
                modules.append(torch.nn.Dropout(rate))
            case nn.ReLU():
                modules.append(torch.nn.ReLU(inplace=True))
            case _:
                raise ValueError(f"{layer} has no PyTorch twin here")
    return torch.nn.Sequential(*modules).to(memory_format=torch.channels_last)


def pytorch(layers, batch=BATCH, samples=60_000):
    import torch

    network = torch_network(layers, (28, 28, 1))
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    images, labels = map(torch.from_numpy, digits())

    def epoch(count=samples):
        for chosen in torch.randperm(count).split(batch):
            inputs = images.index_select(0, chosen)[..., None].permute(0, 3, 1, 2)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(inputs), labels[chosen]).backward()
            optimiser.step()

    epoch(10 * batch)
    return best_seconds(epoch, 2)


def pytorch_lines(layers, lines, texts):
    """The seconds for one pass over lines (count, height, width, 1), with CTC loss."""
    import torch

    network = torch_network(layers, lines.shape[1:])
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    inputs = torch.from_numpy(lines / np.float32(255)).permute(0, 3, 1, 2).split(LINE_BATCH)
    targets = torch.from_numpy(texts).split(LINE_BATCH)

    def epoch():
        for batch, text in zip(inputs, targets, strict=True):
            optimiser.zero_grad()
            scores = network(batch)[:, :, 0].permute(2, 0, 1).log_softmax(2)
            lengths = [len(scores)] * len(text), [text.shape[1]] * len(text)
            torch.nn.functional.ctc_loss(scores, text, *lengths).backward()
            optimiser.step()

    return best_seconds(epoch)


def jax_mlp(hidden):
    """The whole epoch is one compiled scan."""
    import jax
    import optax

    images, labels = digits()
    images, labels = jax.device_put(images.reshape(-1, 784)), jax.device_put(labels)
    random, optimiser = np.random.default_rng(0), optax.adam(0.001)
    shapes = (784, hidden), (hidden,), (hidden, 10), (10,)
    weights = [random.normal(0, 0.03, shape).astype(np.float32) for shape in shapes]

    def loss(w, chosen):
        logits = jax.nn.relu(images[chosen] @ w[0] + w[1]) @ w[2] + w[3]
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels[chosen]).mean()

    def step(carried, chosen):
        updates, state = optimiser.update(jax.grad(loss)(carried[0], chosen), carried[1])
        return (optax.apply_updates(carried[0], updates), state), None

    scan = jax.jit(lambda carried, batches: jax.lax.scan(step, carried, batches)[0])
    batches = random.permutation(len(labels))[: len(labels) // BATCH * BATCH].reshape(-1, BATCH)
    start = weights, optimiser.init(weights)
    return best_seconds(lambda: jax.block_until_ready(scan(start, batches)), 4)


def scikit_learn_mlp(hidden):
    from sklearn.neural_network import MLPClassifier

    images, labels = digits()
    classifier = MLPClassifier((hidden,), batch_size=BATCH, alpha=0, max_iter=2)
    with warnings.catch_warnings(action="ignore"):
        return best_seconds(lambda: classifier.fit(images.reshape(-1, 784), labels), 1) / 2


def numpy_classic():
    """The classic rule, 784-19-10, as a loop over samples in float64."""
    images, labels = digits()
    inputs, targets = (images.reshape(-1, 784) > 0.5).astype(float), np.eye(10)[labels]
    random = np.random.default_rng(0)
    weights = [random.uniform(-1, 1, shape) for shape in ((784, 19), 19, (19, 10), 10)]
    steps = [np.zeros_like(each) for each in weights]
    start = time.perf_counter()
    for x, target in zip(inputs, targets, strict=True):
        h = 1 / (1 + np.exp(-(x @ weights[0] + weights[1])))
        o = 1 / (1 + np.exp(-(h @ weights[2] + weights[3])))
        d = 0.25 * o * (1 - o) * (target - o)
        e = h * (1 - h) * (weights[2] @ d)
        changes = x[:, None] * e, e, h[:, None] * d, d
        for weight, step, change in zip(weights, steps, changes, strict=True):
            step *= 0.9
            step += change
            weight += step
    return time.perf_counter() - start
