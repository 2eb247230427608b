import gzip
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit import InkdigitError
from inkdigit.data import holds_samples, load_samples
from tests.data.writing import as_idx, assert_same, digits

LABELS = as_idx(digits().labels.astype(np.uint8))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "content",
    [
        as_idx(digits().images),
        as_idx(digits().images.reshape(12, -1)),
        as_idx((digits().images / 255).astype(">f4"), 0x0D),
        as_idx(digits().images.astype(">i4"), 0x0C),
    ],
    ids=["bytes", "flat", "floats", "integers"],
)
def test_images_and_labels(tmp_path, pack, content):
    (tmp_path / "x").write_bytes(pack(content))
    (tmp_path / "y").write_bytes(pack(LABELS))
    assert_same(load_samples(tmp_path / "x", tmp_path / "y"), digits())


def test_labels_are_found_beside_the_images_and_pictures_can_be_transposed(tmp_path):
    images = tmp_path / "emnist-images-idx3-ubyte"
    images.write_bytes(as_idx(digits().images.swapaxes(1, 2)))
    assert load_samples(images).labels is None
    (tmp_path / "emnist-labels-idx1-ubyte").write_bytes(LABELS)
    assert_same(load_samples(images, transposed=True), digits())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_idx(digits().images)[:-1], "not as long as its header"),
        (as_idx(digits().images) + b"\0", "not as long as its header"),
        (as_idx(digits().images)[:9], "not as long as its header"),
        (as_idx(digits().images[:0]), "empty"),
        (LABELS, "not grey pictures"),
        (struct.pack(">4I", 0x803, 1000, 2**31, 2**31), "over the limit"),
    ],
    ids=["short", "long", "header", "empty", "labels", "huge"],
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "x").write_bytes(content)
    with pytest.raises(InkdigitError, match=message):
        load_samples(tmp_path / "x")


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from([8, 9, 11, 12, 13, 14]),
    st.lists(st.integers(0, 4), min_size=1, max_size=4),
    st.data(),
)
def test_any_content_gives_samples_or_a_message(tmp_path_factory, code, shape, data):
    size = int(np.prod(shape)) * {8: 1, 9: 1, 11: 2, 12: 4, 13: 4, 14: 8}[code]
    path = tmp_path_factory.getbasetemp() / "any.idx"
    body = data.draw(st.binary(min_size=size, max_size=size))
    path.write_bytes(struct.pack(f">2xBB{len(shape)}I", code, len(shape), *shape) + body)
    with suppress(InkdigitError):
        images = load_samples(path).images
        assert (images.ndim, images.size, images.dtype) == (3, np.prod(shape), np.uint8)


def test_names_that_hold_samples():
    assert all(
        map(holds_samples, ["a.CSV", "a.csv.gz", "t10k-images-idx3-ubyte", "a.idx3-ubyte.gz"])
    )
    assert not any(map(holds_samples, ["a.png", "csv", "a.csv.pdf", "-"]))
