"""What every layer is, and what passes between layers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.tape import Tape

Pair = int | tuple[int, int]  # Height and width, or one number for both.
Backward = Callable[[], None]

NO_ERRORS = np.empty(0, np.float32)


@dataclass(frozen=True)
class Signal:
    """Values, and beside each its error: how fast the loss *falls* as the value rises.

    A layer's inputs, outputs and weights are all signals.
    """

    values: np.ndarray
    errors: np.ndarray = field(default_factory=lambda: NO_ERRORS)
    sparse: bool = False  # Mostly zeros, which are worth skipping.

    @property
    def has_errors(self) -> bool:
        """False when predicting, and for the network's inputs."""
        return self.errors.size > 0

    def viewed(self, change: Callable[[np.ndarray], np.ndarray]) -> Signal:
        errors = change(self.errors) if self.has_errors else NO_ERRORS
        return Signal(change(self.values), errors, self.sparse)

    def reshape(self, *shape: int) -> Signal:
        return self.viewed(lambda array: array.reshape(shape))

    def __getitem__(self, index: Any) -> Signal:
        return self.viewed(lambda array: array[index])


class Weight(NamedTuple):
    """One of a layer's arrays. Only those that start at random are decayed."""

    shape: Shape
    start: Literal["random", "zeros", "ones"]
    trained: bool = True


Weights = Mapping[str, Signal]


@dataclass(frozen=True)
class Layer(ABC):
    """A layer's settings and arithmetic. The network holds its weights.

    Shapes leave out the batch: (height, width, channels) for pictures, or (units,).
    """

    kind: ClassVar[str]
    in_place: ClassVar[bool] = False  # May write its outputs over its inputs,
    rereads_outputs: ClassVar[bool] = False  # unless the layer before needs them going backward.

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def weights(self, shape: Shape) -> dict[str, Weight]:
        return {}

    @abstractmethod
    def record(self, tape: Tape, x: Signal, y: Signal, weights: Weights) -> Backward:
        """Record the step from x.values to y.values, and return what records the way back.

        The way back starts from y.errors. It sets the errors of the
        weights, and of `x` if that has any.
        """

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, **asdict(self)}

    def _check_count(self, name: str) -> None:
        value = getattr(self, name)
        if not _is_whole(value, 1):
            raise InkdigitError(f"{self.kind} {name} must be a whole number from 1, not {value!r}.")
        object.__setattr__(self, name, int(value))

    def _check_pair(self, name: str, least: int = 1) -> None:
        value = getattr(self, name)
        both = value if isinstance(value, list | tuple) else (value, value)
        if len(both) != 2 or not all(_is_whole(side, least) for side in both):
            raise InkdigitError(
                f"{self.kind} {name} must be a whole number from {least}, or two; not {value!r}."
            )
        object.__setattr__(self, name, tuple(map(int, both)))

    def _check_share(self, name: str) -> None:
        value = getattr(self, name)
        if not isinstance(value, Real) or not 0 <= float(value) < 1:
            raise InkdigitError(f"{self.kind} {name} must be from 0 to below 1, not {value!r}.")
        object.__setattr__(self, name, float(value))

    def _check_picture(self, shape: Shape, least: tuple[int, int]) -> None:
        if len(shape) != 3:
            raise InkdigitError(f"a {self.kind} layer needs pictures; put it before any dense one.")
        if shape[0] < least[0] or shape[1] < least[1]:
            raise InkdigitError(
                f"a {self.kind} layer needs at least {least[0]}x{least[1]} but gets "
                f"{shape[0]}x{shape[1]}. Use larger pictures, padding, or fewer layers."
            )


def _is_whole(value: object, least: int) -> bool:
    return (
        isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) < 2**31
    )


def pair(value: Pair) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else value
