"""Where a run has got to, and the file from which it resumes."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from inkdigit import nn
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically
from inkdigit.model.file import notes_and_arrays, with_notes

_EVERY_SECONDS = 5


class OtherRun(InkdigitError):
    """The checkpoint is there, but it is not this run's."""


@dataclass
class State:
    history: list[dict[str, Any]] = field(default_factory=list)  # An entry for each whole epoch.
    curve: list[dict[str, float]] = field(default_factory=list)  # Evenly spaced through the run.
    samples: int = 0  # So far in this epoch, as are the two sums.
    loss: float = 0.0
    right: float = 0.0
    seconds: float = 0.0
    first_loss: float = 0.0
    best_accuracy: float = 0.0

    def count(self, tally: nn.Tally, samples: int) -> None:
        self.samples += samples
        self.loss += tally.loss * samples
        self.right += tally.accuracy * samples

    def end_epoch(self, test_accuracy: float | None) -> nn.Tally:
        tally = nn.Tally(self.loss / self.samples, self.right / self.samples)
        epoch = len(self.history) + 1
        self.history.append({"epoch": epoch, **tally._asdict(), "test_accuracy": test_accuracy})
        self.samples, self.loss, self.right = 0, 0.0, 0.0
        return tally


class Checkpoint:
    """A file that may be resumed only by a run with equal arrays and JSON as `identity`."""

    def __init__(self, path: str | Path, *identity: Any) -> None:
        self.path, self._identity, self._saved = Path(path), identity, monotonic()

    def restore(self, trainer: nn.Trainer) -> State:
        """Put the trainer back as it was saved, if it was."""
        if not self.path.exists():
            return State()
        try:
            notes, arrays = notes_and_arrays(self.path.read_bytes())
            ours = notes["run"] == self._digest
            if ours:
                trainer.network.parameters[...] = arrays["parameters"]
                trainer.memory[...] = arrays["memory"]
                trainer.steps, state = int(notes["steps"]), State(**notes["state"])
        except ValueError, KeyError, TypeError:
            raise InkdigitError(
                f"{self.path}: a damaged checkpoint. Delete it to start again."
            ) from None
        if not ours:
            raise OtherRun(
                f"{self.path}: the checkpoint of a run with other data or settings. Repeat that "
                "run to finish it, choose another --out, or add --force."
            )
        logging.getLogger(__name__).info("Resuming from %s", self.path)
        return state

    def is_due(self) -> bool:
        return monotonic() - self._saved > _EVERY_SECONDS

    def save(self, trainer: nn.Trainer, state: State) -> None:
        arrays = {"parameters": trainer.network.parameters, "memory": trainer.memory}
        notes = {"run": self._digest, "steps": trainer.steps, "state": asdict(state)}
        write_atomically(self.path, with_notes(arrays, notes))
        self._saved = monotonic()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for part in self._identity:
            is_array = isinstance(part, np.ndarray)
            digest.update(
                np.ascontiguousarray(part).data if is_array else json.dumps(part).encode()
            )
        return digest.hexdigest()
