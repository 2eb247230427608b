"""What the Train screen asks of the server, and what it makes of the answers."""

from dataclasses import dataclass
from typing import Any

from inkdigit.app.model.typed import plain
from inkdigit.protocol import Evaluation, Job
from inkdigit.training import Recipe

LARGEST_MATRIX = 40  # classes; beyond this, only the most confused are shown

Points = list[tuple[float, float]]


@dataclass(frozen=True)
class Curves:
    """Each against epochs, which need not be whole."""

    loss: Points
    accuracy: Points
    test_accuracy: Points

    @classmethod
    def of(cls, job: Job) -> Curves:
        steps = [(round(step.fraction * step.epochs, 3), step) for step in job.curve]
        # An epoch's own figures are its means, which would be spikes among those of single steps.
        fine = [(epoch, step) for epoch, step in steps if not step.epoch_done]
        running = fine if len(fine) > len(steps) / 2 else steps
        return cls(
            [(epoch, round(step.loss, 4)) for epoch, step in running],
            [(epoch, round(100 * step.accuracy, 2)) for epoch, step in running],
            [
                (epoch, round(100 * step.test_accuracy, 2))
                for epoch, step in steps
                if step.test_accuracy is not None and step.epoch_done
            ],
        )


def usual_settings(recipe_name: str) -> dict[str, str]:
    """What a recipe does with each setting that is left blank."""
    recipe = Recipe.load(recipe_name)
    *hidden, _ = (str(layer["units"]) for layer in recipe.layers if layer["kind"] == "dense")
    numbers = {name: str(getattr(recipe, name)) for name in ("epochs", "rate", "momentum")}
    return numbers | {"hidden": ", ".join(hidden) or "none"}


def job_fields(typed: dict[str, Any]) -> dict[str, Any]:
    """A filled-in form as the fields of a `JobRequest`. What is left blank is up to the recipe."""
    tidied = {
        name: plain(value) if isinstance(value, str) else value for name, value in typed.items()
    }
    return {name: value for name, value in tidied.items() if value not in (None, "")}


def classes_to_show(evaluation: Evaluation) -> list[int]:
    """Indices of every class or, if they would not fit, of those with the most mistakes."""
    table = evaluation.confusion

    def mistakes(index: int) -> int:
        return sum(table[index]) + sum(row[index] for row in table) - 2 * table[index][index]

    return sorted(sorted(range(len(table)), key=mistakes, reverse=True)[:LARGEST_MATRIX])
