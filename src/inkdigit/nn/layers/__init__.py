"""The kinds of layer. To add one, subclass `Layer` and list it in `KINDS`."""

from dataclasses import fields
from typing import Any

from inkdigit.errors import InkdigitError
from inkdigit.nn.layers.activations import Dropout, ReLU, Sigmoid, Tanh
from inkdigit.nn.layers.base import Layer
from inkdigit.nn.layers.batch_norm import BatchNorm
from inkdigit.nn.layers.conv import Conv
from inkdigit.nn.layers.dense import Dense
from inkdigit.nn.layers.pool import MaxPool

KINDS: dict[str, type[Layer]] = {
    layer.kind: layer for layer in (Dense, Conv, MaxPool, BatchNorm, Dropout, Sigmoid, Tanh, ReLU)
}


def layer_from_dict(description: Any) -> Layer:
    """The layer that `Layer.to_dict` describes, as recipes and model files hold it."""
    kind = description.get("kind") if isinstance(description, dict) else None
    if not isinstance(kind, str) or kind not in KINDS:
        raise InkdigitError(f"each layer needs a kind, one of {', '.join(KINDS)}; not {kind!r}.")
    settings = {name: value for name, value in description.items() if name != "kind"}
    try:
        return KINDS[kind](**settings)
    except TypeError:
        known = ", ".join(field.name for field in fields(KINDS[kind])) or "no settings"
        raise InkdigitError(f"a {kind} layer takes {known}; not {settings}.") from None
