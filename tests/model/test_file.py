import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import inkdigit
from inkdigit import InkdigitError, Model, nn
from inkdigit.model import InputForm, file

VERSION_1 = Path(__file__).with_name("version-1.safetensors")
IMAGES = np.random.default_rng(0).integers(256, size=(3, 8, 8), dtype=np.uint8)
QUICK = settings(max_examples=300, derandomize=True, deadline=None)


def small_model():
    layers = [nn.Conv(3, (3, 2), 1, 1), nn.MaxPool(), nn.BatchNorm(), nn.ReLU(), nn.Dropout(0.1)]
    network = nn.Network([*layers, nn.Dense(5), nn.Tanh(), nn.Dense(3), nn.Sigmoid()], (8, 8, 1))
    return Model(network, ("cat", "七", "7"), InputForm(8, 8, 127), metrics={"a": 1}, logits=False)


def edited(change):
    description, arrays = file.notes_and_arrays(small_model().to_bytes())
    change(description, arrays)
    return safetensors.numpy.save(arrays, {"inkdigit": json.dumps(description)})


def test_a_saved_model_comes_back_the_same(tmp_path):
    model = small_model()
    model.save(tmp_path / "model")
    for again in inkdigit.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert again.to_bytes() == model.to_bytes()
        assert again.read(IMAGES) == model.read(IMAGES)


def test_a_version_1_file_still_opens_and_gives_the_same_scores():
    model = inkdigit.load(VERSION_1)
    assert model.alphabet == ("cat", "七", "7")
    np.testing.assert_allclose(model.scores(IMAGES), model.metrics["scores"], atol=1e-5)


def test_half_precision_stays_close():
    model = small_model()
    halved = Model.from_bytes(model.to_bytes(half=True))
    assert not np.array_equal(halved.network.parameters, model.network.parameters)
    np.testing.assert_allclose(halved.scores(IMAGES), model.scores(IMAGES), atol=2e-3)


def test_saving_never_overwrites_unasked(tmp_path):
    (path := tmp_path / "model").write_text("precious")
    with pytest.raises(InkdigitError, match="exists already"):
        small_model().save(path)
    assert path.read_text() == "precious"
    small_model().save(path, overwrite=True)
    assert [each.name for each in tmp_path.iterdir()] == ["model"]


def test_default_is_the_bundled_model_even_beside_a_file_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_model().save("default")
    assert "0" in inkdigit.load("default").alphabet
    assert inkdigit.load("./default").alphabet[0] == "cat"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, a: d.update(format_version=2), "version 2, is newer.*Upgrade"),
        (lambda d, a: d.pop("layers"), "layers is missing"),
        (lambda d, a: d["layers"][0].update(channels=4), "should be floats of shape"),
        (lambda d, a: d["layers"][0].update(stride=0), "stride must be"),
        (lambda d, a: d["layers"][5].update(units=10**9), "limit"),
        (lambda d, a: d["form"].update(height=12), "should be floats of shape"),
        (lambda d, a: d["form"].update(width=None), "dense layer needs inputs of one size"),
        (lambda d, a: d.update(alphabet=["a", "b"]), "for 2 symbols"),
        (lambda d, a: d.update(alphabet=["a", "b", "b"]), "different texts"),
        (lambda d, a: d["metrics"].update(a=float("nan")), "damaged"),
        (lambda d, a: a.pop("0.bias"), "disagree about '0.bias'"),
        (lambda d, a: a["0.bias"].fill(np.nan), "impossible"),
        (lambda d, a: a["2.variance"].fill(-1), "impossible"),
        (lambda d, a: a.update({"0.bias": np.zeros(3, np.int64)}), "should be floats"),
    ],
)
def test_an_inconsistent_file_is_explained(change, message):
    with pytest.raises(InkdigitError, match=f"^m.safetensors: .*{message}"):
        Model.from_bytes(edited(change), "m.safetensors")


def test_a_file_cut_anywhere_or_of_another_kind_is_refused():
    data = small_model().to_bytes()
    foreign = safetensors.numpy.save({"w": np.zeros(2)})
    for bad in [*(data[:end] for end in range(0, len(data), 37)), foreign, pickle.dumps([1])]:
        with pytest.raises(InkdigitError, match="not a usable model"):
            Model.from_bytes(bad)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


PLACES = list(places(file.notes_and_arrays(small_model().to_bytes())[0]))[1:]
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 9)
    | st.integers()
    | st.floats()
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@QUICK
@given(st.sampled_from(PLACES), JSON)
def test_any_value_anywhere_in_the_description_works_or_is_refused(place, value):
    def change(description, _):
        for key in place[:-1]:
            description = description[key]
        description[place[-1]] = value

    try:
        model = Model.from_bytes(edited(change))
    except InkdigitError as error:
        assert str(error).startswith("model: ")
    else:
        (reading,) = model.read([np.zeros((model.form.height, model.form.width), np.uint8)])
        assert reading.text in model.alphabet
