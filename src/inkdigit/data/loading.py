"""From whatever a user gives as data to Samples. A new format is one more case in `_read`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.data.grids import as_bytes, as_ink
from inkdigit.data.idx import is_idx, read_idx
from inkdigit.data.labels import label_array, read_labels
from inkdigit.data.samples import Samples
from inkdigit.data.streams import is_zip, open_zip
from inkdigit.errors import InkdigitError

Source = str | Path | Samples | tuple[Any, Any]
Shape = tuple[int, int]

SAMPLE_FILE = re.compile(r"(\.(csv|tsv|txt|idx\d?)|[-._]ubyte)(\.gz|\.zip)?$", re.IGNORECASE)


def holds_samples(path: str | Path) -> bool:
    """Whether a file's name says that it is CSV or IDX, and not a picture."""
    return SAMPLE_FILE.search(str(path)) is not None and not Path(path).is_dir()


def load_samples(
    source: Source,
    labels: str | Path | None = None,
    *,
    label_column: str | int | None = None,
    shape: str | Shape | None = None,
    transposed: bool = False,
    name: str | None = None,
) -> Samples:
    """Samples from CSV, IDX, a folder or zip of pictures, or a pair of images and labels.

    `labels` is a file of labels. `label_column` is "first", "last", "none", or a column's name or
    number. `shape`, such as "32x24", is that of flat pictures that are not square. `transposed`
    says that pixels are stored column by column. `name` stands for the path in messages.
    """
    size = _parse_shape(shape)
    stored = (size[1], size[0]) if size and transposed else size
    with _renamed(source, name):
        samples = _read(source, label_column, stored)
    images = samples.images
    if transposed and isinstance(images, list):
        images = [np.ascontiguousarray(ink.T) for ink in images]
    elif transposed:
        images = np.ascontiguousarray(np.swapaxes(images, 1, 2))
    if labels is None and samples.labels is None:
        labels = _labels_beside(source)
    texts = samples.labels if labels is None else read_labels(Path(labels), len(samples))
    return replace(samples, images=images, labels=texts, name=name or samples.name)


def _read(source: Source, label_column: str | int | None, shape: Shape | None) -> Samples:
    # Each reader is imported when it is needed: OpenCV and Numba are slow to start.
    if isinstance(source, Samples):
        return source
    if isinstance(source, tuple) and len(source) == 2:
        return _from_arrays(source[0], source[1], shape, "data")
    if not isinstance(source, str | Path):
        raise InkdigitError(f"data: got {type(source).__name__}. Give a path or (images, labels).")
    path = Path(source)
    if not path.exists():
        raise InkdigitError(f"{path}: no such file or folder. Check the path.")
    if path.is_dir() or _is_zipped_folder(path):
        from inkdigit.data.folders import read_folder, read_zip

        return read_folder(path) if path.is_dir() else read_zip(path)
    if not path.is_file():
        raise InkdigitError(f"{path}: a pipe or device cannot be read twice. Save it as a file.")
    if is_idx(path):
        return _from_arrays(read_idx(path), None, shape, str(path), in_place=True)
    from inkdigit.data.csv_pixels import read_csv

    grid, labels = read_csv(path, label_column, shape)
    return Samples(as_ink(grid, in_place=True), labels, str(path))


def _is_zipped_folder(path: Path) -> bool:
    if not (path.is_file() and is_zip(path)):
        return False
    with open_zip(path) as (_, members):
        return len(members) != 1 or not holds_samples(*members)


def _from_arrays(
    images: Any, labels: Any, shape: Shape | None, name: str, in_place: bool = False
) -> Samples:
    texts = None if labels is None else label_array(labels, name)
    if isinstance(images, Sequence) and not _is_stack(images):
        from inkdigit.vision.ink import find_ink
        from inkdigit.vision.pictures import open_picture

        return Samples([find_ink(open_picture(image)) for image in images], texts, name)
    values = np.asarray(images)
    if values.ndim == 4 and 1 in values.shape[1::2]:  # one channel, first or last
        values = values[..., 0] if values.shape[3] == 1 else values[:, 0]
    if values.ndim == 2:
        height, width = shape or (round(values.shape[1] ** 0.5),) * 2
        if height * width == values.shape[1]:
            values = values.reshape(len(values), height, width)
    if values.ndim != 3 or not values.size or values.dtype.kind not in "biuf":
        raise InkdigitError(
            f"{name}: {values.dtype} values of shape {values.shape} are not grey pictures. Give "
            "numbers shaped (count, height, width), or flat ones with --shape HEIGHTxWIDTH."
        )
    return Samples(as_ink(as_bytes(values, name), in_place), texts, name)


def _is_stack(images: Sequence[Any]) -> bool:
    """Whether a list holds grey pixels of one size, rather than pictures, paths or mixed sizes."""
    if not all(isinstance(image, np.ndarray | list) for image in images):
        return False
    shapes = {np.shape(image) for image in images}
    return len(shapes) <= 1 and all(len(shape) <= 2 for shape in shapes)


def _labels_beside(source: Source) -> Path | None:
    """MNIST and its kin keep the labels of `x-images-idx3-ubyte` in `x-labels-idx1-ubyte`."""
    if not isinstance(source, str | Path):
        return None
    name, changes = re.subn(r"images([-.])idx3", r"labels\1idx1", Path(source).name)
    beside = Path(source).parent / name
    return beside if changes and beside.is_file() else None


def _parse_shape(shape: str | Shape | None) -> Shape | None:
    if shape is None:
        return None
    text = shape if isinstance(shape, str) else "x".join(map(str, shape))
    match = re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX,]\s*([1-9]\d{0,4})\s*", text)
    if not match:
        raise InkdigitError(f"--shape: {shape!r} is not a size. Give HEIGHTxWIDTH, such as 32x24.")
    return int(match[1]), int(match[2])


@contextmanager
def _renamed(source: Source, name: str | None) -> Iterator[None]:
    try:
        yield
    except InkdigitError as error:
        if name and isinstance(source, str | Path):
            raise InkdigitError(str(error).replace(str(Path(source)), name, 1)) from error
        raise
