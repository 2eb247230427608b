"""CTC prefix search: the likeliest strings of symbols, each summed over all its alignments."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

_BEAM = 10
_NEGLIGIBLE = 1e-3  # paths this much less likely than the best are not followed


def likeliest(frames: np.ndarray, alphabet: Sequence[str]) -> dict[str, float]:
    """Strings and their probabilities, from (frames, symbols) probabilities; symbol 0 is blank."""
    # For each prefix: the chance of having spelt it and ended on a blank, or on its last symbol.
    beam = {"": [1.0, 0.0]}
    for options in _options(frames, alphabet):
        grown: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        floor = _NEGLIGIBLE * max(map(sum, beam.values())) * options[0][1]
        for prefix, (closed, running) in beam.items():
            least = floor / (closed + running)
            for symbol, chance in options:
                if chance < least:
                    break
                if not symbol:
                    grown[prefix][0] += (closed + running) * chance
                elif prefix.endswith(symbol):  # a repeat needs a blank in between
                    if running:
                        grown[prefix][1] += running * chance
                    if closed:
                        grown[prefix + symbol][1] += closed * chance
                else:
                    grown[prefix + symbol][1] += (closed + running) * chance
        beam = grown
        if len(beam) > _BEAM:
            beam = dict(sorted(beam.items(), key=lambda item: -sum(item[1]))[:_BEAM])
    return {prefix: sum(ends) for prefix, ends in beam.items()}


def _options(frames: np.ndarray, alphabet: Sequence[str]) -> list[list[tuple[str, float]]]:
    """The symbols worth following in each frame, best first; sure blanks in a row count once."""
    likely = frames >= np.minimum(_NEGLIGIBLE, frames.max(1, keepdims=True))
    idle = ~likely[:, 1:].any(1)
    likely[1:][idle[1:] & idle[:-1]] = False
    rows, columns = likely.nonzero()
    options = defaultdict(list)
    for row, column, chance in zip(
        rows.tolist(), columns.tolist(), frames[likely].tolist(), strict=True
    ):
        options[row].append((alphabet[column], chance))
    return [sorted(each, key=lambda option: -option[1]) for each in options.values()]
