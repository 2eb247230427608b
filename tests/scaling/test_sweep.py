import json
import signal
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import inkdigit
from inkdigit import InkdigitError
from inkdigit.training.sweep import sweep
from tests.data.writing import as_csv, digits, table

DATA = digits(800)
GRID = {"recipe": ["mlp"], "hidden": [2, 32], "rate": [1e-6, 0.02], "epochs": [3]}


def accuracies(candidates):
    return {each.name: each.accuracies for each in candidates}


def weights(folder):
    return {
        file.name: inkdigit.load(file).network.parameters.tobytes()
        for file in folder.glob("runs/*")
    }


def test_it_ranks_on_samples_set_aside_and_keeps_the_winner(tmp_path):
    candidates = sweep(GRID, DATA, out=tmp_path, seeds=2, validation=0.25)
    best = candidates[0]
    assert (best.settings["hidden"], best.settings["rate"]) == (32, 0.02)
    assert [each.mean for each in candidates] == sorted((c.mean for c in candidates), reverse=True)
    assert best.spread == pytest.approx(np.std(best.accuracies, ddof=1))

    winner = inkdigit.load(tmp_path / "best.safetensors")
    assert (winner.metrics["samples"], winner.metrics["test_accuracy"]) == (600, None)
    assert inkdigit.evaluate(winner, DATA.split(0.25)[1]).accuracy == max(best.accuracies)
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall("{*}circle")) == 8


def test_it_trains_only_what_is_missing(tmp_path):
    def stop_at_three(done, total):
        if done == 3:
            raise KeyboardInterrupt

    def done_at_start(grid=GRID, data=DATA):
        counts = []
        sweep(grid, data, out=tmp_path, seeds=2, on_progress=lambda done, _: counts.append(done))
        return counts[0]

    with pytest.raises(KeyboardInterrupt):
        sweep(GRID, DATA, out=tmp_path, seeds=2, on_progress=stop_at_three)
    assert done_at_start() == 3
    sweep(GRID, DATA, out=tmp_path / "unbroken", seeds=2)
    assert weights(tmp_path) == weights(tmp_path / "unbroken")
    assert done_at_start(GRID | {"hidden": [2, 32, 8]}) == 8
    assert done_at_start(data=digits(799)) == 0


def test_settings_that_diverge_come_last_and_stop_nothing(tmp_path):
    grid = {"recipe": ["mlp"], "optimiser": ["sgd"], "epochs": [3], "rate": np.array([1e9, 0.1])}
    good, bad = sweep(grid, DATA, out=tmp_path, seeds=1)
    assert (good.error, good.spread, bad.mean) == (None, None, None)
    assert "diverged" in bad.error
    with pytest.raises(InkdigitError, match="diverged"):
        sweep(grid | {"rate": [1e9]}, DATA, out=tmp_path)


def test_somebody_elses_model_is_not_replaced(tmp_path, digit_model):
    digit_model.save(tmp_path / "best.safetensors")
    with pytest.raises(InkdigitError, match="would be lost"):
        sweep(GRID, DATA, out=tmp_path)


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({"rate": 0.1}, {}, "list"),
        ({"rates": [0.1]}, {}, "no setting 'rates'"),
        ({"rate": [-1]}, {}, "rate must be"),
        ({}, {"seeds": 10**6}, "1,000,000 runs"),
        ({}, {"validation": 0}, "--validation"),
        ({}, {"validation": 10}, "share"),
    ],
)
def test_bad_sweeps_are_refused_before_training(tmp_path, grid, options, message):
    with pytest.raises(InkdigitError, match=message):
        sweep(grid, DATA, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, dask, cluster):
    def kill_midway(done, total):
        counts.append(done)
        if done == 3:
            dask.kill_worker()

    counts = []
    local = sweep(GRID, DATA, out=tmp_path / "local", seeds=4)
    remote = sweep(
        GRID, DATA, out=tmp_path / "remote", seeds=4, executor=cluster, on_progress=kill_midway
    )
    assert counts == list(range(17))
    assert accuracies(remote) == accuracies(local)
    assert weights(tmp_path / "remote") == weights(tmp_path / "local")


@pytest.fixture
def command(tmp_path):
    (tmp_path / "a.csv").write_text(as_csv(table(DATA)))

    def start(*options):
        return subprocess.Popen(
            [sys.executable, "-m", "inkdigit", "sweep", "a.csv", *options],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def test_the_command_compares_the_rules_here_and_on_a_cluster(command, dask):
    options = "--hidden-rules", "--epochs", "1", "--seeds", "2"
    header, *rows, _ = command(*options).communicate()[0].splitlines()
    assert header.split()[:5] == ["recipe", "hidden", "epochs", "accuracy", "spread"]
    assert sorted(row.split()[1] for row in rows) == ["half", "log2", "log2+10", "mean"]

    remote = command(*options, "--scheduler", dask.address, "--out", "remote", "--json")
    candidates = json.loads(remote.communicate()[0])["candidates"]
    assert [f"{each['mean']:.2%}" for each in candidates] == [row.split()[3] for row in rows]


def test_ctrl_c_stops_the_command_in_the_middle_of_a_run(command, tmp_path):
    with command("--recipe", "mlp", "--epochs", "1,1000000", "--seeds", "1") as process:
        try:
            next(line for line in process.stderr if line.startswith("1 of 2"))
            process.send_signal(signal.SIGINT)
            assert "same command" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert len(list(tmp_path.glob("sweep/runs/*"))) == 1
