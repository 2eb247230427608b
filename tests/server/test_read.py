import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

import inkdigit
from tests.server.material import drawing, encode, sketch


def test_it_answers_as_read_does(http):
    answer = http.post("/v1/read", content=drawing("7"))
    assert answer.headers["content-type"] == "application/json"
    assert answer.json() == inkdigit.read(drawing("7")).to_dict()
    assert answer.json()["text"] == "7"


def test_options(http, client, digit_model):
    client.push(digit_model, "options")
    query = {"model": "options", "as": "digit", "pattern": "0..5", "name": "a.png"}
    page = http.post("/v1/read", params=query, content=drawing("7")).json()
    local = inkdigit.read(drawing("7"), digit_model, "digit", pattern="0..5", name="a.png")
    assert page == local.to_dict()
    assert page["numbers"][0]["review"]


def test_it_reads_with_whichever_model_is_promoted(http, client, digit_model):
    before = http.post("/v1/read", content=drawing("4")).json()
    client.promote(client.push(digit_model, "reader").name)
    after = http.post("/v1/read", content=drawing("4")).json()
    assert before != after == inkdigit.read(drawing("4"), digit_model).to_dict()


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_a_line_for_each_page(http, server, format):
    pages = [sketch(digit) for digit in "747"]
    content = encode(pages[0], format, save_all=True, append_images=pages[1:])
    answer = http.post("/v1/read", content=iter([content]))
    lines = [json.loads(line) for line in answer.text.splitlines()]
    assert [(line["page"], line["text"]) for line in lines] == [(1, "7"), (2, "4"), (3, "7")]
    assert answer.headers["content-type"] == "application/x-ndjson"


def test_a_large_picture(http):
    content = encode(sketch("4").resize((1400, 1400)), "BMP")
    assert http.post("/v1/read", content=content).json()["text"] == "4"


def test_readers_do_not_mix_up_their_answers(http):
    truths = "74" * 20
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda digit: http.post("/v1/read", content=drawing(digit)), truths)
    assert "".join(answer.json()["text"] for answer in answers) == truths


@pytest.mark.parametrize(
    ("query", "content", "status", "message"),
    [
        ("", b"", 422, "not a picture"),
        ("", b"words", 422, "not a picture"),
        ("", drawing()[:300], 422, "damaged"),
        ("", encode(Image.new("1", (15000, 15000))), 422, "million pixels"),
        ("model=/etc/hostname", drawing(), 404, "no such model"),
        ("as=poem", drawing(), 422, "as: "),
        ("patern=1..5", drawing(), 422, "patern"),
        ("pattern=5..1", drawing(), 422, "nothing fits"),
    ],
    ids=["empty", "text", "cut", "huge", "path", "mode", "misspelt", "pattern"],
)
def test_bad_requests_name_their_cause(http, server, query, content, status, message):
    answer = http.post(f"/v1/read?{query}", content=content)
    assert answer.status_code == status
    assert message in answer.json()["detail"]
    assert str(server.home) not in answer.text
