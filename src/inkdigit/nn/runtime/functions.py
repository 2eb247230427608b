"""Scalar functions in plain arithmetic, so that the loops which call them vectorise."""

from math import factorial

import numpy as np
from numba.extending import register_jitable

# A small function that kernels call. It is compiled into each of them.
helper = register_jitable(_nrt=False, error_model="numpy", fastmath={"contract"}, forceinline=True)

_LIMIT = np.float32(87)  # exp(-87) is about the least normal float32.
_LOG2_E = np.float32(1 / np.log(2))
_LN2_HIGH = np.float32(355 / 512)  # So few bits that it multiplies exactly.
_LN2_LOW = np.float32(np.log(2) - 355 / 512)
_TAYLOR = tuple(np.float32(1 / factorial(power)) for power in range(7, -1, -1))


@helper
def exp(x: np.float32) -> np.float32:
    """e ** x to float32 accuracy, as 2 ** n times a short series in what is left."""
    x = -_LIMIT if x < -_LIMIT else _LIMIT if x > _LIMIT else x
    n = np.floor(x * _LOG2_E + np.float32(0.5))
    rest = x - n * _LN2_HIGH - n * _LN2_LOW
    series = np.float32(0)
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@helper
def sigmoid(x: np.float32) -> np.float32:
    return np.float32(1) / (np.float32(1) + exp(-x))
