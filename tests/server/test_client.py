import signal

import pytest

from inkdigit import InkdigitError
from inkdigit.client import Client, Refused, Unreachable
from inkdigit.protocol import Correction
from inkdigit.server.launch import embedded_server
from tests.server.material import drawing, encode, sketch


def test_it_notices_a_newer_model(client, guest, digit_model):
    first = guest.model()
    assert guest.model() is first
    client.promote(client.push(digit_model, "newer").name)
    assert guest.model(refresh=False) is first
    assert guest.model().to_bytes() == digit_model.to_bytes()


def test_a_damaged_cache_is_fetched_again(server, client, digit_model, tmp_path):
    client.model(client.push(digit_model, "cached").name)
    (file,) = tmp_path.rglob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-4] + b"oops")
    assert server.client(tmp_path / "cache").model("cached").to_bytes() == digit_model.to_bytes()


def test_a_download_must_match_its_hash(client):
    with pytest.raises(InkdigitError, match="hash"):
        client.download(client.model_info("default").model_copy(update={"sha256": "0" * 64}))


def test_work_goes_on_while_the_server_is_down(own_server, digit_model, tmp_path):
    first = own_server.client(tmp_path / "cache")
    first.promote(first.push(digit_model, "mine").name)
    first.sync()

    own_server.process.send_signal(signal.SIGSTOP)  # silent, as over a broken network
    try:
        assert first.read(drawing("4")).text == "4"
    finally:
        own_server.kill()

    later = own_server.client(tmp_path / "cache")
    assert later.model().to_bytes() == digit_model.to_bytes()
    assert later.read(drawing("7")).text == "7"
    with pytest.raises(Unreachable, match="inkdigit serve"):
        later.model("never-fetched")
    later.correct(drawing("7"), "1")
    later.correct(drawing("4"), "4")
    later.correct(drawing("7"), "7")
    assert later.waiting == 3
    unsent = {file: file.read_bytes() for file in tmp_path.rglob("outbox/*.json")}

    own_server.start()
    later.read(drawing("7"))
    assert later.waiting == 0
    for file, content in unsent.items():  # as if it had crashed before hearing the answers
        file.write_bytes(content)
    assert later.sync().corrections == 2
    assert [correction.text for correction in later.corrections()] == ["7", "4"]


def test_corrections_wait_through_a_wrong_token(server, client, tmp_path):
    id = server.client(tmp_path / "cache", "wrong").correct(drawing(shift=1), "7", writer="Ada")
    assert client.waiting == 1
    client.sync()
    assert (client.corrections()[0].id, client.corrections()[0].writer) == (id, "Ada")
    assert client.correction_picture(id) == encode(sketch(shift=1))
    client.delete_correction(id)
    assert id not in [correction.id for correction in client.corrections()]


def test_a_hopeless_correction_holds_up_no_other(client, tmp_path):
    client.correct(drawing(shift=2), "7")
    (tmp_path / "cache/outbox/0-damaged.json").write_text("{")
    id = client.correct(sketch().resize((3000, 2000)), "7")
    assert (client.waiting, client.corrections()[0].id) == (0, id)
    assert (tmp_path / "cache/outbox/0-damaged.refused").exists()


def test_a_correction_must_be_a_picture(client):
    with pytest.raises(InkdigitError, match="not a picture"):
        client.correct(b"words", "7")
    for picture in (b"words", drawing()[:300]):
        with pytest.raises(Refused, match="picture"):
            client.send_correction(Correction(picture=picture, text="7"))


def test_local_clients_find_the_server_and_its_token(tmp_path, monkeypatch):
    monkeypatch.setenv("INKDIGIT_HOME", str(tmp_path))
    monkeypatch.delenv("INKDIGIT_TOKEN", raising=False)
    monkeypatch.delenv("INKDIGIT_SERVER", raising=False)
    with embedded_server() as server, Client() as client:
        assert (client.url, client.status().role) == (server.url, "owner")
        assert Client("http://elsewhere.invalid").token == ""
    with pytest.raises(Unreachable, match="No server is running"):
        Client()


@pytest.mark.parametrize("url", ["ftp://host", "http://", "http://host:port", "host:99999"])
def test_a_bad_address(url):
    with pytest.raises(InkdigitError, match="not a server's address"):
        Client(url)
