"""The engine's tests again, with the kernels built in other ways."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from inkdigit.nn.runtime import tile

HERE = Path(__file__).parent
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
CHECKED = {"NUMBA_BOUNDSCHECK": "1"}


def python(*arguments, settings):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


def assert_engine_passes(settings):
    others = [path for path in HERE.glob("test_*.py") if path.name != Path(__file__).name]
    done = python("-m", "pytest", "-qx", "-p", "no:cacheprovider", *others, settings=settings)
    assert done.returncode == 0, done.stdout[-3000:]


def test_no_kernel_leaves_its_arrays():
    assert_engine_passes(CHECKED)


@pytest.mark.skipif("+avx2" not in tile.FEATURES, reason="this processor cannot run AVX2")
def test_the_engine_is_right_when_built_for_avx2():
    lanes = python("-c", "from inkdigit.nn.runtime.tile import LANES; print(LANES)", settings=AVX2)
    assert lanes.stdout == "8\n"
    assert_engine_passes(AVX2)


OVERRUN_IN_ONE_THREAD = """
import numpy as np
from inkdigit.nn.runtime import kernels
from inkdigit.nn.runtime.program import Program
from inkdigit.nn.runtime.team import Team

team, programs = Team(2), [Program(), Program()]
source, target = np.zeros(500, np.float32), np.zeros(99, np.float32)
programs[1].call(kernels.copy, source, target, np.zeros((2, 1), np.int64), 100, 0)
for program in programs:
    team.record_barrier(program)
team.run(programs, 1)
"""


def test_bounds_checks_catch_an_overrun_and_no_thread_is_left_waiting():
    assert "IndexError" in python("-c", OVERRUN_IN_ONE_THREAD, settings=CHECKED).stderr
