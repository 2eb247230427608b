import json
import os
import subprocess
import sys

import pytest

import inkdigit
from tests.server.material import as_csv, digits, drawing


@pytest.fixture
def run(server, tmp_path):
    """Runs a command as a user on another machine would, and gives what it printed."""

    def command(line, status=0):
        environment = {"INKDIGIT_HOME": str(tmp_path), "INKDIGIT_TOKEN": server.token}
        result = subprocess.run(
            [sys.executable, "-m", "inkdigit", *line.replace("URL", server.url).split()],
            env=os.environ | environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return command


def test_train_there_and_read_here(run, client, tmp_path):
    (tmp_path / "data.csv").write_bytes(as_csv(digits(3000)))
    (tmp_path / "seven.png").write_bytes(drawing("7"))
    line = "train data.csv --test data.csv --epochs 8 --out far.safetensors --server URL --json"
    result = json.loads(run(line))
    assert result["test_accuracy"] > 0.9
    assert client.download("far") == inkdigit.load(tmp_path / result["model"]).to_bytes()
    assert run("read seven.png --model far --server URL").strip() == "7"
    assert run("jobs --server URL").splitlines()[1].split()[1::5] == ["done", "far"]


def test_push_list_and_pull(run, client, digit_model_file, tmp_path):
    run(f"models push {digit_model_file} --name pushed --promote --server URL")
    assert run("models --server URL").splitlines()[1].split()[:2] == ["pushed", "yes"]
    assert run("models --server URL pull").strip() == "pushed.safetensors"
    assert (tmp_path / "pushed.safetensors").read_bytes() == digit_model_file.read_bytes()
    assert "--force" in run("models pull pushed --server URL", status=1)


def test_errors_are_one_line(run, server):
    assert run("jobs", status=1).startswith("error: No server is running")
    taken = run(f"serve --port {server.port}", status=1)
    assert taken.count("\n") == 1 and "--port" in taken
