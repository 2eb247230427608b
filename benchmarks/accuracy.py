"""Each recipe's last epoch on MNIST's test set: python -m benchmarks.accuracy [--large]"""

import argparse
from statistics import mean

import inkdigit
from benchmarks.measure import print_header, print_row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="add `best`, which takes minutes")
    seeds = {"classic": 5, "one-step": 5, "mlp": 5, "fast": 5}
    print_header("Recipe", "Mean", "Seeds from 0")
    for recipe, count in (seeds | ({"best": 3} if parser.parse_args().large else {})).items():
        models = (inkdigit.train(recipe=recipe, seed=seed) for seed in range(count))
        scores = [100 * model.metrics["test_accuracy"] for model in models]
        print_row(
            f"`{recipe}`", f"{mean(scores):.2f}%", ", ".join(f"{each:.2f}" for each in scores)
        )


if __name__ == "__main__":
    main()
