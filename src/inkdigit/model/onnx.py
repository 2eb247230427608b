"""A model as an ONNX graph, from ink between 0 and 1 to the probability of each symbol.

ONNX keeps channels first and the engine keeps them last. The weights are rearranged to suit, so
that no picture has to be.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from inkdigit import __version__, nn
from inkdigit.errors import InkdigitError
from inkdigit.extras import needs_extra
from inkdigit.model.model import LEAST_CHANCE, Model
from inkdigit.nn.layers.base import pair
from inkdigit.nn.layers.batch_norm import EPSILON

with needs_extra("onnx"):
    from onnx import TensorProto, helper, numpy_helper

INPUT, OUTPUT = "ink", "probabilities"
OPSET, IR_VERSION = 13, 7  # of 2020, which every runtime in use takes


def to_onnx(model: Model) -> bytes:
    """The ONNX file, which takes (batch, height, width).

    It gives (batch, symbols) or, for a line reader, (batch, frames, symbols).
    """
    form, network, symbols = model.form, model.network, len(model.alphabet)
    chain = _Chain(INPUT)
    if form.threshold is not None:
        chain.add("Greater", np.float32((form.threshold + 0.5) / 255))
        chain.add("Cast", to=TensorProto.FLOAT)
    chain.add("Unsqueeze", np.array([1], np.int64))
    for layer, weights, shape in zip(
        network.layers, network.weights, network.usual_shapes, strict=False
    ):
        _add_layer(chain, layer, weights, shape)
    if form.is_line:
        chain.add("Squeeze", np.array([2], np.int64))
        chain.add("Transpose", perm=[0, 2, 1])
    else:
        chain.add("Flatten")
    if not model.logits:
        chain.add("Max", np.float32(LEAST_CHANCE))
        chain.add("Log")
    chain.add("Softmax", axis=-1, output=OUTPUT)

    ink = ["batch", form.height, form.width or "width"]
    probabilities = ["batch", "frames", symbols] if form.is_line else ["batch", symbols]
    return chain.file(
        ink,
        probabilities,
        {
            "alphabet": model.alphabet,
            "form": asdict(form),
            "calibration": asdict(model.calibration),
        },
    )


class _Chain:
    """A graph in which each operator takes the output of the one before, and some constants."""

    def __init__(self, source: str) -> None:
        self.last = source
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *constants: Any, output: str = "", **attributes: Any) -> None:
        output = output or f"{operator.lower()}{len(self.nodes)}"
        names = [f"{output}.{index}" for index in range(len(constants))]
        arrays = map(np.asarray, constants)
        self.constants += map(numpy_helper.from_array, arrays, names, strict=True)
        self.nodes.append(helper.make_node(operator, [self.last, *names], [output], **attributes))
        self.last = output

    def file(self, takes: list[Any], gives: list[Any], metadata: dict[str, Any]) -> bytes:
        source = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, takes)
        result = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, gives)
        file = helper.make_model(
            helper.make_graph(self.nodes, "inkdigit", [source], [result], self.constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="inkdigit",
            producer_version=__version__,
        )
        helper.set_model_props(file, {key: json.dumps(value) for key, value in metadata.items()})
        return bytes(file.SerializeToString())


def _add_layer(
    chain: _Chain, layer: nn.Layer, weights: Mapping[str, np.ndarray], shape: tuple[int, ...]
) -> None:
    """`shape` is that of one sample going in, with channels last."""
    match layer:
        case nn.Dense():
            matrix = weights["weights"].reshape(*shape, layer.units)
            if len(shape) == 3:
                chain.add("Flatten")
                matrix = matrix.transpose(2, 0, 1, 3).reshape(-1, layer.units)
            chain.add("Gemm", matrix, weights["bias"])
        case nn.Conv():
            filters = weights["weights"].transpose(3, 2, 0, 1)
            strides, pads = pair(layer.stride), 2 * pair(layer.padding)
            chain.add("Conv", filters, weights["bias"], strides=strides, pads=pads)
        case nn.MaxPool():
            chain.add("MaxPool", kernel_shape=pair(layer.size), strides=pair(layer.size))
        case nn.BatchNorm():
            arrays = (weights[name] for name in ("scale", "shift", "mean", "variance"))
            chain.add("BatchNormalization", *arrays, epsilon=EPSILON)
        case nn.ReLU():
            chain.add("Relu")
        case nn.Tanh():
            chain.add("Tanh")
        case nn.Sigmoid():
            chain.add("Sigmoid")
        case nn.Dropout():
            pass  # it acts only in training
        case _:
            raise InkdigitError(f"model: a {layer.kind} layer has no ONNX form. Train without it.")
