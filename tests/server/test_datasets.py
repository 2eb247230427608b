import gzip
import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from inkdigit import InkdigitError, Samples
from inkdigit.client import Refused
from inkdigit.data import packed
from tests.server.material import as_csv, as_zip, digits


def test_csv_and_samples_become_the_same_data_set(client, guest):
    samples = digits(60)
    uploaded = guest.upload_dataset(gzip.compress(as_csv(samples)), "mine.csv.gz")
    assert (uploaded.name, uploaded.samples) == ("mine.csv.gz", 60)
    assert uploaded.counts == Counter(samples.labels)
    assert client.upload_dataset(samples).id == uploaded.id
    truths = dict(zip((ink.tobytes() for ink in samples.images), samples.labels, strict=True))
    preview = guest.preview(uploaded.id)
    assert {sample.label for sample in preview} == set("0123456789")
    for sample in preview:
        ink = 255 - np.asarray(Image.open(io.BytesIO(sample.picture)))
        assert truths[ink.tobytes()] == sample.label


def test_a_zip_is_listed_until_it_is_deleted(client, server):
    uploaded = client.upload_dataset(as_zip(digits(30)), "pictures.zip")
    assert client.datasets()[1] == uploaded
    client.delete_dataset(uploaded.id)
    assert uploaded not in client.datasets()
    assert not (server.home / "datasets" / uploaded.id).exists()


def test_mnist_is_always_there(client):
    assert (client.datasets()[0].id, client.datasets()[0].samples) == ("mnist", 60_000)
    assert len(client.preview("mnist")) == 40


def test_a_bad_cell_is_named_without_the_servers_paths(client, server):
    content = as_csv(digits(20)) + as_csv(digits(1)).replace(b",0,", b",oops,", 1)
    with pytest.raises(Refused, match=r"marks\.csv.*21.*oops") as refusal:
        client.upload_dataset(content, "marks.csv")
    assert str(server.home) not in str(refusal.value)
    assert not list((server.home / "incoming").iterdir())


@pytest.mark.parametrize(
    ("count", "label", "limit"), [(2_000_001, "1", "2,000,000 samples"), (1, "1" * 65, "64 char")]
)
def test_packed_samples_have_the_limits_of_any_others(client, count, label, limit):
    with pytest.raises(Refused, match=f"limit of {limit}"):
        client.upload_dataset(Samples(np.zeros((count, 1, 1), np.uint8), np.full(count, label)))


pictures = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2))
labels = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=4)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(pictures, labels), min_size=1, max_size=5))
def test_packing_loses_nothing(tmp_path_factory, pairs):
    images, texts = map(list, zip(*pairs, strict=True))
    file = tmp_path_factory.mktemp("packed") / "samples"
    file.write_bytes(packed.pack(Samples(images, np.array(texts))))
    samples = packed.unpack(file, "samples")
    assert samples.labels.tolist() == texts
    assert all(map(np.array_equal, samples.images, images, strict=True))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(0, 10**4), st.integers(1, 255))
def test_a_damaged_pack_is_refused_or_unchanged(tmp_path_factory, place, change):
    original = Samples([np.eye(3, dtype=np.uint8)], np.array(["1"]))
    content = bytearray(packed.pack(original))
    content[place % len(content)] ^= change
    file = tmp_path_factory.getbasetemp() / "damaged"
    file.write_bytes(content)
    try:
        samples = packed.unpack(file, "samples")
    except InkdigitError as error:
        assert str(error).startswith("samples: ")
    else:
        assert np.array_equal(samples.images, original.images)
