"""What the benchmarks share: timing, keeping peers apart, and printing tables."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor


def best_seconds(work, repeats=3, least_seconds=0):
    """The quickest of a few calls, which is the one least disturbed by anything else.

    Quick work is repeated further, until it has taken `least_seconds` in all.
    """
    times = []
    while len(times) < repeats or sum(times) < least_seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def alone(function, *arguments):
    """Call in a new process, so that no library's idle threads spin on another's cores."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_header(*names):
    print_row(*names)
    print("|---" * len(names) + "|", flush=True)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
