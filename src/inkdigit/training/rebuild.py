"""Rebuild the bundled line reader: python -m inkdigit.training.rebuild CORPUS --out FILE

Run the same command again to resume after a stop.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from inkdigit import nn
from inkdigit.data.synthesis import Stock, Synthesiser
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically
from inkdigit.model import Calibration, InputForm, Model, load
from inkdigit.model.decoding import line_chances
from inkdigit.model.symbols import LINE_ALPHABET
from inkdigit.nn.folding import without_batch_norm
from inkdigit.training.checkpoint import Checkpoint
from inkdigit.training.evaluation import evaluate
from inkdigit.training.lines import LineFeed
from inkdigit.training.loop import Loop, Progress
from inkdigit.training.recipe import FOLDER, Recipe

RECIPE = FOLDER / "line.toml"
LINES_IN_AN_EPOCH = 102_400
SECOND_STAGE: dict[str, Any] = {"rate": 0.00035, "epochs": 42}
_CALIBRATION_LINES = 2000
FORM = InputForm(32, None)

_log = logging.getLogger("inkdigit")


def rebuild(
    stock: Stock, held_out: Stock, out: Path, recipe: Recipe, lines: int = LINES_IN_AN_EPOCH
) -> Model | None:
    """Train, calibrate and save a line reader; None if stopped. Work in progress lies beside `out`.

    Batch norm makes learning much quicker, but a batch holds lines of one width, and no running
    figure suits both lone digits and long numbers. So a second stage trains on without it.
    """
    half_way, checkpoint = out.with_suffix(".half-way"), out.with_suffix(".checkpoint")
    if not half_way.exists():
        network = recipe.network(FORM, len(LINE_ALPHABET), seed=0)
        if not train_stage(network, recipe, stock, lines, 0, checkpoint)["finished"]:
            return None
        Model(without_batch_norm(network), LINE_ALPHABET, FORM).save(half_way)
    network = load(half_way).network
    metrics = train_stage(network, recipe.changed(**SECOND_STAGE), stock, lines, 1, checkpoint)
    if not metrics["finished"]:
        return None
    model = Model(network, LINE_ALPHABET, FORM, recipe=recipe.to_dict(), metrics=metrics)
    model = _measured(_calibrated(model, held_out))
    write_atomically(out, model.to_bytes(half=True))
    half_way.unlink()
    return model


def train_stage(
    network: nn.Network, recipe: Recipe, stock: Stock, lines: int, seed: int, checkpoint: Path
) -> dict[str, Any]:
    """Train in place on `lines` fresh lines in each epoch, and return the metrics."""
    return Loop(
        recipe.trainer(network, threads=None, seed=seed),
        recipe,
        LineFeed(Synthesiser(stock, FORM.height).line, lines, LINE_ALPHABET, recipe.batch, seed),
        checkpoint=Checkpoint(checkpoint, recipe.to_dict(), lines),
        on_progress=_log_epoch,
    ).run()


def _calibrated(model: Model, held_out: Stock) -> Model:
    synthesiser, random = Synthesiser(held_out), Random(0)
    kinds = [synthesiser.digit, synthesiser.number] * (_CALIBRATION_LINES // 2)
    images, truths = zip(*(kind(random) for kind in kinds), strict=True)
    chances = [line_chances(scores, model.alphabet) for scores in model.scores(images)]
    # Made-up lines are harder than real ones, so they do not set the threshold for review.
    temperature = model.calibration.refitted(chances, truths).temperature
    return replace(model, calibration=Calibration(temperature))


def _measured(model: Model) -> Model:
    figures = {"test_accuracy": evaluate(model).accuracy, "data": "synthetic lines"}
    return replace(model, metrics=model.metrics | figures)


def _log_epoch(progress: Progress) -> None:
    if progress.epoch_done:
        _log.info(
            f"Epoch {progress.epoch} of {progress.epochs}: loss {progress.loss:.3f}, "
            f"{progress.accuracy:.1%} of lines right, {progress.seconds / 60:.1f} minutes"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that docs/model-card.md describes")
    parser.add_argument("--out", type=Path, required=True, help="the model file to write")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        if arguments.out.exists():
            raise InkdigitError(f"{arguments.out}: it exists already. Choose another name.")
        stocks = Stock.for_training(arguments.corpus), Stock.held_out(arguments.corpus)
        model = rebuild(*stocks, arguments.out, Recipe.load(RECIPE))
    except InkdigitError as error:
        raise SystemExit(error) from None
    _log.info(f"Saved {arguments.out}" if model else "Stopped. The same command resumes.")


if __name__ == "__main__":
    main()
