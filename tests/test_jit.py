"""The compile cache, as upgrades and locked-down machines meet it."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inkdigit
from inkdigit.jit import in_parallel

CALLER = """
from inkdigit.jit import compiled
from inkdigit.toy.callee import answer

@compiled
def ask():
    return answer()
"""
CALLEE = "from inkdigit.jit import compiled\n@compiled\ndef answer():\n    return {}\n"
PROGRAM = (
    "import logging; logging.basicConfig(level='INFO'); import inkdigit.toy as t; print(t.ask())"
)


@pytest.fixture
def run(tmp_path):
    """Runs a copy of the package, with a compiled function whose callee is in another file."""
    (toy := tmp_path / "inkdigit" / "toy").mkdir(parents=True)
    for module in Path(inkdigit.__file__).parent.glob("*.py"):
        shutil.copy(module, toy.parent)
    (toy / "__init__.py").write_text(CALLER)

    def run(answer, cache):
        (toy / "callee.py").write_text(CALLEE.format(answer))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout.strip(), "Compiling" in done.stderr

    return run


def test_the_cache_is_used_until_a_callee_in_another_file_changes(run):
    assert run(1, "cache") == ("1", True)
    assert run(1, "cache") == ("1", False)
    assert run(2, "cache") == ("2", True)


def test_with_nowhere_to_keep_a_cache_it_still_runs_and_leaves_the_install_alone(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(1, "file/cache") == ("1", True)
    assert not list(tmp_path.rglob("*.nbi"))


def two_tasks():
    sys.exit(sum(in_parallel([lambda: 1, lambda: 2])))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by habit")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_in_a_forked_child():
    assert in_parallel([lambda: 1, lambda: 2]) == [1, 2]
    child = multiprocessing.get_context("fork").Process(target=two_tasks, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 3
