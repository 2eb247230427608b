"""Recipes: a network and how to train it, as data."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from difflib import get_close_matches
from math import ceil
from pathlib import Path
from typing import Any, get_args

import numpy as np

from inkdigit import nn
from inkdigit.data.augment import Augmentation
from inkdigit.errors import InkdigitError
from inkdigit.model import InputForm
from inkdigit.nn.architecture import check_depth
from inkdigit.nn.optimisers import Rule
from inkdigit.training.hidden import Description, Hidden, sized, with_hidden

RECIPES = ("fast", "best", "mlp", "classic", "one-step")
FOLDER = Path(__file__).with_name("recipes")

_MOST_BYTES = 1 << 20
_CHOICES = {
    "loss": ("cross-entropy", "squared-error", "ctc"),
    "optimiser": ("adamw", "sgd"),
    "rule": get_args(Rule),
    "schedule": tuple(nn.SCHEDULES),
    "start": ("scaled", "uniform"),
    "shuffle": (True, False),
}
_RANGES = {  # Both ends are allowed. Whole ends ask for a whole number.
    "epochs": (1, 1_000_000),
    "least_steps": (0, 1_000_000),
    "batch": (1, 1_000_000),
    "rate": (1e-12, 1e12),
    "warmup": (0.0, 0.99),
    "momentum": (0.0, 0.9999),
    "decay": (0.0, 100.0),
    "smoothing": (0.0, 0.9),
    "rotate": (0.0, 180.0),
    "scale": (0.0, 1.0),
    "shear": (0.0, 1.0),
    "shift": (0.0, 1.0),
    "elastic": (0.0, 1.0),
}


@dataclass(frozen=True)
class Recipe:
    """The settings of a TOML recipe, checked. docs/training.md explains each."""

    layers: list[Description]
    name: str = "custom"
    start: Any = "scaled"
    threshold: int | None = None
    loss: str = "cross-entropy"
    smoothing: float = 0.0
    optimiser: str = "adamw"
    rule: Any = "classic"
    momentum: float = 0.9
    decay: float = 0.0
    rate: float = 0.001
    schedule: str = "constant"
    warmup: float = 0.0
    epochs: int = 5
    least_steps: int = 0
    batch: int = 128
    shuffle: bool = True
    augment: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.augment, dict) or not isinstance(self.name, str):
            raise InkdigitError("augment must be a table, and name a text.")
        _check_names(self.augment, Augmentation)
        for name, value in (vars(self) | self.augment).items():
            _check_setting(name, value)
        InputForm(threshold=self.threshold)
        if not isinstance(self.layers, list) or not all(isinstance(x, dict) for x in self.layers):
            raise InkdigitError('layers must be a list of tables, such as { kind = "relu" }.')
        check_depth(len(self.layers))  # Before any is built.
        self.built_layers(inputs=1, classes=1)

    @classmethod
    def load(cls, source: str | Path | Recipe) -> Recipe:
        """A built-in recipe by its name, or one from a TOML file."""
        if isinstance(source, Recipe):
            return source
        path = FOLDER / f"{source}.toml" if source in RECIPES else Path(source)
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise InkdigitError(
                f"{source}: not a recipe. Give a TOML file, or {', '.join(RECIPES)}."
            )
        try:
            return cls.parse(path.read_text("utf-8-sig"), path.stem)
        except UnicodeDecodeError:
            raise InkdigitError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
        except InkdigitError as error:
            raise InkdigitError(f"{path}: {error}") from None

    @classmethod
    def parse(cls, text: str, name: str = "custom") -> Recipe:
        try:
            settings = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InkdigitError(f"not valid TOML: {error}. Correct that line.") from None
        return cls.from_dict({"name": name} | settings)

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Recipe:
        _check_names(settings, cls)
        if not settings.get("layers"):
            raise InkdigitError("it has no layers. Start from a copy of a built-in recipe.")
        return cls(**settings)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def changed(self, hidden: Hidden | None = None, **settings: Any) -> Recipe:
        """A copy with other settings; None leaves one as it is. Epochs given here are exact."""
        _check_names(settings, Recipe)
        settings = {name: value for name, value in settings.items() if value is not None}
        if "epochs" in settings:
            settings.setdefault("least_steps", 0)
        if hidden is not None:
            settings["layers"] = with_hidden(settings.get("layers", self.layers), hidden)
        return replace(self, **settings)

    def epochs_for(self, samples: int) -> int:
        """More than `epochs` if there are too few samples to make `least_steps`."""
        return max(self.epochs, ceil(self.least_steps / ceil(samples / self.batch)))

    def built_layers(self, inputs: int, classes: int) -> list[nn.Layer]:
        return [nn.layer_from_dict(sized(layer, inputs, classes)) for layer in self.layers]

    def architecture(self, form: InputForm, classes: int) -> nn.Architecture:
        """The network's shape and size, with no weights allocated."""
        layers = self.built_layers(form.height * (form.width or form.height), classes)
        return nn.Architecture(layers, form.input_shape)

    def network(self, form: InputForm, classes: int, seed: int) -> nn.Network:
        layers = self.architecture(form, classes).layers
        return nn.Network(layers, form.input_shape, seed, self.start)

    def trainer(self, network: nn.Network, threads: int | None, seed: int) -> nn.Trainer:
        losses = nn.CrossEntropy(self.smoothing), nn.SquaredError(), nn.CTC()
        optimiser: nn.Optimiser = nn.AdamW(self.decay, self.momentum)
        if self.optimiser == "sgd":
            optimiser = nn.SGD(self.momentum, self.rule, l2=self.decay * self.batch)
        loss = losses[_CHOICES["loss"].index(self.loss)]
        return nn.Trainer(network, loss, optimiser, threads, seed)

    def rates(self, done: np.ndarray) -> np.ndarray:
        return nn.schedule(self.schedule, self.rate, done, self.warmup)


def _check_names(settings: Mapping[str, Any], holder: type) -> None:
    known = [each.name for each in fields(holder)]
    for name in settings:
        if name not in known:
            hint = get_close_matches(str(name), known, 1) or known
            raise InkdigitError(f"there is no setting {name!r} here. Use {', '.join(hint)}.")


def _check_setting(name: str, value: Any) -> None:
    if name in _CHOICES and value not in _CHOICES[name]:
        choices = ", ".join(str(choice).lower() for choice in _CHOICES[name])
        raise InkdigitError(f"{name} must be one of {choices}; not {value!r}.")
    if name in _RANGES:
        low, high = _RANGES[name]
        kind, style = ("whole number", ",") if isinstance(low, int) else ("number", "g")
        fits = isinstance(value, int | type(low)) and not isinstance(value, bool)
        if not (fits and low <= value <= high):
            limits = f"from {low:{style}} to {high:{style}}"
            raise InkdigitError(f"{name} must be a {kind} {limits}, not {value!r}.")
