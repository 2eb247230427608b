"""Run every benchmark, each in a process of its own: python -m benchmarks [NAME...] [--large]"""

import argparse
import os
import subprocess
import sys

# Each benchmark, and the options below that it takes.
BENCHMARKS = {
    "accuracy": ["large"],
    "training": ["large"],
    "conditions": [],
    "inference": [],
    "commands": [],
    "loading": ["large"],
    "estimator": [],
    "crops": ["corpus", "crops"],
    "pages": ["large", "corpus", "photos"],
    "stacks": ["large"],
    "serving": ["large"],
    "pad": [],
    "tasks": [],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--large", action="store_true", help="add the slow cases")
    parser.add_argument("--corpus", help="the line reader's corpus, for its held-out writers")
    parser.add_argument("--crops", nargs="*", default=[], help="folders of real crops to time")
    parser.add_argument("--photos", help="a folder of real pages to time")
    given = parser.parse_args()
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    options = {
        "large": ["--large"] if given.large else [],
        "corpus": ["--corpus", given.corpus] if given.corpus else [],
        "photos": ["--photos", given.photos] if given.photos else [],
        "crops": given.crops,
    }
    # A setting that ties OpenBLAS to older processors would handicap the peers.
    untied = {name: value for name, value in os.environ.items() if "OPENBLAS" not in name}
    for name in given.names or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        arguments = [word for option in BENCHMARKS[name] for word in options[option]]
        command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
        if status := subprocess.run(command, env=untied).returncode:
            sys.exit(status)


if __name__ == "__main__":
    main()
