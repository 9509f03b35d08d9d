"""Small maps, and boids sent across them."""

import esper
import numpy as np
from helpers import Heard

import ecsflock as ef

TILE = 16


def on_tiles(*rows, scale=1.0):
    """A simulation of a map drawn with # for walls; its first row is the lowest."""
    blocked = np.array([[tile == "#" for tile in row] for row in rows]) if isinstance(rows[0], str) else np.array(rows)
    sim = ef.Simulation(np.multiply(blocked.shape[::-1], TILE * scale))
    sim.add_obstacle(ef.TileMap(blocked, TILE * scale))
    return sim


def wall_with_doors(*doors, rows=15, columns=40, thickness=1):
    """Across the middle. Each door is a row, or a slice of them."""
    blocked = np.zeros((rows, columns), bool)
    blocked[:, (columns - thickness + 1) // 2 :][:, :thickness] = True
    for door in doors:
        blocked[door] = False
    return blocked


def middle_of(column, row):
    return (column + 0.5) * TILE, (row + 0.5) * TILE


def block(columns, rows, corner, spacing=14.0):
    return np.mgrid[:columns, :rows].reshape(2, -1).T * spacing + corner


def send(sim, flock, starts, goals, stop_within=0.0):
    """`goals` is an entity, a point, or a point each."""
    entities = sim.spawn(flock, positions=starts, velocities=(0,) * sim.dims)
    for entity, goal in zip(entities, goals if np.ndim(goals) == 2 else [goals] * len(entities), strict=True):
        esper.add_component(entity, ef.Target(goal, stop_within))
    return entities


def until_arrived(sim, entities, limit, dt=1 / 60, each=None):
    """Returns the seconds that it took."""
    arrived, blocked, began = Heard("boid_arrived"), Heard("boid_blocked"), sim.time
    while not set(arrived) >= set(entities):
        esper.process(dt)
        assert not set(blocked) & set(entities)
        assert sim.time < began + limit, f"{len(set(arrived))} of {len(entities)} have arrived"
        if each:
            each()
    return sim.time - began


def until_still(sim, limit, dt=1 / 60):
    began = moved_at = sim.time
    while sim.time < moved_at + 1:
        esper.process(dt)
        moved_at = sim.time if sim.boids.velocity.any() else moved_at
        assert moved_at < began + limit, "some are still moving"
