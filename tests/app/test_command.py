import os
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tests.app.running import AppProcess


def refusal(home, *options, token=""):
    environment = os.environ | {"INKDIGIT_HOME": str(home), "INKDIGIT_TOKEN": token}
    command = [sys.executable, "-m", "inkdigit", "app", "--no-browser", "--port", "0", *options]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


def test_alone_it_makes_a_token_prints_its_link_and_stops_cleanly(tmp_path):
    with (
        AppProcess(tmp_path / "home", token="") as app,
        httpx.Client(trust_env=False, timeout=120) as http,
    ):
        assert app.link == f"{app.url}/?token={(tmp_path / 'home' / 'token').read_text().strip()}"
        assert http.get(app.url).status_code == 401
        assert "Write a number here" in http.get(app.link, follow_redirects=True).text
        assert http.get(f"{app.url}/review/pages/1.jpg").status_code == 404
        app.process.send_signal(signal.SIGINT)
        assert app.process.wait(60) == 0
    assert "Traceback" not in app.log.read_text()


@pytest.mark.parametrize("token", ["", "wrong"])
def test_it_does_not_start_without_the_servers_token(shared_server, tmp_path, token):
    assert "Set INKDIGIT_TOKEN" in refusal(tmp_path, "--server", shared_server.url, token=token)


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"{port}: cannot listen" in refusal(tmp_path, "--port", port)


def test_the_model_needs_no_user_interface():
    modules = "inkdigit.app.model.workspace, inkdigit.app.model.review, inkdigit.app.model.shelf"
    check = f"import sys, {modules}; sys.exit('nicegui' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
