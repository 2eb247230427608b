"""Samples as one file, exactly as they are: how they travel to a server and rest in its store.

The file is a zip of NumPy arrays: every picture's pixels end to end, their shapes, and the labels.
"""

import io
import zipfile
from pathlib import Path

import numpy as np

from inkdigit.data.samples import Samples
from inkdigit.data.streams import MAX_PIXELS, check_size
from inkdigit.errors import InkdigitError

SUFFIX = ".inkdigit-samples"


def pack(samples: Samples) -> bytes:
    """The same samples always give the same bytes."""
    arrays = {"labels": samples.labelled().astype(str)}
    if isinstance(samples.images, np.ndarray):
        arrays["grid"] = samples.images
    else:
        arrays["shapes"] = np.array([ink.shape for ink in samples.images], np.int32)
        arrays["pixels"] = np.concatenate([ink.ravel() for ink in samples.images])
    _check_size(sum(array.nbytes for array in arrays.values()), samples.name)
    with zipfile.ZipFile(
        content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zip:
        for name, array in arrays.items():
            with zip.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()


def unpack(file: Path, name: str) -> Samples:
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            _check_size(sum(member.file_size for member in arrays.zip.infolist()), name)
            labels = _expect(arrays["labels"], 1, "U")
            check_size(name, len(labels), 0)
            if "grid" in arrays:
                return Samples(_expect(arrays["grid"], 3, "B"), labels, name)
            pixels, shapes = _expect(arrays["pixels"], 1, "B"), _expect(arrays["shapes"], 2, "i")
        if len(shapes) != len(labels) or shapes.min() < 1:
            raise ValueError("the shapes are not those of the labelled pictures")
        pieces = np.split(pixels, np.cumsum(shapes.prod(axis=1))[:-1])
        images = [ink.reshape(h, w) for ink, (h, w) in zip(pieces, shapes, strict=True)]
        return Samples(images, labels, name)
    except InkdigitError:
        raise
    except Exception as error:  # zipfile and NumPy raise every kind of error at a damaged file
        raise InkdigitError(f"{name}: the packed samples are damaged. Send them again.") from error


def _expect(array: np.ndarray, dimensions: int, type_code: str) -> np.ndarray:
    if array.ndim != dimensions or array.dtype.char != type_code or not array.size:
        raise ValueError("an array has the wrong shape or type")
    return array


def _check_size(size: int, name: str) -> None:
    if size > MAX_PIXELS:
        raise InkdigitError(
            f"{name}: more than {MAX_PIXELS // 10**6:,} million pixels in all. "
            "Use fewer or smaller pictures, or train without a server."
        )
