"""The MNIST digits that ship with the package. NOTICE.md gives their credit."""

from pathlib import Path
from typing import Literal

import numpy as np

from inkdigit.data.idx import read_idx
from inkdigit.data.samples import Samples

FOLDER = Path(__file__).parent / "bundled"
PREFIXES = {"train": "train", "test": "t10k"}
DIGITS = np.array(list("0123456789"))


def mnist(part: Literal["train", "test"] = "train") -> Samples:
    """The 60,000 training digits or the 10,000 test digits, each 28 by 28."""
    images = read_idx(FOLDER / f"{PREFIXES[part]}-images-idx3-ubyte.gz")
    labels = read_idx(FOLDER / f"{PREFIXES[part]}-labels-idx1-ubyte.gz")
    return Samples(images, DIGITS[labels], f"MNIST {part}")
