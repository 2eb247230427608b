import pytest

from inkdigit.data import mnist


@pytest.fixture(scope="session")
def digits():
    """A little of MNIST's training set to train on, and other parts of it to score on."""
    samples = mnist("train")
    return samples.take(range(3000)), samples.take(range(3000, 4000))
