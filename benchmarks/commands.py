"""Whole commands, first and later runs, with peak memory: python -m benchmarks.commands"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import print_header, print_row

DIGIT = Path(__file__).parent.parent / "examples" / "digit.png"


def run(arguments, cache):
    """Seconds, peak megabytes and standard output."""
    command, start = [sys.executable, "-m", "inkdigit", *map(str, arguments)], time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e6, output


def main():
    print_header("Command", "First run, compiling", "Later runs", "Outside the loop", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        train = ["train", "--json", "--force", "--out", Path(folder, "model.safetensors")]
        for name, arguments in ("`train`", train), ("`read` of one digit", ["read", DIGIT]):
            cache = Path(folder, arguments[0])
            first = run(arguments, cache)[0]
            seconds, megabytes, output = min(run(arguments, cache) for _ in range(5))
            loop = json.loads(output)["train_seconds"] if arguments is train else None
            outside = f"{seconds - loop:.2f} s" if loop else ""
            print_row(name, f"{first:.1f} s", f"{seconds:.2f} s", outside, f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main()
