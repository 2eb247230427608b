"""An evaluation as one web page that needs no other file."""

import base64
import io
from collections.abc import Iterator
from html import escape
from math import ceil
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from inkdigit.model import Model
from inkdigit.training.evaluation import Evaluation, Mistake

_MOST_MISTAKES, _MOST_CLASSES = 60, 40
_LEFT, _TOP, _WIDTH, _HEIGHT = 52, 10, 360, 170  # A chart's plotting area.

Curve = list[tuple[float, float]]


def html_report(name: str, model: Model, result: Evaluation) -> str:
    curve, history = model.metrics.get("curve"), model.metrics.get("history")
    charts = [
        _chart("Loss", "{:.3g}", training=_curve(curve, "loss")),
        _chart(
            "Accuracy",
            "{:.1%}",
            training=_curve(curve, "accuracy"),
            test=_curve(history, "test_accuracy"),
        ),
    ]
    wrong = len(result.mistakes)
    return Template(Path(__file__).with_suffix(".html").read_text("utf-8")).substitute(
        name=escape(name),
        summary=f"<b>{result.accuracy:.2%}</b> right: {wrong:,} wrong of {result.samples:,}.",
        curves="".join(charts) or "<p>This model's file holds no history of its training.</p>",
        classes="".join(_class_rows(result)),
        confusion="".join(_confusion_rows(result)),
        mistakes="".join(map(_figure, result.mistakes[:_MOST_MISTAKES])) or "<p>None.</p>",
    )


def _curve(entries: Any, name: str) -> Curve:
    """The entries that have this figure. A model's file may hold anything in their place."""
    entries = entries if isinstance(entries, list) else []
    points = ((each.get("epoch"), each.get(name)) for each in entries if isinstance(each, dict))
    return [(x, y) for x, y in points if isinstance(x, int | float) and isinstance(y, int | float)]


def _chart(title: str, style: str, **curves: Curve) -> str:
    curves = {name: curve for name, curve in curves.items() if curve}
    if not curves:
        return ""
    epochs, values = np.concatenate(list(curves.values())).T
    low, spread, last = values.min(), np.ptp(values) or 1.0, max(epochs.max(), 1)

    def place(epoch: float, value: float) -> tuple[float, float]:
        across, up = epoch / last, (value - low) / spread
        return round(_LEFT + _WIDTH * across, 1), round(_TOP + _HEIGHT * (1 - up), 1)

    parts = []
    for value in low + spread * np.linspace(0, 1, 5):
        x, y = place(0, value)
        parts.append(f'<line x1="{x}" x2="{x + _WIDTH}" y1="{y}" y2="{y}"/>')
        label = style.format(value)
        parts.append(f'<text x="{x - 6}" y="{y + 4}" text-anchor="end">{label}</text>')
    for epoch in range(0, int(last) + 1, ceil(last / 8)):
        x, y = place(epoch, low)
        parts.append(f'<text x="{x}" y="{y + 16}" text-anchor="middle">{epoch}</text>')
    for name, curve in curves.items():
        points = [place(*point) for point in curve]
        line = " ".join(f"{x},{y}" for x, y in points)
        end = '<circle cx="{}" cy="{}" r="3"/>'.format(*points[-1])
        parts.append(f'<g class="{name}"><polyline points="{line}"/>{end}</g>')
    legend = ", ".join(f'<b class="{name}">{name}</b>' for name in curves)
    return (
        f"<figure><figcaption>{title} by epoch: {legend}</figcaption>"
        f'<svg viewBox="0 0 430 205" role="img" aria-label="{title}">{"".join(parts)}</svg>'
        "</figure>"
    )


def _class_rows(result: Evaluation) -> Iterator[str]:
    yield "<tr><th>Class<th>Samples<th>Recall<th>Precision"
    commonest = sorted(result.per_class, key=lambda name: -result.per_class[name].samples)
    shown = set(commonest[:_MOST_CLASSES])
    for name, own in result.per_class.items():
        if name in shown:
            shares = (
                "-" if share is None else f"{share:.2%}" for share in (own.recall, own.precision)
            )
            yield f"<tr><th>{_label(name)}<td>{own.samples:,}<td>{'<td>'.join(shares)}"
    if hidden := len(commonest) - len(shown):
        yield f'<tr><td colspan="4">and {hidden:,} rarer classes'


def _confusion_rows(result: Evaluation) -> Iterator[str]:
    if len(result.classes) > _MOST_CLASSES:
        yield "<tr><td>Too many classes to show. <code>--json</code> gives the matrix."
        return
    worst = max((result.confusion - np.diag(result.confusion.diagonal())).max(), 1)
    yield "<tr><th>" + "".join(f"<th>{_label(name)}" for name in result.classes)
    for row, name in enumerate(result.classes):
        yield f"<tr><th>{_label(name)}"
        for column, count in enumerate(result.confusion[row]):
            shade = f'class="wrong" style="--share: {0.7 * count / worst:.2f}"'
            yield "<td {}>{}".format('class="right"' if row == column else shade, count or "")


def _figure(mistake: Mistake) -> str:
    png = io.BytesIO()
    Image.fromarray(255 - mistake.image).save(png, "PNG")
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return (
        f'<figure><img src="{source}" alt="Sample {mistake.index + 1}"><figcaption>'
        f"<b>{_label(mistake.truth)} → {_label(mistake.answer)}</b> {mistake.confidence:.0%}"
        f"<br>sample {mistake.index + 1}</figcaption></figure>"
    )


def _label(name: str) -> str:
    return escape(name) or "(none)"
