"""What the benchmarks share: the flock workload, the timer and the peers."""

import gc
import math
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import esper
import numpy as np

import ecsflock as ef

HERE = Path(__file__).parent
DT, RUNS = 1 / 60, 3


class Row(NamedTuple):
    """Met if `ours` is at most `limit` times `theirs`."""

    work: str
    ours: float
    against: str
    theirs: float
    limit: float
    unit: str = "ms"


def times(action, count, warm_up=0):
    """The milliseconds that each call takes."""
    gc.collect()
    taken = []
    for _ in range(warm_up + count):
        start = time.perf_counter()
        action()
        taken.append(1e3 * (time.perf_counter() - start))
    return taken[warm_up:]


def median(action, count=10, warm_up=3):
    return statistics.median(times(action, count, warm_up))


def step():
    esper.process(DT)


@contextmanager
def empty_world():
    esper.switch_world("benchmark")
    try:
        yield
    finally:
        esper.switch_world("default")
        esper.delete_world("benchmark")


def workload(count, dims=2):
    """The side, positions and velocities of a wrapped world with 20 neighbors within 50 of each boid."""
    side = 50 * (count * math.pi * (1 if dims == 2 else 4 / 3) / 20) ** (1 / dims)
    rng = np.random.default_rng(1)
    ways = rng.normal(size=(count, dims))
    return side, rng.uniform(0, side, (count, dims)), 100 * ways / np.linalg.norm(ways, axis=1, keepdims=True)


@contextmanager
def flocking(count, dims=2, flocks=1, **options):
    side, positions, velocities = workload(count, dims)
    with empty_world():
        sim = ef.Simulation((side,) * dims, "wrap", **options)
        for index in range(flocks):
            sim.spawn(
                sim.add_flock(str(index)), positions=positions[index::flocks], velocities=velocities[index::flocks]
            )
        del positions, velocities  # or the memory row would count them
        yield sim


@cache
def flock_step(count, dims=2, flocks=1):
    """Like each peer's: the best of three runs, each the median of ten steps after three."""

    def run():
        with flocking(count, dims, flocks):
            return median(step)

    return min(run() for _ in range(RUNS))


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def _best(*command):
    runs = [output(*command).split()[-2:] for _ in range(RUNS)]
    assert all(19 < float(neighbors) < 22 for _, neighbors in runs), "the peer is not doing the same work"
    return min(float(milliseconds) for milliseconds, _ in runs)


@cache
def taichi_step(count):
    return _best(sys.executable, HERE / "peers" / "taichi_flock.py", str(count))


@cache
def c_step(count):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "flock")
        output(
            "cc", "-O3", "-march=native", "-ffast-math", "-fopenmp", HERE / "peers" / "flock.c", "-lm", "-o", program
        )
        return _best(program, str(count))
