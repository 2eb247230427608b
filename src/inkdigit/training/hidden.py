"""The sizes of dense layers: rules of thumb, and swapping a recipe's hidden layers for others."""

import re
from collections.abc import Callable, Sequence
from math import log2
from typing import Any

from inkdigit.errors import InkdigitError
from inkdigit.nn.architecture import check_depth

Description = dict[str, Any]  # A layer, as a recipe has it.
Hidden = int | str | Sequence[int | str]

# From the numbers of inputs and outputs to a hidden size, which is then rounded down.
RULES: dict[str, Callable[[int, int], float]] = {
    "mean": lambda inputs, outputs: (inputs + outputs) / 2,
    "half": lambda inputs, outputs: (inputs + 1) / 2,
    "log2": lambda inputs, outputs: log2(inputs),
    "log2+10": lambda inputs, outputs: log2(inputs) + 10,
}


def sized(layer: Description, inputs: int, outputs: int) -> Description:
    """The layer with a number where it said "classes" or named a rule."""

    def size(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value != "classes" and value not in RULES:
            raise InkdigitError(
                f"{value!r} is not a size: use a number, classes, {', '.join(RULES)}."
            )
        return outputs if value == "classes" else max(int(RULES[value](inputs, outputs)), 1)

    return layer | {name: size(layer[name]) for name in ("units", "channels") if name in layer}


def with_hidden(layers: Sequence[Description], hidden: Hidden) -> list[Description]:
    """Layers whose hidden dense ones have these sizes, such as 64, "128,64", "log2" or "none".

    Each is followed by whatever followed the first hidden layer before.
    """
    words = [hidden] if isinstance(hidden, int) else hidden
    if isinstance(words, str):
        words = [] if words == "none" else re.split(r"[,\s]+", words.strip(", "))
    sizes = [int(word) if str(word).isdecimal() else word for word in words]
    check_depth(len(sizes) + 1)  # With the last, and before any is built.
    dense = [index for index, layer in enumerate(layers) if layer["kind"] == "dense"]
    if not dense:
        raise InkdigitError("this recipe has no dense layers for `hidden` to change.")
    followers = layers[dense[0] + 1 : dense[1]] if len(dense) > 1 else [{"kind": "relu"}]
    middle = [layer for size in sizes for layer in ({"kind": "dense", "units": size}, *followers)]
    return [*layers[: dense[0]], *middle, *layers[dense[-1] :]]
