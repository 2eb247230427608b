"""The model file: safetensors, with everything but the weights as JSON in its metadata."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from inkdigit import nn
from inkdigit.errors import InkdigitError

FORMAT_VERSION = 1
MOST_BYTES = 256 << 20

Arrays = dict[str, np.ndarray]

_KEY = "inkdigit"
_LENGTH_BYTES = 8  # A safetensors file starts with the length of its JSON header.


class _NewerFormat(InkdigitError):
    pass


def pack(network: nn.Network, description: dict[str, Any], half: bool) -> bytes:
    """Arrays are named "LAYER.NAME". Only the large ones are halved, as only they matter."""
    arrays = {
        f"{layer}.{name}": network.weights[layer][name].astype(
            np.float16 if half and weight.start == "random" else np.float32
        )
        for layer, name, weight, _ in network.slots
    }
    layers = [layer.to_dict() for layer in network.layers]
    return with_notes(arrays, {"format_version": FORMAT_VERSION, "layers": layers, **description})


def unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    description, arrays = notes_and_arrays(data)
    if (version := part(description, "format_version", int)) > FORMAT_VERSION:
        raise _NewerFormat(f"its format, version {version}, is newer than this inkdigit reads")
    if version < 1:
        raise InkdigitError(f"there is no format version {version}.")
    return description, arrays


def network_from(description: dict[str, Any], arrays: Arrays, input_shape: Any) -> nn.Network:
    """The network described, once the arrays are known to be just the ones that it needs."""
    layers = [nn.layer_from_dict(layer) for layer in part(description, "layers", list)]
    slots = {f"{s.layer}.{s.name}": s for s in nn.Architecture(layers, input_shape).slots}
    if odd := sorted(slots.keys() ^ arrays.keys()):
        raise InkdigitError(f"its layers and its weights disagree about {odd[0]!r}.")
    for key, array in arrays.items():
        if array.shape != slots[key].weight.shape or array.dtype not in (np.float32, np.float16):
            raise InkdigitError(f"{key} should be floats of shape {slots[key].weight.shape}.")
        if not np.isfinite(array).all() or (slots[key].name == "variance" and array.min() < 0):
            raise InkdigitError(f"{key} holds impossible numbers.")
    network = nn.Network(layers, input_shape, start="zeros")
    for key, slot in slots.items():
        network.weights[slot.layer][slot.name][...] = arrays[key]
    return network


def part[T](description: dict[str, Any], name: str, kind: type[T]) -> T:
    value = description.get(name)
    if not isinstance(value, kind):
        raise InkdigitError(f"its {name} is missing or of the wrong type.")
    return value


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Tell whatever is wrong with a model file in one line."""
    try:
        yield
    except _NewerFormat as error:
        raise InkdigitError(f"{name}: {error}. Upgrade inkdigit.") from None
    except (InkdigitError, TypeError) as error:  # The latter is from settings of unknown names.
        cause = str(error).rstrip(".")
        raise InkdigitError(
            f"{name}: not a usable model: {cause}. Copy or train it again."
        ) from None


def with_notes(arrays: Arrays, notes: dict[str, Any]) -> bytes:
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(notes, allow_nan=False)})


def notes_and_arrays(data: bytes) -> tuple[dict[str, Any], Arrays]:
    """Undo `with_notes`."""
    try:
        arrays = safetensors.numpy.load(data)
        length = int.from_bytes(data[:_LENGTH_BYTES], "little")
        header = json.loads(data[_LENGTH_BYTES : _LENGTH_BYTES + length])
        return {**json.loads(header["__metadata__"][_KEY], parse_constant=int)}, arrays
    except SafetensorError:
        raise InkdigitError("it is cut short, or is not a safetensors file.") from None
    except KeyError, TypeError, ValueError, RecursionError:
        raise InkdigitError("inkdigit did not write it, or its description is damaged.") from None
