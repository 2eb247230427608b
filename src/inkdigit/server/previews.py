"""Samples as the little pictures that previews and lists of mistakes show."""

import io
from collections import Counter

import numpy as np
from PIL import Image

from inkdigit.data import Samples
from inkdigit.protocol import Dataset, Sample

_THUMBNAIL = (256, 96)
_PREVIEW_SAMPLES = 40
_COUNTED_LABELS = 64


def thumbnail(ink: np.ndarray) -> bytes:
    image = Image.fromarray(255 - ink)
    image.thumbnail(_THUMBNAIL)
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def summarise(id: str, samples: Samples) -> tuple[Dataset, list[Sample]]:
    """A data set's figures, and samples from each label in proportion."""
    labels = samples.labelled()
    counts = Counter(labels.tolist())
    commonest = dict(sorted(counts.most_common(_COUNTED_LABELS)))
    dataset = Dataset(
        id=id,
        name=samples.name,
        samples=len(samples),
        classes=len(counts),
        counts=commonest,
        shape=samples.images.shape[1:] if isinstance(samples.images, np.ndarray) else None,
    )
    by_label = np.argsort(labels, kind="stable")
    shown = by_label[np.unique(np.linspace(0, len(samples) - 1, _PREVIEW_SAMPLES).astype(int))]
    preview = [Sample(label=labels[i], picture=thumbnail(samples.images[i])) for i in shown]
    return dataset, preview
