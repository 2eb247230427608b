import hashlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit import InkdigitError
from inkdigit.data import Samples, mnist
from inkdigit.model import InputForm
from tests.data.writing import as_idx, digits


@pytest.mark.parametrize(
    ("part", "count", "checksum"),
    [
        ("train", 60_000, "6bbc9ace898e44ae57da46a324031adb"),
        ("test", 10_000, "2646ac647ad5339dbf082846283269ea"),
    ],
)
def test_bundled_mnist_is_the_official_one(part, count, checksum):
    samples = mnist(part)
    assert samples.images.shape == (count, 28, 28)
    assert hashlib.md5(as_idx(samples.images)).hexdigest() == checksum
    assert sorted(set(samples.labels)) == list("0123456789")


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from("abcde"), min_size=2, max_size=80),
    st.floats(0.01, 0.99),
    st.integers(0, 9),
)
def test_a_split_loses_nothing_and_keeps_labels_in_proportion(labels, share, seed):
    samples = Samples(np.arange(len(labels), dtype=np.uint8).reshape(-1, 1, 1), np.array(labels))
    rest, held = samples.split(share, seed)
    assert sorted([*rest.images.ravel(), *held.images.ravel()]) == list(range(len(labels)))
    assert len(rest) > 0 < len(held)
    assert abs(len(held) - share * len(labels)) <= 1
    assert held.labels.tolist() == [labels[index] for index in held.images.ravel()]
    for label, count in Counter(labels).items():
        assert abs((held.labels == label).sum() - count * len(held) / len(labels)) < 1


def test_the_seed_decides_the_split():
    first, again, other = (digits(100).split(0.3, seed)[1].images for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_grid_of_the_right_size_is_not_touched_and_others_are_fitted():
    samples = digits()
    assert samples.prepared(InputForm(28, 28, None)) is samples.images
    assert samples.prepared(InputForm(16, 12, None)).shape == (len(samples), 16, 12)
    assert {len(line) for line in samples.prepared(InputForm(32, None, None))} == {32}


def test_labels_must_be_there_and_match():
    with pytest.raises(InkdigitError, match="12 pictures have 3 labels"):
        Samples(digits().images, digits().labels[:3])
    with pytest.raises(InkdigitError, match=r"^mine: .*--labels"):
        Samples(digits().images, None, "mine").labelled()
