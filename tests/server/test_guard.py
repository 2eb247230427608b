import socket
import stat
import subprocess
from shutil import which

import pytest

from inkdigit import InkdigitError, protocol
from inkdigit.client import Client, Refused, Unreachable
from inkdigit.server.tokens import load_tokens
from tests.server.material import drawing
from tests.server.running import ServerProcess

OPEN_TO_GUESTS = {"read", "upload_dataset", "submit_job", "cancel_job", "resume_job"}
OPEN_TO_GUESTS |= {"add_correction"}
PRIVATE = {"list_corrections", "get_correction_picture"}


@pytest.fixture
def operations(http):
    paths = http.get("/openapi.json").json()["paths"]
    return [
        (method, path.format(name="nobody", id=999), details["operationId"])
        for path, methods in paths.items()
        for method, details in methods.items()
        if path != "/healthz"
    ]


@pytest.mark.parametrize("token", [None, "wrong"])
def test_only_health_is_open(server, operations, token):
    with server.http(token) as stranger:
        assert stranger.get("/healthz").json() == {"status": "ok"}
        for method, path, _ in [*operations, ("get", "/openapi.json", ""), ("get", "/other", "")]:
            assert stranger.request(method, path).status_code == 401, path


def test_a_guest_changes_nothing_but_what_a_class_needs(server, operations):
    with server.http(server.guest_token) as guest:
        for method, path, name in operations:
            allowed = name in OPEN_TO_GUESTS or (method == "get" and name not in PRIVATE)
            assert (guest.request(method, path).status_code != 403) == allowed, name


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("/v1/read", protocol.MAX_PICTURE_BYTES),
        ("/v1/datasets", protocol.MAX_DATASET_BYTES),
        ("/v1/models?name=large", protocol.MAX_MODEL_BYTES),
        ("/v1/corrections", protocol.MAX_MESSAGE_BYTES),
    ],
)
def test_a_large_body_is_refused_before_it_is_sent(server, path, limit):
    head = f"Host: x\r\nAuthorization: Bearer {server.token}\r\nContent-Length: {limit + 1}"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\nConnection: close\r\n\r\n".encode())
        answer = connection.makefile().read()
    assert answer.startswith("HTTP/1.1 413")
    assert f"at most {limit // 10**6} MB" in answer


def test_a_body_of_unstated_length_is_limited_too(http):
    assert http.post("/v1/jobs", content=(b" " * 10**6 for _ in range(4))).status_code == 413


def test_tokens_are_made_once_for_the_owner_alone(tmp_path, monkeypatch):
    monkeypatch.delenv("INKDIGIT_TOKEN", raising=False)
    tokens = load_tokens(tmp_path)
    assert load_tokens(tmp_path) == tokens
    for name in ("token", "guest-token"):
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
    monkeypatch.setenv("INKDIGIT_TOKEN", tokens.guest)
    with pytest.raises(InkdigitError, match="every guest an owner"):
        load_tokens(tmp_path)


def test_a_wrong_token_says_what_to_set(server, tmp_path):
    with pytest.raises(Refused, match="INKDIGIT_TOKEN"):
        server.client(tmp_path, "wrong").models()


@pytest.mark.skipif(not which("openssl"), reason="needs openssl to make a certificate")
def test_tls(tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    server = ServerProcess(tmp_path / "home", "--certificate", certificate, "--key", key)
    server.url = server.url.replace("http", "https")
    with server:
        with pytest.raises(Unreachable, match="SSL_CERT_FILE"):
            Client(server.url, server.token, tmp_path).models()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert Client(server.url, server.token, tmp_path).read(drawing("7")).text == "7"
