"""IDX, the format of MNIST: two zero bytes, a type, the count of sizes, the sizes, the values."""

import math
from pathlib import Path

import numpy as np

from inkdigit.data.streams import check_size, open_stream
from inkdigit.errors import InkdigitError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
BLOCK_BYTES = 1 << 18  # unpacked at a time, so that it stays in cache


def is_idx(path: Path) -> bool:
    with open_stream(path) as stream:
        return _is_magic(stream.read(4))


def _is_magic(start: bytes) -> bool:
    return len(start) >= 4 and start[:2] == b"\0\0" and start[2] in TYPES and 1 <= start[3] <= 4


def read_idx(path: Path) -> np.ndarray:
    """The array in an IDX file, plain or gzip."""
    damaged = InkdigitError(
        f"{path}: the IDX file is not as long as its header says. Copy or download it again."
    )
    with open_stream(path) as stream:
        start = stream.read(4)
        if not _is_magic(start):
            raise InkdigitError(f"{path}: this is not an IDX file. Check its name.")
        sizes = stream.read(4 * start[3])
        if len(sizes) != 4 * start[3]:
            raise damaged
        shape, kind = np.frombuffer(sizes, ">u4").tolist(), np.dtype(TYPES[start[2]])
        if 0 in shape:
            raise InkdigitError(f"{path}: the IDX file is empty. Give one with samples in it.")
        check_size(path, shape[0], math.prod(shape) * kind.itemsize)
        content = np.empty(math.prod(shape) * kind.itemsize, np.uint8)
        for at in range(0, len(content), BLOCK_BYTES):
            block = content[at : at + BLOCK_BYTES]
            if stream.readinto(block.data) != len(block):
                raise damaged
        if stream.read(1):
            raise damaged
    return content.view(kind).reshape(shape)
