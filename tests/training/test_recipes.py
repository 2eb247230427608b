import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit import InkdigitError, nn
from inkdigit.model import InputForm
from inkdigit.training import RECIPES, Recipe
from inkdigit.training.recipe import FOLDER

MINIMAL = 'layers = [{ kind = "dense", units = "classes" }]\n'


def units(recipe):
    layers = recipe.architecture(InputForm(), 10).layers
    return [layer.units for layer in layers if isinstance(layer, nn.Dense)]


@pytest.mark.parametrize("name", RECIPES)
def test_a_copy_saved_on_windows_is_the_same_recipe(name, tmp_path):
    copy = tmp_path / f"{name}.toml"
    copy.write_text((FOLDER / copy.name).read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Recipe.load(copy) == Recipe.load(name) == Recipe.from_dict(Recipe.load(name).to_dict())


@pytest.mark.parametrize(
    ("hidden", "sizes"),
    [
        (None, [19]),
        ("mean", [397]),
        ("half", [392]),
        ("log2", [9]),
        (30, [30]),
        ("64, 32", [64, 32]),
        ([7, "log2+10"], [7, 19]),
        ("none", []),
    ],
)
def test_hidden_sizes_and_rules(hidden, sizes):
    recipe = Recipe.load("classic").changed(hidden=hidden)
    assert units(recipe) == [*sizes, 10]
    assert [layer["kind"] for layer in recipe.layers] == ["dense", "sigmoid"] * (len(sizes) + 1)


def test_small_data_gets_more_epochs_unless_they_are_given():
    fast = Recipe.load("fast")
    assert (fast.epochs_for(60_000), fast.epochs_for(640)) == (1, 90)
    assert fast.changed(epochs=2).epochs_for(640) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + "epoch = 3", "no setting 'epoch' here. Use epochs"),
        (MINIMAL + "epochs = 2.5", "epochs must be a whole number"),
        (MINIMAL + "rate = 0", "rate must be a number"),
        (MINIMAL + "rate = nan", "rate must be a number"),
        (MINIMAL + "rate = 0,1", "not valid TOML.*line 2"),
        (MINIMAL + 'optimiser = "lion"', "one of adamw, sgd"),
        (MINIMAL + "[augment]\nrate = 1", "no setting 'rate' here"),
        ('layers = [{ kind = "dense", units = "many" }]', "'many' is not a size"),
        ("epochs = 3", "no layers"),
    ],
)
def test_a_bad_recipe_names_its_file_and_fault(text, message, tmp_path):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InkdigitError, match=f"mine.toml: .*{message}"):
        Recipe.load(path)


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.sampled_from(["sgd", "classes", "dense", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["kind", "units", "rotate"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(Recipe.load("best").to_dict())), VALUES)
def test_any_value_of_any_setting_works_or_is_refused(name, value):
    try:
        recipe = Recipe.from_dict(Recipe.load("mlp").to_dict() | {name: value})
        network = recipe.network(InputForm(4, 4), 3, seed=0)
    except InkdigitError as error:
        assert str(error).endswith(".")
    else:
        assert recipe.trainer(network, 1, 0).steps == 0
        assert recipe.epochs_for(100) >= recipe.epochs


def test_too_many_layers_are_refused_before_they_are_built():
    with pytest.raises(InkdigitError, match="1 to 200 layers"):
        Recipe.load("mlp").changed(hidden=["never looked at"] * 201)
    with pytest.raises(InkdigitError, match="1 to 200 layers"):
        Recipe([{"kind": "never looked at"}] * 201)
