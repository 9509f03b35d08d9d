"""Rows for free flocks."""

import math
import time
from functools import partial

import esper
import numpy as np
from peers import plain_esper
from scipy.spatial import cKDTree
from timing import (
    Row,
    c_step,
    compared,
    empty_world,
    flock_step,
    flocking,
    in_turns,
    median,
    step,
    taichi_step,
    times,
    workload,
)

import ecsflock as ef

MANY = 100_000
steady = partial(flock_step, MANY)


def plain_esper_step(count):
    with empty_world():
        plain_esper.populate(*workload(count))
        return median(step)


def peers():
    ours, taichi, c = in_turns(steady, partial(taichi_step, MANY), partial(c_step, MANY))
    yield Row("flock, 100,000", ours, "Taichi", taichi, 1 / 2.5)
    yield Row("flock, 100,000", ours, "C", c, 1.6)
    for count in (10_000, 1_000_000):
        yield compared(f"flock, {count:,}", partial(flock_step, count), "Taichi", partial(taichi_step, count), 1 / 2)
    yield compared("flock, 250,000", partial(flock_step, 250_000), "a 60th of a second", lambda: 1e3 / 60, 1)


def small():
    yield compared("flock, 100", partial(flock_step, 100), "plain esper", partial(plain_esper_step, 100), 1 / 10)
    with flocking(100):
        start, wall = time.process_time(), time.perf_counter()
        for _ in range(5000):
            step()
        busy, elapsed = 1e3 * (time.process_time() - start), 1e3 * (time.perf_counter() - wall)
    yield Row("flock, 100: CPU time of 5,000 steps", busy, "their wall time", elapsed, 1.2)


def shapes_of_work():
    def bunched():
        with flocking(MANY):
            return median(step, 30, 1800)

    uniform, *others = in_turns(steady, bunched, partial(steady, dims=3), partial(steady, flocks=100))
    for work, ours in zip(("after 30 s", "in 3D", "in 100 mixed flocks"), others, strict=True):
        yield Row(f"100,000 {work}", ours, "one uniform 2D flock", uniform, 2.5)


def pile_up():
    def worst():
        with empty_world():
            sim = ef.Simulation((4000, 4000), "wrap")
            sim.spawn(sim.add_flock("a"), positions=np.full((50_000, 2), 2000.0))
            return max(times(step, 300))

    yield compared("50,000 at one point: worst of 300 steps", worst, "50,000 uniform", partial(flock_step, 50_000), 10)


class Mingle(ef.Behavior):
    def steer(self, boids):
        near = boids.neighbors(50)
        return near.mean(boids.velocity[near.j] - boids.velocity[near.i])


def user_behavior():
    with flocking(MANY) as sim:
        step()
        mingle, boids = Mingle(), sim.boids
        positions, velocities = np.array(boids.position), np.array(boids.velocity)

        def with_scipy():
            tree = cKDTree(positions, boxsize=sim.size, balanced_tree=False, compact_nodes=False)
            i, j = tree.query_pairs(50, output_type="ndarray").T
            counts = np.maximum(np.bincount(i, minlength=MANY) + np.bincount(j, minlength=MANY), 1)
            differences = (velocities[j] - velocities[i]).T
            return np.column_stack([(np.bincount(i, d, MANY) - np.bincount(j, d, MANY)) / counts for d in differences])

        np.testing.assert_allclose(mingle.steer(boids), with_scipy(), atol=1e-6)
        ours, theirs = partial(median, partial(mingle.steer, boids)), partial(median, with_scipy)
        yield compared("a behavior over neighbors(50), 100,000", ours, "cKDTree", theirs, 1 / 3)


def entities():
    def loop(place, motion):
        def frame():
            for _, (position, velocity) in esper.get_components(place, motion):
                position.x += velocity.x * 0.01
                position.y += velocity.y * 0.01

        return median(frame)

    def our_loop():
        with flocking(10_000):
            return loop(ef.Position, ef.Velocity)

    def plain_loop():
        with empty_world():
            plain_esper.populate(*workload(10_000))
            return loop(plain_esper.Place, plain_esper.Motion)

    def spawning():
        with empty_world():
            sim = ef.Simulation((math.sqrt(MANY) * 20,) * 2)
            return median(lambda: sim.spawn(sim.add_flock("a"), MANY), 1, 0)

    class Tag:
        __slots__ = ()

    def bare():
        place, motion = plain_esper.Place, plain_esper.Motion
        with empty_world():
            return median(
                lambda: [esper.create_entity(place(0.0, 0.0), motion(0.0, 0.0), Tag()) for _ in range(MANY)], 1, 0
            )

    yield compared("a per-entity loop, 10,000", our_loop, "slotted dataclasses", plain_loop, 10)
    yield compared("spawn of 100,000", spawning, "bare create_entity", bare, 3)
