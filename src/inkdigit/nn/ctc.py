"""Connectionist temporal classification: the loss for a line that is never cut into symbols.

Each frame of the output guesses a symbol or the blank, class 0. Merging repeats and dropping blanks
turns a path of guesses into a text. The loss is minus the logarithm of the summed chance of all the
paths that give the target. A path's *state* s is blank when even, and else symbol s // 2.
"""

from dataclasses import dataclass

import numpy as np

from inkdigit.nn.layers.base import Signal
from inkdigit.nn.losses import LOSS, RIGHT, Answers, Loss, class_numbers, largest, softmax
from inkdigit.nn.runtime.functions import helper
from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.program import kernel
from inkdigit.nn.runtime.tape import POSITION, Tape


@dataclass(frozen=True)
class CTC(Loss):
    """For outputs (samples, 1, frames, classes) and targets (samples, longest), padded with 0.

    A target too long for its frames teaches nothing and adds no loss.
    """

    def encode(self, targets: np.ndarray, output_shape: Shape) -> np.ndarray:
        return class_numbers(targets, 2, output_shape[-1])

    def record(self, tape: Tape, outputs: Signal, answers: Answers) -> None:
        y = outputs.reshape(len(outputs.values), -1, outputs.values.shape[-1])
        paths = np.empty((2, y.values.shape[1], 2 * answers.targets.shape[1] + 1))
        tape.call(_ctc, y.values, y.errors, *answers, paths)


@helper
def _symbol(text: np.ndarray, state: int) -> int:
    return text[state // 2] if state % 2 else 0


@helper
def _walk(chances: np.ndarray, text: np.ndarray, paths: np.ndarray, way: int) -> float:
    """Sum the paths from the start (`way` 1) or the end (-1), and return log P(text).

    paths[t, s] becomes the chance of arriving in state s at frame t, before that frame's own
    guess. Each frame is rescaled, since the true figures would underflow.
    """
    frames, states = len(chances), 2 * len(text) + 1
    frame, edge = (0, 0) if way > 0 else (frames - 1, states - 1)
    for s in range(states):
        paths[frame, s] = abs(s - edge) < 2
    log_scale = 0.0
    for _ in range(frames - 1):
        total = 0.0
        for s in range(states):
            paths[frame + way, s] = 0
        for s in range(states):
            chance = paths[frame, s] * chances[frame, _symbol(text, s)]
            total += chance
            # A path may stay, move on, or skip the blank between two different symbols.
            for hop in range(3):
                to = s + way * hop
                if 0 <= to < states and (hop < 2 or _symbol(text, to) != _symbol(text, s)):
                    paths[frame + way, to] += chance
        frame += way
        for s in range(states):
            paths[frame, s] /= total
        log_scale += np.log(total)
    arrived = 0.0
    for s in range(states):
        if abs(s - (states - 1 - edge)) < 2:
            arrived += paths[frame, s] * chances[frame, _symbol(text, s)]
    return log_scale + np.log(arrived)


@helper
def _best_path_gives(scores: np.ndarray, text: np.ndarray) -> bool:
    found = previous = 0
    for frame in range(len(scores)):
        guess = largest(scores[frame])
        if guess != 0 and guess != previous:
            if found == len(text) or text[found] != guess:
                return False
            found += 1
        previous = guess
    return found == len(text)


@helper
def _frame_errors(
    chances: np.ndarray, text: np.ndarray, before: np.ndarray, after: np.ndarray, share: float
) -> None:
    """Turn a frame's chances into errors: a symbol's share of the right paths less its chance."""
    states, total = 2 * len(text) + 1, 0.0
    for s in range(states):
        before[s] *= after[s] * chances[_symbol(text, s)]
        total += before[s]
    for symbol in range(len(chances)):
        chances[symbol] *= -share if total > 0 else 0.0
    for s in range(states if total > 0 else 0):
        chances[_symbol(text, s)] += share * (before[s] / total)


@kernel
def _ctc(
    outputs: np.ndarray,
    errors: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    clock: np.ndarray,
    first: int,
    tally: np.ndarray,
    paths: np.ndarray,
) -> None:
    count, frames, _ = outputs.shape
    for i in range(count):
        at, length = clock[POSITION] + first + i, 0
        while length < targets.shape[1] and targets[at, length]:
            length += 1
        text, chances = targets[at, :length], errors[i]
        for frame in range(frames):
            softmax(outputs[i, frame], chances[frame])
        log_chance = _walk(chances, text, paths[0], 1)
        _walk(chances, text, paths[1], -1)
        for frame in range(frames):
            _frame_errors(chances[frame], text, paths[0, frame], paths[1, frame], shares[at])
        if log_chance != -np.inf:
            tally[LOSS] -= shares[at] * log_chance
        tally[RIGHT] += _best_path_gives(outputs[i], text)
