"""Rows for free flocks."""

import itertools
import math
import time

import esper
import numpy as np
from peers import plain_esper
from scipy.spatial import cKDTree
from timing import RUNS, Row, c_step, empty_world, flock_step, flocking, median, step, taichi_step, times, workload

import ecsflock as ef

MANY = 100_000


def plain_esper_step(count):
    with empty_world():
        plain_esper.populate(*workload(count))
        return median(step)


def peers():
    yield Row("flock, 100,000", flock_step(MANY), "Taichi", taichi_step(MANY), 1 / 2.5)
    yield Row("flock, 100,000", flock_step(MANY), "C", c_step(MANY), 1.6)
    for count in (10_000, 1_000_000):
        yield Row(f"flock, {count:,}", flock_step(count), "Taichi", taichi_step(count), 1 / 2)
    yield Row("flock, 250,000", flock_step(250_000), "a 60th of a second", 1e3 / 60, 1)


def small():
    yield Row("flock, 100", flock_step(100), "plain esper", min(plain_esper_step(100) for _ in range(RUNS)), 1 / 10)
    with flocking(100):
        start, wall = time.process_time(), time.perf_counter()
        for _ in range(5000):
            step()
        elapsed = 1e3 * (time.perf_counter() - wall)
        yield Row(
            "flock, 100: CPU time of 5,000 steps", 1e3 * (time.process_time() - start), "their wall time", elapsed, 1.2
        )


def shapes_of_work():
    with flocking(MANY):
        times(step, 1800)
        bunched = median(step, 30)
    yield Row("100,000 after 30 s", bunched, "the uniform step", flock_step(MANY), 2.5)
    yield Row("100,000 in 3D", flock_step(MANY, dims=3), "the 2D step", flock_step(MANY), 2.5)
    yield Row("100,000 in 100 mixed flocks", flock_step(MANY, flocks=100), "one flock", flock_step(MANY), 2.5)


def churn():
    with flocking(MANY) as sim:
        flock, rng = sim.flocks["0"], np.random.default_rng(0)
        doomed, bullets = iter(rng.permutation(flock.entities).tolist()), []

        def frame():
            for entity in [*itertools.islice(doomed, 100), *bullets]:
                esper.delete_entity(entity)
            bullets.clear()
            for x, y in rng.uniform(0, sim.size[0], (100, 2)).tolist():
                esper.create_entity(ef.Position(x, y), ef.Velocity(60.0, 0.0), ef.FlockMember(flock))
                bullets.append(esper.create_entity(ef.Position(x, y)))
            step()

        churning = median(frame, 30)
    yield Row("100,000, with 200 created and 200 deleted a step", churning, "the steady step", flock_step(MANY), 2)


def pile_up():
    with empty_world():
        sim = ef.Simulation((4000, 4000), "wrap")
        sim.spawn(sim.add_flock("a"), positions=np.full((50_000, 2), 2000.0))
        worst = max(times(step, 300))
    yield Row("50,000 at one point: worst of 300 steps", worst, "50,000 uniform", flock_step(50_000), 10)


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
            i, j = (
                cKDTree(positions, boxsize=sim.size, balanced_tree=False, compact_nodes=False)
                .query_pairs(50, output_type="ndarray")
                .T
            )
            counts = np.maximum(np.bincount(i, minlength=MANY) + np.bincount(j, minlength=MANY), 1)
            differences = (velocities[j] - velocities[i]).T
            return np.column_stack([(np.bincount(i, d, MANY) - np.bincount(j, d, MANY)) / counts for d in differences])

        np.testing.assert_allclose(mingle.steer(boids), with_scipy(), atol=1e-6)
        yield Row(
            "a behavior over neighbors(50), 100,000",
            median(lambda: mingle.steer(boids)),
            "cKDTree",
            median(with_scipy),
            1 / 3,
        )


def entities():
    def loop(place, motion):
        def frame():
            for _, (position, velocity) in esper.get_components(place, motion):
                position.x += velocity.x * 0.01
                position.y += velocity.y * 0.01

        return median(frame)

    with flocking(10_000):
        ours = loop(ef.Position, ef.Velocity)
    with empty_world():
        plain_esper.populate(*workload(10_000))
        yield Row(
            "a per-entity loop, 10,000", ours, "slotted dataclasses", loop(plain_esper.Place, plain_esper.Motion), 10
        )

    def spawning():
        with empty_world():
            sim = ef.Simulation((math.sqrt(MANY) * 20,) * 2)
            return times(lambda: sim.spawn(sim.add_flock("a"), MANY), 1)[0]

    def bare():
        class Tag:
            __slots__ = ()

        with empty_world():
            place, motion = plain_esper.Place, plain_esper.Motion
            return times(
                lambda: [esper.create_entity(place(0.0, 0.0), motion(0.0, 0.0), Tag()) for _ in range(MANY)], 1
            )[0]

    yield Row(
        "spawn of 100,000",
        min(spawning() for _ in range(RUNS)),
        "bare create_entity",
        min(bare() for _ in range(RUNS)),
        3,
    )
