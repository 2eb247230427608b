"""Training speed beside other libraries: python -m benchmarks.training [--large]"""

import argparse

import numpy as np

import inkdigit
from benchmarks import peers
from benchmarks.measure import alone, best_seconds, print_header, print_row
from benchmarks.networks import ODD_CNN, PLAIN_CNN, layers_of
from inkdigit.data import load_samples, mnist
from inkdigit.model import InputForm
from inkdigit.model.symbols import LINE_ALPHABET
from inkdigit.training.recipe import FOLDER, Recipe


def ours(recipe, repeats=3, data=None, **settings):
    """The whole training loop, with its shuffling and augmentation."""
    samples = load_samples(data) if data else mnist("train")
    runs = [inkdigit.train(samples, recipe=recipe, **settings) for _ in range(repeats)]
    return min(model.metrics["train_seconds"] for model in runs)


def recipe_for(layers, **settings):
    return Recipe([layer.to_dict() for layer in layers], epochs=1, **settings)


def compare_line_readers(count=1024):
    recipe, random = Recipe.load(FOLDER / "line.toml"), np.random.default_rng(0)
    lines = random.integers(256, size=(count, 32, 128, 1), dtype=np.uint8)
    texts = random.integers(1, 11, (count, 5))
    network = recipe.network(InputForm(32, None), len(LINE_ALPHABET), seed=0)
    trainer = recipe.trainer(network, threads=None, seed=0)
    seconds = best_seconds(lambda: trainer.fit(lines, texts, peers.LINE_BATCH))
    theirs = alone(peers.pytorch_lines, network.layers, lines, texts)
    compare(f"The line reader, {count:,} lines of 128 pixels", seconds, PyTorch=theirs)


def compare(work, our_seconds, **their_seconds):
    theirs = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in their_seconds.items())
    ratio = min(their_seconds.values()) / our_seconds
    print_row(work, f"{our_seconds:.2f} s", theirs, f"{ratio:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="add `best`, and more shapes")
    large = parser.parse_args().large
    print_header("Work", "inkdigit", "Peers", "Ratio")
    compare("`classic`, an epoch", ours("classic") / 5, NumPy=alone(peers.numpy_classic))
    compare(
        "`mlp`, an epoch",
        ours("mlp", epochs=3) / 3,
        JAX=alone(peers.jax_mlp, 256),
        PyTorch=alone(peers.pytorch, layers_of("mlp")),
        sklearn=alone(peers.scikit_learn_mlp, 256),
    )
    yardstick = alone(peers.pytorch, PLAIN_CNN)
    compare("`fast`, whole, against 2 epochs of the plain CNN", ours("fast"), PyTorch=2 * yardstick)
    compare("Plain CNN, an epoch", ours(recipe_for(PLAIN_CNN)), PyTorch=yardstick)
    compare(
        "Odd CNN, an epoch", ours(recipe_for(ODD_CNN), 2), PyTorch=alone(peers.pytorch, ODD_CNN)
    )
    compare_line_readers()
    if large:
        compare(
            "`best`, whole, against 50 epochs of the plain CNN",
            ours("best", 1),
            PyTorch=50 * yardstick,
        )
        for batch in 16, 1024:
            theirs = alone(peers.pytorch, PLAIN_CNN, batch)
            compare(
                f"Plain CNN, batch {batch}",
                ours(recipe_for(PLAIN_CNN, batch=batch)),
                PyTorch=theirs,
            )
        wide = Recipe.load("mlp").changed(hidden=[1000, 500], epochs=1)
        compare(
            "784-1000-500-10, an epoch", ours(wide), PyTorch=alone(peers.pytorch, layers_of(wide))
        )


if __name__ == "__main__":
    main()
