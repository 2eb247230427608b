"""Pictures in a folder or a zip, labelled by a labels.csv or by the subfolders they are in."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from inkdigit.data.labels import label_array
from inkdigit.data.listing import LISTING, is_picture, read_listing
from inkdigit.data.samples import Samples
from inkdigit.data.streams import check_limit, check_size, is_hidden, open_zip
from inkdigit.errors import InkdigitError
from inkdigit.executors import Threads
from inkdigit.vision.ink import find_ink, ink_box
from inkdigit.vision.pictures import load_picture

Reader = Callable[[str], bytes]  # from a file's path within the folder to its content

MAX_FILE_BYTES = 100 * 2**20
LONGEST_SIDE = 1024  # a photo is decoded at between one and two times this
LARGEST_INK = 256 * 256  # of a larger picture only the writing is kept, shrunk to about this
BATCH = 16  # pictures for each task


def read_folder(folder: Path) -> Samples:
    def read(name: str) -> bytes:
        path = folder / name
        check_limit(path, path.stat().st_size, MAX_FILE_BYTES, "bytes in a picture")
        return path.read_bytes()

    names = []
    for parent, subfolders, files in os.walk(folder, followlinks=True):
        subfolders[:] = [name for name in subfolders if not is_hidden(name)]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [prefix + name for name in files if not is_hidden(name)]
    return _read_pictures(folder, names, read)


def read_zip(path: Path) -> Samples:
    with open_zip(path) as (archive, members):
        opening = Lock()  # a ZipFile counts its open members without one

        def read(name: str) -> bytes:
            size = members[name].file_size
            check_limit(path / name, size, MAX_FILE_BYTES, "bytes in a picture")
            with opening, archive.open(members[name]) as file:
                return file.read(size)  # never more than it declared

        return _read_pictures(path, members, read)


def _read_pictures(root: Path, names: Iterable[str], read: Reader) -> Samples:
    names = sorted(names)
    pictures = [name for name in names if is_picture(name)]
    if not pictures:
        raise InkdigitError(
            f"{root}: it holds no pictures. Give a folder of pictures, or one CSV or IDX file."
        )
    check_size(root, len(pictures), 0)
    if listing := _find_listing(root, names):
        labels = read_listing(read(listing), root, listing, pictures)
    else:
        labels = _subfolder_labels(root, pictures)
    texts = label_array(list(labels.values()), root) if labels else None
    return Samples(_read_ink(root, list(labels) or pictures, read), texts, str(root))


def _find_listing(root: Path, names: list[str]) -> str | None:
    """The labels.csv at the top, or else the only one: in a zip it often lies a folder down."""
    found = [name for name in names if name.rpartition("/")[2].lower() == LISTING]
    found.sort(key=lambda name: name.count("/"))
    if len(found) > 1 and "/" in found[0]:
        raise InkdigitError(
            f"{root}: it holds both {found[0]} and {found[1]}. Give one of their folders."
        )
    return found[0] if found else None


def _subfolder_labels(root: Path, pictures: list[str]) -> dict[str, str]:
    """Each picture's label, or none if they lie loose. Folders that wrap them all do not count."""
    folders = {name: name.split("/")[:-1] for name in pictures}
    deepest = max(pictures, key=lambda name: len(folders[name]))
    if not folders[deepest]:
        return {}
    for name, parts in folders.items():
        if not parts or parts[:-1] != folders[deepest][:-1]:
            raise InkdigitError(
                f"{root}: {name} and {deepest} are not in neighbouring subfolders, so their labels "
                f"are unclear. Give a folder with one subfolder for each label, or add a {LISTING}."
            )
    return {name: parts[-1] for name, parts in folders.items()}


def _read_ink(root: Path, names: list[str], read: Reader) -> list[np.ndarray]:
    def ink_of(_: None, batch: list[str]) -> list[np.ndarray]:
        pictures = (load_picture(read(name), LONGEST_SIDE, str(root / name)) for name in batch)
        return [_compact(find_ink(picture.pixels)) for picture in pictures]

    images: list[np.ndarray] = []
    pixels = 0
    batches = (names[at : at + BATCH] for at in range(0, len(names), BATCH))
    for inks in Threads().map(ink_of, batches, None):
        images += inks
        pixels += sum(ink.size for ink in inks)
        check_size(root, len(images), pixels)
    return images


def _compact(ink: np.ndarray) -> np.ndarray:
    """Large ink cut down to its writing, so that thousands of photos fit in memory."""
    if ink.size <= LARGEST_INK:
        return ink
    x, y, width, height = ink_box(ink) or (0, 0, 1, 1)
    margin = max(1, height // 8)  # writing that touches the edge may be taken for a rule
    ink = np.pad(ink[y : y + height, x : x + width], margin)
    scale = (LARGEST_INK / ink.size) ** 0.5
    if scale >= 1:
        return ink
    size = max(1, round(ink.shape[1] * scale)), max(1, round(len(ink) * scale))
    small = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(small, alpha=255 / max(int(small.max()), 1))
