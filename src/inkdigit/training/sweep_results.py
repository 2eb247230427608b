"""What a sweep found, as figures and as a plot."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

ROW, MARGIN, AXIS_WIDTH, LETTER_WIDTH = 28, 24, 460, 7.5  # of the plot, in pixels
MOST_TICKS = 7
TITLE = "Validation accuracy: each seed, and their mean"


@dataclass(frozen=True)
class Run:
    """One seed's training. If it has an `error`, it has no file or figures."""

    file: Path
    accuracy: float = 0.0  # on the validation samples
    seconds: float = 0.0
    weights: int = 0
    error: str | None = None


@dataclass(frozen=True)
class Candidate:
    """One combination of settings, with a run for each seed."""

    settings: dict[str, Any]
    runs: list[Run]

    @property
    def name(self) -> str:
        """Such as `recipe mlp, rate 0.01`."""
        shown = {key: getattr(value, "name", value) for key, value in self.settings.items()}
        return ", ".join(f"{key} {value}" for key, value in shown.items()) or "recipe fast"

    @property
    def error(self) -> str | None:
        """Why a seed failed, if any did. Such settings cannot win."""
        return next((run.error for run in self.runs if run.error), None)

    @property
    def accuracies(self) -> list[float]:
        return [run.accuracy for run in self.runs if not run.error]

    @property
    def mean(self) -> float | None:
        return None if self.error else fmean(self.accuracies)

    @property
    def spread(self) -> float | None:
        """The standard deviation between seeds."""
        return None if self.error or len(self.runs) < 2 else stdev(self.accuracies)

    @property
    def seconds(self) -> float:
        return fmean(run.seconds for run in self.runs)

    @property
    def best_run(self) -> Run:
        return max(self.runs, key=lambda run: run.accuracy)

    def to_dict(self) -> dict[str, Any]:
        figures = "settings", "mean", "spread", "accuracies", "seconds", "error"
        return {name: getattr(self, name) for name in figures}


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The most accurate first and, of equals, the smallest."""
    return sorted(candidates, key=lambda c: (c.mean is None, -(c.mean or 0), c.best_run.weights))


def plot(candidates: list[Candidate]) -> str:
    """SVG with a row for each candidate: a dot for each seed, and a bar at their mean."""
    percents = [100 * accuracy for each in candidates for accuracy in each.accuracies]
    ticks = _ticks(min(percents), max(percents))
    left = 2 * MARGIN + LETTER_WIDTH * max(len(each.name) for each in candidates)
    bottom = MARGIN + ROW * (len(candidates) + 1)

    def x(percent: float) -> float:
        return round(left + AXIS_WIDTH * (percent - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def marks() -> Iterator[str]:
        yield f'<text x="{left}" y="{MARGIN + 6}">{TITLE}</text>'
        for tick in ticks:
            yield f'<path d="M{x(tick)} {MARGIN + ROW}V{bottom}" stroke="#e3e5e8"/>'
            yield f'<text x="{x(tick)}" y="{bottom + 18}" text-anchor="middle">{tick:g}%</text>'
        for rank, each in enumerate(candidates):
            y, colour = MARGIN + ROW * (rank + 1.5), "#2563eb" if rank else "#d97706"
            yield f'<text x="{MARGIN}" y="{y + 4}">{escape(each.name)}</text>'
            if each.mean is None:
                yield f'<text x="{left + 8}" y="{y + 4}" fill="#b91c1c">failed</text>'
                continue
            for seed_x in (x(100 * accuracy) for accuracy in each.accuracies):
                yield f'<circle cx="{seed_x}" cy="{y}" r="4" fill="{colour}" opacity=".5"/>'
            mean_x = x(100 * each.mean)
            yield f'<path d="M{mean_x} {y - 9}v18" stroke="{colour}" stroke-width="2"/>'

    size = f'width="{left + AXIS_WIDTH + 2 * MARGIN:.0f}" height="{bottom + ROW + MARGIN // 2}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="font: 13px sans-serif">',
            '<rect width="100%" height="100%" fill="white"/>',
            *marks(),
            "</svg>\n",
        ]
    )


def _ticks(low: float, high: float) -> list[float]:
    """Round percentages that enclose `low` and `high`: at least two."""
    steps = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20)
    step = next(step for step in steps if (high - low) / step < MOST_TICKS - 1)
    last = math.ceil(high / step)
    first = min(math.floor(low / step), last - 1)
    return [round(index * step, 2) for index in range(first, last + 1)]
