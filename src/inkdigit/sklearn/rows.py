"""A table of features with its targets, and how it goes through the engine."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from inkdigit import nn

DENSE_VALUES = 1 << 24  # a sparse table is made dense in pieces of about this size


@dataclass(frozen=True)
class Rows:
    features: Any  # (n, features) float32: an array, or a sparse matrix in CSR form
    targets: np.ndarray  # (n,) class numbers, or (n, outputs) of 0 and 1
    weights: np.ndarray  # (n,)

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, indices: np.ndarray) -> Rows:
        return Rows(self.features[indices], self.targets[indices], self.weights[indices])

    def merged(self) -> Rows:
        """The same rows as one batch sees them: in a fixed order, with repeats as one heavier row.

        Rounding then cannot tell a weight of 2 from a row given twice, or one order from another.
        """
        rows = self.take(np.flatnonzero(self.weights))
        features = _dense(rows.features)
        table = np.column_stack([features, rows.targets.astype(np.float32)])
        as_bytes = np.ascontiguousarray(table).view(f"V{table[0].nbytes}").ravel()
        _, firsts, groups = np.unique(as_bytes, return_index=True, return_inverse=True)
        return Rows(features[firsts], rows.targets[firsts], np.bincount(groups, rows.weights))

    def teach(self, trainer: nn.Trainer, order: np.ndarray, batch: int, rate: float) -> float:
        """One epoch, and its mean loss."""
        if not sparse.issparse(self.features):
            return trainer.fit(self.features, self.targets, batch, rate, order, self.weights).loss
        total = 0.0
        for piece in _pieces(self.features, batch):
            rows = self.take(order[piece])
            tally = trainer.fit(
                _dense(rows.features), rows.targets, batch, rate, None, rows.weights
            )
            total += tally.loss * len(rows)
        return total / len(self)

    def accuracy(self, network: nn.Network) -> float:
        scores = scores_of(network, self.features)
        answers = scores.argmax(axis=1) if self.targets.ndim == 1 else scores > 0
        right = (answers == self.targets).reshape(len(self), -1).all(axis=1)
        return float(np.average(right, weights=self.weights))


def scores_of(network: nn.Network, features: Any) -> np.ndarray:
    """The last layer's values, (n, outputs)."""
    if not sparse.issparse(features):
        return network.predict(features)
    predictor = network.frozen()
    return np.vstack([predictor.predict(_dense(features[rows])) for rows in _pieces(features, 1)])


def _pieces(features: Any, batch: int) -> Iterator[slice]:
    step = batch * max(1, DENSE_VALUES // (batch * features.shape[1]))
    return (slice(start, start + step) for start in range(0, features.shape[0], step))


def _dense(features: Any) -> np.ndarray:
    return features.toarray() if sparse.issparse(features) else features
