import numpy as np
import pytest
from PIL import Image

from inkdigit import InkdigitError
from inkdigit.data import load_samples
from tests.data.writing import assert_same, digits

IMAGES, LABELS = digits().images, digits().labels


@pytest.mark.parametrize(
    "images",
    [
        IMAGES,
        IMAGES / 255,
        IMAGES.reshape(12, -1),
        IMAGES[..., None],
        IMAGES[:, None],
        list(IMAGES),
        IMAGES.tolist(),
        255 - IMAGES,
    ],
)
@pytest.mark.parametrize(
    "labels", [LABELS, LABELS.astype(int).tolist(), LABELS.astype(float)[:, None]]
)
def test_arrays_as_libraries_hold_them(images, labels):
    assert_same(load_samples((images, labels)), digits())


@pytest.mark.parametrize("images", [255 - IMAGES, IMAGES // 16])
def test_the_callers_array_is_left_as_it_is(images):
    load_samples((given := images.copy(), LABELS))
    assert np.array_equal(given, images)


def test_sixteen_levels_are_stretched():
    images = load_samples((np.rint(IMAGES / 255 * 16), LABELS)).images
    assert np.abs(images.astype(int) - IMAGES).max() <= 8


def test_pictures_of_any_size_have_their_ink_found():
    pictures = [
        Image.fromarray(255 - image).resize((40 + at, 50)) for at, image in enumerate(IMAGES)
    ]
    samples = load_samples((pictures, LABELS))
    assert [ink.shape for ink in samples.images] == [(50, 40 + at) for at in range(12)]
    assert all(ink[0, 0] == 0 and ink.max() == 255 for ink in samples.images)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((IMAGES - 1.0, LABELS), "from -1 to 254"),
        ((IMAGES * np.nan, LABELS), "nan"),
        ((IMAGES, np.eye(12)), "one label for each"),
        ((IMAGES, np.full(12, np.nan)), "NaN"),
        ((IMAGES, LABELS[:5]), "12 pictures have 5 labels"),
        (([], []), "not grey pictures"),
        (IMAGES, r"\(images, labels\)"),
        ("nowhere.csv", "no such file"),
    ],
)
def test_bad_arrays(source, message):
    with pytest.raises(InkdigitError, match=message):
        load_samples(source)
