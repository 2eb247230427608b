"""NetworkClassifier beside MLPClassifier, with equal settings: python -m benchmarks.estimator

Both get float32, which suits MLPClassifier best. Its time is the better of one BLAS thread and all.
"""

import warnings

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.measure import best_seconds, print_header, print_row
from inkdigit.data import mnist
from inkdigit.sklearn import NetworkClassifier

SECONDS_EACH = 1.0  # a quick fit is repeated for this long, and its best time counts


def tabular(features, labels):
    return train_test_split(np.float32(scale(features)), labels, random_state=0)


def cases():
    """A name, the settings, and (train features, test features, train labels, test labels)."""
    parts = mnist("train"), mnist("test")
    pixels = [part.images.reshape(-1, 784) / np.float32(255) for part in parts]
    digits = (*pixels, *(part.labels for part in parts))
    yield "MNIST", {"max_iter": 5}, digits
    yield "MNIST", {"hidden_layer_sizes": (256,), "batch_size": 128, "max_iter": 3}, digits
    yield "Iris", {}, tabular(*datasets.load_iris(return_X_y=True))
    yield "Breast cancer", {}, tabular(*datasets.load_breast_cancer(return_X_y=True))
    yield "8x8 digits", {"solver": "sgd"}, tabular(*datasets.load_digits(return_X_y=True))
    large = datasets.make_classification(200_000, 60, n_informative=30, n_classes=5, random_state=0)
    yield "Generated", {"max_iter": 5}, tabular(*large)
    yield "Generated", {"hidden_layer_sizes": (256, 128), "max_iter": 2}, tabular(*large)


def timed(classifier, split):
    features, test_features, labels, test_labels = split
    seconds = best_seconds(lambda: classifier.fit(features, labels), 1, SECONDS_EACH)
    return seconds, classifier.score(test_features, test_labels)


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_header(
        "Data", "Rows x features", "Settings", "Ours", "MLPClassifier", "Speed-up", "Accuracies"
    )
    for name, settings, split in cases():
        classifier = NetworkClassifier(random_state=0, **settings)
        classifier.fit(split[0][:1000], split[2][:1000])  # loads the compiled kernels
        ours, our_score = timed(classifier, split)
        runs = []
        for threads in None, 1:
            with threadpool_limits(threads):
                runs.append(timed(MLPClassifier(random_state=0, **settings), split))
        theirs, their_score = min(runs)
        listed = ", ".join(f"{key}={value}" for key, value in settings.items()) or "defaults"
        size = f"{len(split[0]):,} x {split[0].shape[1]}"
        times = f"{ours:.3f} s", f"{theirs:.3f} s", f"{theirs / ours:.1f}x"
        print_row(name, size, listed, *times, f"{our_score:.2%}, {their_score:.2%}")


if __name__ == "__main__":
    main()
