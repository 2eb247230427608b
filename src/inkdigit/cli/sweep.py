"""`inkdigit sweep`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inkdigit.cli.data_options import (
    LabelColumn,
    Labels,
    Shape,
    TrainingData,
    Transposed,
    samples_from,
)
from inkdigit.cli.scaling import Scheduler, open_executor
from inkdigit.cli.terminal import INTERRUPTED, percent, print_table, tell

if TYPE_CHECKING:
    from inkdigit.training.sweep_results import Candidate

Values = list[str] | None


def _values(help: str, metavar: str) -> Any:
    return typer.Option(
        help=help, metavar=metavar, rich_help_panel="Values to try (each option can be repeated)"
    )


def sweep(
    data: TrainingData = None,
    recipe: Annotated[
        Values, _values("Such as mlp,fast. By default, fast.", "NAME|FILE,...")
    ] = None,
    hidden: Annotated[
        Values, _values("One network each time: 128,64 is two layers.", "SIZES")
    ] = None,
    hidden_rules: Annotated[
        bool,
        typer.Option(
            "--hidden-rules",
            help="Try each rule of thumb for the hidden size, on classic by default.",
        ),
    ] = False,
    rate: Annotated[Values, _values("Learning rates, such as 0.001,0.01.", "R,...")] = None,
    momentum: Annotated[Values, _values("From 0 to below 1.", "M,...")] = None,
    epochs: Annotated[Values, _values("Passes through the data.", "N,...")] = None,
    batch: Annotated[Values, _values("Samples in each step.", "N,...")] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each combination.")] = 3,
    validation: Annotated[
        float, typer.Option(metavar="SHARE", help="Of the data, set aside to rank on.")
    ] = 0.1,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="For the winner, the plot and each run.")
    ] = Path("sweep"),
    scheduler: Scheduler = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    labels: Labels = None,
    label_column: LabelColumn = None,
    shape: Shape = None,
    transposed: Transposed = False,
) -> None:
    """Train every combination of some settings and keep the best. The same command resumes."""
    from inkdigit.training import sweep as sweeps
    from inkdigit.training.hidden import RULES

    grid: dict[str, list[Any]] = {
        "recipe": _listed("recipe", recipe, str) or ["classic" if hidden_rules else "fast"],
        "hidden": [*(hidden or []), *(RULES if hidden_rules else [])],
        "rate": _listed("rate", rate, float),
        "momentum": _listed("momentum", momentum, float),
        "epochs": _listed("epochs", epochs, int),
        "batch": _listed("batch", batch, int),
    }
    grid = {name: list(dict.fromkeys(values)) for name, values in grid.items() if values}
    samples = samples_from(data, labels, label_column, shape, transposed)
    try:
        with open_executor(scheduler) as executor:
            candidates = sweeps.sweep(
                grid,
                samples,
                out=out,
                seeds=seeds,
                validation=validation,
                executor=executor,
                on_progress=_show,
            )
    except KeyboardInterrupt:
        tell("\nStopped. Run the same command again to go on.")
        raise typer.Exit(INTERRUPTED) from None
    winner, plot = out / sweeps.WINNER, out / sweeps.PLOT
    if as_json:
        ranking = [candidate.to_dict() for candidate in candidates]
        print(json.dumps({"model": str(winner), "plot": str(plot), "candidates": ranking}))
    else:
        _print_table(candidates)
        print(f"Saved the winner as {winner}, and a plot as {plot}")


def _listed(name: str, given: Values, kind: Callable[[str], Any]) -> list[Any]:
    try:
        return [kind(word.strip()) for text in given or [] for word in text.split(",")]
    except ValueError:
        message = "give whole numbers" if kind is int else "give numbers"
        raise typer.BadParameter(
            f"{message}, with commas between.", param_hint=f"--{name}"
        ) from None


def _show(done: int, total: int) -> None:
    ending = "\r" if sys.stderr.isatty() and done < total else "\n"
    tell(f"{done} of {total} runs done", end=ending)


def _print_table(candidates: list[Candidate]) -> None:
    header = [*candidates[0].settings, "accuracy", "spread", "worst", "best", "seconds"]
    print_table(
        header, ([*map(str, each.settings.values()), *_figures(each)] for each in candidates)
    )
    for each in candidates:
        if each.error:
            tell(f"With {each.name}: {each.error}")


def _figures(each: Candidate) -> list[str]:
    if each.error:
        return ["failed", "", "", "", ""]
    shares = each.mean, each.spread, min(each.accuracies), max(each.accuracies)
    return [*map(percent, shares), f"{each.seconds:.1f}"]
