"""What the benchmarks share: the flock workload, the timer and the peers."""

import gc
import math
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import esper
import numpy as np

import ecsflock as ef

HERE = Path(__file__).parent
DT, RUNS = 1 / 60, 5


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


def in_turns(*measures):
    """The best of RUNS for each. They take turns, so that a slow spell of the machine falls on all alike."""
    return [min(figures) for figures in zip(*([measure() for measure in measures] for _ in range(RUNS)), strict=True)]


def compared(work, ours, against, theirs, limit):
    """A Row from two functions that each take a measurement."""
    our_best, their_best = in_turns(ours, theirs)
    return Row(work, our_best, against, their_best, limit)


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


def flock_step(count, dims=2, flocks=1):
    """Like each peer's: the median of ten steps after three."""
    with flocking(count, dims, flocks):
        return median(step)


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def _peer_step(*command):
    milliseconds, neighbors = map(float, output(*command).split()[-2:])
    assert 19 < neighbors < 22, "the peer is not doing the same work"
    return milliseconds


def taichi_step(count):
    """Taichi has no build for our Python, so it gets one of its own."""
    python = sys.executable, "-m", "uv", "run", "--no-project", "--python", "3.13", "--with", "taichi==1.7.4"
    return _peer_step(*python, HERE / "peers" / "taichi_flock.py", str(count))


def c_step(count):
    with tempfile.TemporaryDirectory() as folder:
        program, flags = Path(folder, "flock"), ("-O3", "-march=native", "-ffast-math", "-fopenmp")
        output("cc", *flags, HERE / "peers" / "flock.c", "-lm", "-o", program)
        return _peer_step(program, str(count))
