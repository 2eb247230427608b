"""What a run takes besides its samples and recipe, whether it starts afresh or fine-tunes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inkdigit.data import Samples
from inkdigit.model import Model
from inkdigit.training.checkpoint import Checkpoint
from inkdigit.training.evaluation import scorer
from inkdigit.training.loop import Feed, Loop, Progress
from inkdigit.training.recipe import Recipe


@dataclass(frozen=True)
class RunOptions:
    test: Samples | None
    seed: int
    threads: int | None
    checkpoint: str | Path | None
    on_progress: Callable[[Progress], None] | None
    should_stop: Callable[[], bool] | None

    def loop(self, model: Model, recipe: Recipe, feed: Feed, identity: Sequence[Any]) -> Loop:
        """A loop that trains `model` in place. Only a run of the same `identity` may resume it."""
        return Loop(
            recipe.trainer(model.network, self.threads, self.seed),
            recipe,
            feed,
            scorer(model, self.test, self.threads) if self.test is not None else None,
            Checkpoint(self.checkpoint, *identity) if self.checkpoint else None,
            self.on_progress,
            self.should_stop,
        )
