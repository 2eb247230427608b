"""store-v1.zip was made by the first release. Never remake it: every release must open it."""

import zipfile
from pathlib import Path

import inkdigit
from inkdigit.server.launch import embedded_server
from tests.server.material import digits, drawing, encode, sketch


def test_a_version_1_store_opens_with_all_that_it_held(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("store-v1.zip")) as archive:
        archive.extractall(tmp_path)
    with embedded_server(tmp_path) as server, inkdigit.Client(*server, tmp_path / "c") as client:
        assert (client.status().promoted.name, client.status().previous) == ("tiny", "default")
        assert inkdigit.evaluate(client.model(), digits(100)).accuracy == 0.93
        assert client.read(drawing("7"), "default").text == "7"
        assert inkdigit.Model.from_bytes(client.download("default")).alphabet

        assert (client.job(1).model, client.evaluation(1).accuracy) == ("tiny", 0.65)
        assert len(client.mistakes(1)) == 7
        assert len(client.preview(client.job(1).request.dataset)) == 40

        (correction,) = client.corrections()
        assert (correction.id, correction.text, correction.writer) == ("seven", "7", "Ada")
        assert client.correction_picture("seven") == encode(sketch("7"))

        assert client.wait(2).model == "classic-2"  # it was still in the queue
