"""Rate schedules: how the learning rate changes over a run."""

from collections.abc import Callable

import numpy as np

# Each maps the share of the run that is done to a share of the top rate.
SCHEDULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "constant": np.ones_like,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + np.cos(np.pi * done)) / 2,
}


def schedule(name: str, rate: float, done: np.ndarray, warmup: float = 0.0) -> np.ndarray:
    """The rates at the points `done` of a run, from 0 to 1.

    They rise in a straight line to `rate` over the first `warmup` of it, then follow `name`.

    >>> schedule("linear", 0.1, np.array([0.1, 0.2, 0.6, 1.0]), warmup=0.2)
    array([0.05, 0.1 , 0.05, 0.  ])
    """
    done = np.asarray(done, float)
    rising = np.minimum(done / warmup, 1) if warmup else 1
    return rate * rising * SCHEDULES[name](np.maximum(done - warmup, 0) / (1 - warmup))
