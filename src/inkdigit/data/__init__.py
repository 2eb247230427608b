"""Labelled samples: from CSV, IDX, folders of pictures, arrays and the bundled MNIST."""

from inkdigit.data.loading import holds_samples, load_samples
from inkdigit.data.mnist import mnist
from inkdigit.data.samples import Samples

__all__ = ["Samples", "holds_samples", "load_samples", "mnist"]
