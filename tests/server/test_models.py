import pytest

from inkdigit import InkdigitError
from inkdigit.client import Refused


@pytest.mark.parametrize("name", ["plain", "张老师 2.0+"])
def test_a_model_comes_back_as_it_went(client, guest, digit_model_file, name):
    info = client.push(digit_model_file, name)
    assert guest.download(name) == digit_model_file.read_bytes()
    assert guest.models()[0] == info
    assert (info.alphabet, info.is_line, info.promoted) == (list("0123456789"), False, False)


def test_promotions_roll_back_in_order_past_deleted_models(client, digit_model):
    assert client.status().promoted.name == "default"
    for name in ("first", "second", "third"):
        client.promote(client.push(digit_model, name).name)
    client.promote("third")
    assert [model.name for model in client.models() if model.promoted] == ["third"]
    client.delete_model("second")
    assert [client.roll_back().name for _ in range(2)] == ["first", "default"]
    with pytest.raises(Refused, match="No other model"):
        client.roll_back()
    assert client.download("third") == digit_model.to_bytes()  # it shared the deleted one's file


def test_nothing_in_use_is_replaced_or_deleted(client, digit_model):
    client.promote(client.push(digit_model, "in use").name)
    for name in ("in use", "default"):
        with pytest.raises(Refused, match="already"):
            client.push(digit_model, name)
        with pytest.raises(Refused) as refusal:
            client.delete_model(name)
        assert refusal.value.status == 409


@pytest.mark.parametrize("name", ["../up", "a/b", "..", "", "a\nb", "x" * 65])
def test_a_name_is_never_a_path(client, digit_model, name):
    with pytest.raises(Refused, match="name"):
        client.push(digit_model, name)
    with pytest.raises(InkdigitError):
        client.download(name)


def test_half_a_model_is_refused(client, digit_model):
    with pytest.raises(Refused, match="half"):
        client.push(digit_model.to_bytes()[:-100], "half")
    assert "half" not in [model.name for model in client.models()]
