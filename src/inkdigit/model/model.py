"""The model: from prepared pictures to readings."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit import nn
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically
from inkdigit.model import file
from inkdigit.model.calibration import Calibration
from inkdigit.model.decoding import Reading, decode_classes
from inkdigit.model.form import Images, InputForm
from inkdigit.model.pattern import Pattern
from inkdigit.model.second_look import read_lines
from inkdigit.nn.folding import without_batch_norm

BUNDLED = Path(__file__).with_name("default.safetensors")
LEAST_CHANCE = 1e-12  # Keeps the logarithm of an output finite.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained network, with the meaning of its inputs and outputs.

    A line reader's alphabet starts with "", the CTC blank. `logits` is false for a network that
    learnt by squared error, whose outputs are themselves chances. The weights are copied at the
    first reading, so to train further make a new Model from `network.copy()`.
    """

    network: nn.Network
    alphabet: tuple[str, ...]
    form: InputForm = field(default_factory=InputForm)
    calibration: Calibration = field(default_factory=Calibration)
    recipe: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, Any] = field(default_factory=dict)
    logits: bool = True

    def __post_init__(self) -> None:
        symbols, outputs = self.alphabet, self.network.usual_shapes[-1]
        if not all(isinstance(each, str) for each in symbols) or len(set(symbols)) < len(symbols):
            raise InkdigitError("the alphabet must be a list of different texts.")
        if self.network.input_shape != self.form.input_shape:
            raise InkdigitError(f"the network takes {self.network.input_shape}, not {self.form}.")
        if self.form.is_line and (outputs[0] != 1 or symbols[:1] != ("",)):
            raise InkdigitError("a line reader needs outputs one row high, and a blank symbol.")
        if outputs[-1] != len(symbols) or (
            not self.form.is_line and max(outputs[:-1], default=1) > 1
        ):
            raise InkdigitError(f"the network gives {outputs} outputs for {len(symbols)} symbols.")

    def __repr__(self) -> str:
        kind = "line reader" if self.form.is_line else f"classifier of {len(self.alphabet)} classes"
        return f"<Model: {kind}, {self.network.size:,} weights>"

    @cached_property
    def _predictor(self) -> nn.Predictor:
        return without_batch_norm(self.network).frozen()

    @cached_property
    def _inspector(self) -> nn.Predictor:
        return self.network.frozen()

    def scores(self, images: Images, threads: int | None = None) -> Any:
        """Logits: (images, classes), or for a line reader a list of (frames, classes)."""
        if not self.form.is_line:
            scores = self._scores(np.asarray(images), threads) if len(images) else np.empty(0)
            return scores.reshape(len(images), len(self.alphabet))
        by_width = defaultdict(list)
        found: dict[int, np.ndarray] = {}
        for index, image in enumerate(images):
            by_width[image.shape[1]].append(index)
        for indices in by_width.values():
            scores = self._scores(np.stack([images[index] for index in indices]), threads)
            found.update(zip(indices, scores[:, 0], strict=True))
        return [found[index] for index in range(len(images))]

    def _scores(self, grid: np.ndarray, threads: int | None) -> np.ndarray:
        outputs = self._predictor.predict(self.form.inputs(grid), threads)
        if not np.isfinite(outputs).all():
            raise InkdigitError("the model's outputs overflow. Train it again at a lower rate.")
        return outputs if self.logits else np.log(np.maximum(outputs, LEAST_CHANCE))

    def read(self, images: Images, pattern: Pattern | None = None) -> list[Reading]:
        """A reading for each prepared image. Any number of threads may call this at once."""
        meaning = self.alphabet, self.calibration, pattern
        if self.form.is_line:
            return read_lines(self.scores, images, *meaning)
        return decode_classes(self.scores(images), *meaning)

    def activations(self, image: np.ndarray) -> list[tuple[str, np.ndarray]]:
        """Each layer's kind and its values for an image: (height, width, channels) or (units,)."""
        values = self._inspector.activations(self.form.inputs(image))
        return [(layer.kind, own) for layer, own in zip(self.network.layers, values, strict=True)]

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        path = Path(path)
        if path.exists() and not overwrite:
            raise InkdigitError(f"{path}: it exists already. Choose another name, or overwrite it.")
        write_atomically(path, self.to_bytes())

    def to_bytes(self, half: bool = False) -> bytes:
        """The model's file. With `half`, its weights are rounded to float16."""
        description = {
            "alphabet": self.alphabet,
            "form": asdict(self.form),
            "calibration": asdict(self.calibration),
            "recipe": self.recipe,
            "metrics": self.metrics,
            "logits": self.logits,
        }
        return file.pack(self.network, description, half)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "model") -> Model:
        """Open a model's file, trusting none of it. Messages call it `name`."""
        with file.opening(name):
            description, arrays = file.unpack(data)
            form = InputForm(**file.part(description, "form", dict))
            return cls(
                file.network_from(description, arrays, form.input_shape),
                tuple(file.part(description, "alphabet", list)),
                form,
                Calibration(**file.part(description, "calibration", dict)),
                file.part(description, "recipe", dict),
                file.part(description, "metrics", dict),
                file.part(description, "logits", bool),
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)


def load(source: str | Path | Model = "default") -> Model:
    """The model in a file. The text "default" always means the bundled one."""
    if isinstance(source, Model):
        return source
    return _bundled() if source == "default" else _from_file(Path(source))


@cache
def _bundled() -> Model:
    return _from_file(BUNDLED)


def _from_file(path: Path) -> Model:
    if not path.is_file():
        raise InkdigitError(f"{path}: no such model file. Check the path, or use `default`.")
    if path.stat().st_size > file.MOST_BYTES:
        raise InkdigitError(
            f"{path}: a model is at most {file.MOST_BYTES >> 20} MB. Check the path."
        )
    return Model.from_bytes(path.read_bytes(), str(path))
