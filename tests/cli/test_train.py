import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import inkdigit
from inkdigit.data import mnist

COMMAND = [sys.executable, "-m", "inkdigit"]


@pytest.fixture
def run(tmp_path):
    samples = mnist("train").take(range(500))
    table = np.column_stack([samples.labels.astype(int), samples.images.reshape(500, -1)])
    np.savetxt(tmp_path / "digits.csv", table, "%d", ",")
    return lambda line: subprocess.run(
        [*COMMAND, *line.split()], cwd=tmp_path, capture_output=True, text=True
    )


def test_train_then_evaluate(run, tmp_path):
    done = run("train digits.csv --test digits.csv --recipe mlp --hidden 30,20 --epochs 9 --json")
    result = json.loads(done.stdout)
    assert (result["model"], result["epochs"]) == ("mlp.safetensors", 9)
    assert result["train_seconds"] > 0
    assert "epoch 9/9" in done.stderr
    figures = json.loads(run("evaluate mlp.safetensors digits.csv --json --report r.html").stdout)
    assert (figures["samples"], figures["accuracy"]) == (500, result["test_accuracy"])
    assert "Confusion" in (tmp_path / "r.html").read_text("utf-8")
    assert "Recall" in run("evaluate mlp.safetensors digits.csv").stdout


def test_no_model_is_overwritten_unasked(run, tmp_path):
    (precious := tmp_path / "mlp.safetensors").write_text("precious")
    train = "train digits.csv --recipe mlp --epochs 1"
    refused = run(f"{train} --out mlp.safetensors")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "--force" in refused.stderr
    assert "mlp-2.safetensors" in run(train).stdout
    assert precious.read_text() == "precious"
    assert run(f"{train} --out mlp.safetensors --force").returncode == 0
    assert inkdigit.load(precious).metrics["epochs"] == 1


def test_ctrl_c_keeps_a_model_and_the_same_command_resumes(run, tmp_path):
    train = "train --recipe classic --epochs 10 --json"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *train.split()], cwd=tmp_path, **pipes) as process:
        next(line for line in process.stderr if line.startswith("epoch 1/"))
        process.send_signal(signal.SIGINT)
        stopped = json.loads(process.communicate()[0])
    assert (process.returncode, stopped["finished"]) == (130, False)
    assert inkdigit.evaluate(tmp_path / stopped["model"]).accuracy > 0.6
    other = "train digits.csv --recipe classic"
    assert "classic-2.safetensors" in run(other).stdout
    assert "other data or settings" in run(f"{other} --out classic.safetensors").stderr
    (tmp_path / "classic-2.safetensors").unlink()
    resumed = run(train)
    assert "epoch 1/" not in resumed.stderr
    assert json.loads(resumed.stdout)["finished"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["classic.safetensors", "digits.csv"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train missing.csv", 1, "missing.csv: no such file"),
        ("train --recipe fats", 1, "fats: not a recipe"),
        ("train --momentum 1.5", 1, "momentum must be"),
        ("train --epochs many", 2, "--epochs"),
        ("evaluate digits.csv", 1, "digits.csv: not a usable model"),
        ("evaluate default --report digits.csv", 1, "ends in .html"),
    ],
)
def test_errors_are_told_without_a_traceback(run, line, status, message):
    done = run(line)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
