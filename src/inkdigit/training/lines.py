"""The samples of each epoch, for a line reader."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from inkdigit.data.synthesis.lines import Line
from inkdigit.training.loop import Block

_ROUND = 64  # batches are made this many at a time, enough to find lines of like width
_WIDTH_STEP = 16  # the engine plans its work once for each width


@dataclass(frozen=True)
class LineFeed:
    """Fresh lines in every epoch. The next ones are made while the trainer works on the last."""

    draw: Callable[[Random], Line]
    size: int
    alphabet: tuple[str, ...]
    batch: int
    seed: int

    def blocks(self, epoch: int) -> Iterator[Block]:
        ready: list[Block] = []
        with _opencv_alone(), ThreadPoolExecutor(1) as maker:
            for start in range(0, self.size, _ROUND * self.batch):
                coming = maker.submit(self._round, epoch, start)
                yield from ready
                ready = coming.result()
        yield from ready

    def _round(self, epoch: int, start: int) -> list[Block]:
        random = Random(f"{self.seed} {epoch} {start}")
        lines = [self.draw(random) for _ in range(min(_ROUND * self.batch, self.size - start))]
        lines.sort(key=lambda line: line[0].shape[1])
        groups = [lines[first : first + self.batch] for first in range(0, len(lines), self.batch)]
        random.shuffle(groups)
        return [self._block(group, random) for group in groups]

    def _block(self, lines: Sequence[Line], random: Random) -> Block:
        """Lines, the widest last, padded to one width."""
        height, widest = lines[-1][0].shape
        width = widest + -widest % _WIDTH_STEP
        images = np.zeros((len(lines), height, width, 1), np.uint8)
        targets = np.zeros((len(lines), max(len(label) for _, label in lines) + 1), np.int32)
        for row, (image, label) in enumerate(lines):
            left = random.randint(0, width - image.shape[1])
            images[row, :, left : left + image.shape[1], 0] = image
            targets[row, : len(label)] = [self.alphabet.index(symbol) for symbol in label]
        return Block(images, targets, np.arange(len(lines)))


@contextmanager
def _opencv_alone() -> Iterator[None]:
    """Between small pictures, OpenCV's helper threads would spin on the trainer's cores."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
