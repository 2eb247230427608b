"""Running a finished network, on one sample or many, from any number of threads."""

from functools import partial
from math import prod

import numpy as np

from inkdigit.jit import compiled, cores, in_parallel
from inkdigit.nn.architecture import Architecture
from inkdigit.nn.passes import Passes, are_sparse, as_inputs, unit_of
from inkdigit.nn.runtime.memory import Scratch, Shape, aligned_copy
from inkdigit.nn.runtime.program import replay
from inkdigit.nn.runtime.tape import Tape
from inkdigit.nn.runtime.team import fetch_and_add

_CACHE_FLOATS = 200_000  # A chunk's values in all layers, which should stay in the second cache.
_LARGEST_CHUNK = 24  # Enough to use each weight well, and a multiple of the tiles' heights.
_WORK_FOR_A_THREAD = 50_000_000  # Multiplications that repay starting one.
_MOST_SHAPES = 128  # Recordings kept, for networks of free width.


class Predictor:
    """A network's arithmetic with a fixed copy of its weights. Get one from `Network.frozen`."""

    def __init__(self, network: Architecture, parameters: np.ndarray) -> None:
        self._network, self._parameters = network, aligned_copy(parameters)
        self._idle: list[_Bench] = []  # Taken and returned by `pop` and `append`, which are atomic.

    def predict(self, inputs: np.ndarray, threads: int | None = None) -> np.ndarray:
        """The last layer's values for inputs (samples, *input_shape). Bytes stand for 0 to 1."""
        inputs = as_inputs(inputs)
        count, shape, sparse = len(inputs), inputs.shape[1:], are_sparse(self._network, inputs)
        if count == 1:
            return self._run(inputs, None, 1, sparse, np.zeros(1, np.int64))
        shapes = self._network.shapes(shape)
        outputs = np.empty((count, *shapes[-1]), np.float32)
        chunk = min(max(_CACHE_FLOATS // sum(map(prod, shapes)), 1), _LARGEST_CHUNK)
        worthwhile = count * self._network.multiplications(shape) // _WORK_FOR_A_THREAD
        whole = count - count % chunk
        for part, size in (slice(whole), chunk), (slice(whole, count), count - whole):
            if chunks := len(inputs[part]) and len(inputs[part]) // size:
                claimed = np.zeros(1, np.int64)
                task = partial(self._run, inputs[part], outputs[part], size, sparse, claimed)
                in_parallel([task] * max(min(threads or cores(), chunks, worthwhile), 1))
        return outputs

    def activations(self, sample: np.ndarray) -> list[np.ndarray]:
        """Every layer's values for one sample."""
        inputs, tape = as_inputs(sample[None]), Tape(Scratch())
        passes = Passes(self._network, tape, inputs.shape, self._parameters, plain=True)
        passes.signals[0].values[...] = inputs / unit_of(inputs)
        tape.preparation.run()
        passes.forward.run()
        return [signal.values[0] for signal in passes.signals[1:]]

    def _run(
        self,
        inputs: np.ndarray,
        outputs: np.ndarray | None,
        chunk: int,
        sparse: bool,
        claimed: np.ndarray,
    ) -> np.ndarray:
        try:
            bench = self._idle.pop()
        except IndexError:
            bench = _Bench(self._network, self._parameters)
        passes = bench.passes((chunk, *inputs.shape[1:]), sparse)
        first, last = passes.signals[0].values, passes.signals[-1].values
        outputs = np.empty_like(last) if outputs is None else outputs
        arrays = inputs.ravel(), first.ravel(), last.ravel(), outputs.ravel()
        _run_chunks(passes.forward.calls, *arrays, unit_of(inputs), claimed)
        self._idle.append(bench)
        return outputs


class _Bench:
    """The memory and the recordings that one thread at a time predicts with."""

    def __init__(self, network: Architecture, parameters: np.ndarray) -> None:
        self._network, self._parameters = network, parameters
        self._scratch = Scratch()
        self._recorded: dict[tuple[Shape, bool], Passes] = {}

    def passes(self, shape: Shape, sparse: bool) -> Passes:
        if (shape, sparse) not in self._recorded:
            if len(self._recorded) == _MOST_SHAPES:
                self._recorded.clear()
            tape = Tape(self._scratch)
            passes = Passes(self._network, tape, shape, self._parameters, sparse=sparse)
            tape.preparation.run()
            self._recorded[shape, sparse] = passes
        return self._recorded[shape, sparse]


@compiled
def _run_chunks(
    calls: np.ndarray,
    inputs: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    outputs: np.ndarray,
    unit: int,
    claimed: np.ndarray,
) -> None:
    """Claim chunks until none is left, so that a thread which is held up simply does fewer."""
    scale = np.float32(1 / unit)
    chunk = fetch_and_add(claimed, 1)
    while chunk * first.size < inputs.size:
        source, target = inputs[chunk * first.size :], outputs[chunk * last.size :]
        for i in range(first.size):
            first[i] = source[i] * scale
        replay(calls, 1)
        for i in range(last.size):
            target[i] = last[i]
        chunk = fetch_and_add(claimed, 1)
