import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("missing", "action", "extra"),
    [
        ("onnx", "main('export', 'default')", "onnx"),
        ("distributed", "main('sweep', '--scheduler', 'unused')", "dask"),
        ("sklearn", "import inkdigit.sklearn", "sklearn"),
    ],
)
def test_a_missing_extra_gives_its_install_command(tmp_path, missing, action, extra):
    program = f"""
import sys
from inkdigit import cli

class Absent:
    def find_spec(self, name, *_):
        if name == {missing!r}:
            raise ModuleNotFoundError(name=name)

def main(*arguments):
    sys.argv[1:] = arguments
    cli.main()

sys.meta_path.insert(0, Absent())
{action}
"""
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 1
    assert f"{missing} is not installed" in run.stderr.splitlines()[-1]
    assert f"pip install '.[{extra}]'" in run.stderr.splitlines()[-1]
