"""Training where nothing was tuned, beside PyTorch: python -m benchmarks.conditions"""

import multiprocessing
import os
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks import peers
from benchmarks.measure import alone, print_header
from benchmarks.networks import PLAIN_CNN, layers_of
from benchmarks.training import compare, ours, recipe_for

FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")  # from Debian
NETWORKS = {"784-256-10": layers_of("mlp"), "Plain CNN": PLAIN_CNN}
ONE_THREAD = {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def spin():
    while True:
        pass


@contextmanager
def a_busy_core():
    rival = multiprocessing.Process(target=spin)
    rival.start()
    try:
        yield
    finally:
        rival.kill()


def race(condition, data=None, peer_settings=None):
    for name, layers in NETWORKS.items():
        seconds = alone(ours, recipe_for(layers, batch=peers.BATCH), 3, data)
        with patch.dict(os.environ, peer_settings or {}):
            compare(f"{name}, {condition}", seconds, PyTorch=alone(peers.pytorch, layers))


def main():
    print_header("An epoch", "inkdigit", "Peer", "Ratio")
    for condition, settings in ("one thread", ONE_THREAD), ("AVX2", AVX2):
        with patch.dict(os.environ, settings):
            race(condition)
    with a_busy_core():
        race("a core busy", peer_settings=ONE_THREAD)  # its threads would wait for each other
    if FASHION.exists():
        race("Fashion-MNIST", FASHION)  # PyTorch's time does not depend on the pixels


if __name__ == "__main__":
    main()
