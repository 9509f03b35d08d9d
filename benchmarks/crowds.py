"""How crowds get through: the classic doors and corridors, and whole maps of trips. Times are simulated seconds."""

from contextlib import contextmanager
from pathlib import Path

import esper
import maps
import numpy as np
from scipy.spatial import cKDTree
from timing import DT, Row, empty_world, step

import ecsflock as ef

TILE, DIAMETER, MIDDLE = 2, 10, 600
SEEDS = 9
LONGEST = 240  # seconds
# Each has its width in bodies; and its targets for the seconds that it takes, and for jitter.
CASES = [
    ("door", 2, 24, 1.71),
    ("door", 3, 15, 1.82),
    ("door", 6, 7, 1.82),
    ("corridor", 1.2, 40, 1.85),
    ("corridor", 2.5, 20, 2.21),
    ("corridor", 5, 10, 2.04),
    ("room", 2, 21, 2.36),
    ("room", 3, 13, 2.18),
]
TRIPS = {"room-64-64-8": 500, "warehouse-10-20-10-2-1": 1000}


@contextmanager
def sent(blocked, tile, starts, goals):
    with empty_world():
        sim = ef.Simulation(np.multiply(blocked.shape[::-1], tile))
        sim.add_obstacle(ef.TileMap(blocked, tile))
        flock = sim.add_flock("crowd")
        for boid, goal in zip(sim.spawn(flock, positions=starts, velocities=(0, 0)), goals, strict=True):
            esper.add_component(boid, ef.Target(goal))
        yield sim, flock


def _ranks(columns, rows, x):
    return np.mgrid[:columns, :rows].reshape(2, -1).T * 20.0 + (x - 10 * (columns - 1), 300 - 10 * (rows - 1))


def _overlap(points):
    return max(1 - cKDTree(points).query(points, 2)[0][:, 1].min() / DIAMETER, 0.0)


def _pass_through(kind, width, seed):
    """Two groups of 50 meet, or 200 leave a room. Returns the seconds, the jitter and the deepest overlap."""
    half_length = 200 if kind == "corridor" else 6
    blocked = np.zeros((300, 600), bool)
    blocked[:, (MIDDLE - half_length) // TILE : (MIDDLE + half_length) // TILE] = True
    gap = round(width * DIAMETER / TILE)
    blocked[150 - gap // 2 :][:gap] = False
    if kind == "room":
        starts = _ranks(10, 20, 440)
        trip = 600
    else:
        starts = np.vstack([_ranks(5, 10, MIDDLE + side * (150 + half_length)) for side in (-1, 1)])
        trip = 450 + 2 * half_length
    ways = np.sign(MIDDLE - starts[:, 0])
    goals = starts + np.outer(ways, (trip, 0))
    starts += np.random.default_rng(seed).uniform(-3, 3, starts.shape)
    velocities = []
    deepest = 0.0
    with sent(blocked, TILE, starts, goals) as (sim, flock):
        while ((flock.positions[:, 0] - MIDDLE) * ways).min() <= half_length + DIAMETER / 2 and sim.time < LONGEST:
            step()
            velocities.append(flock.velocities)
            deepest = max(deepest, _overlap(flock.positions))
    return len(velocities) * DT, np.linalg.norm(np.diff(velocities, 2, axis=0), axis=2).mean(), deepest


def gaps():
    for kind, width, seconds, jitter in CASES:
        runs = np.array([_pass_through(kind, width, seed) for seed in range(SEEDS)])
        yield Row(f"{kind} {width}: the last is through", np.median(runs[:, 0]), "the target", seconds, 1, "s")
        yield Row(f"{kind} {width}: jitter", np.median(runs[:, 1]), "the target", jitter, 1, "units/s")
        yield Row(f"{kind} {width}: deepest overlap", runs[:, 2].max(), "a hundredth", 0.01, 1, "diameters")


def trips():
    """The first trips of a map's .scen file, all at once."""
    for file in (file for folder in maps.folders for file in sorted(Path(folder).glob("*.map")) if file.stem in TRIPS):
        blocked, ends, _ = maps.read_trips(file)
        starts, goals = (ends[: TRIPS[file.stem]].swapaxes(0, 1) + 0.5) * maps.TILE
        arrived = set()

        def note(entity, arrived=arrived):
            arrived.add(entity)

        with sent(blocked, maps.TILE, starts, goals) as (sim, flock):
            esper.set_handler("boid_arrived", note)
            while len(arrived) < len(starts) and sim.time < 2 * LONGEST:
                step()
            yield Row(f"{len(starts)} trips on {file.stem}: all have arrived", sim.time, "the target", LONGEST, 1, "s")
            while flock.velocities.any() and sim.time < 2 * LONGEST:
                step()
            yield Row(f"{len(starts)} trips on {file.stem}: all are at rest", sim.time, "the target", LONGEST, 1, "s")
            esper.remove_handler("boid_arrived", note)
