"""Random crowds of mixed sizes and teams, on random maps."""

import os

import esper
import numpy as np
import pytest
from helpers import Heard
from scipy import ndimage
from scipy.spatial.distance import cdist

import ecsflock as ef

TILE, COLUMNS, ROWS = 16, 36, 26
SEEDS = range(int(os.environ.get("CROWD_SEEDS", "8")))


def random_map(rng):
    if rng.random() < 0.5:
        noise = ndimage.gaussian_filter(rng.normal(size=(ROWS, COLUMNS)), rng.uniform(0.6, 1.8))
        return noise > np.quantile(noise, rng.uniform(0.7, 0.9))
    blocked = np.zeros((ROWS, COLUMNS), bool)
    for column in range(8, COLUMNS - 4, 9):
        thickness = rng.integers(1, 5)
        blocked[:, column : column + thickness] = True
        for row in rng.integers(ROWS - 2, size=rng.integers(1, 4)):
            blocked[row : row + rng.integers(1, 4), column : column + thickness] = False
    return blocked


def room_at_each_unit(blocked):
    return ndimage.distance_transform_edt(~blocked.repeat(TILE, 0).repeat(TILE, 1)) - 0.5


def scattered(rng, room, radii):
    """A place for each, clear of walls and of the others."""
    places = np.empty((0, 2))
    for radius in radii:
        spots = rng.permutation(np.argwhere(room[8:-8, 8:-8] > radius + 1))[:200, ::-1] + 8.5
        is_clear = (cdist(spots, places) > 1.1 * (radius + radii[: len(places)])).all(axis=1)
        places = np.vstack([places, spots[is_clear][0]])
    return places


def has_way(sim, room, row, goal):
    """With a quarter to spare, past the walls and the enemies that are at rest."""
    boids = sim.boids
    room = room.copy()
    y, x = np.indices(room.shape) + 0.5
    is_in_the_way = (boids.team != boids.team[row]) & (np.linalg.norm(boids.velocity, axis=1) < 5)
    for (at_x, at_y), radius in zip(boids.position[is_in_the_way], boids.radius[is_in_the_way], strict=True):
        near = np.s_[max(int(at_y) - 32, 0) : int(at_y) + 32, max(int(at_x) - 32, 0) : int(at_x) + 32]
        room[near] = np.minimum(room[near], np.hypot(x[near] - at_x, y[near] - at_y) - radius)
    regions = ndimage.label(room > 1.25 * boids.radius[row] + 1)[0]
    is_near = np.hypot(x - boids.position[row, 0], y - boids.position[row, 1]) < 0.5 * boids.radius[row]
    at_goal = regions[int(goal[1]), int(goal[0])]
    return at_goal != 0 and at_goal in regions[is_near]


def deepest_overlap(sim):
    touching = sim.boids.radius + sim.boids.radius[:, None]
    return (1 - cdist(sim.boids.position, sim.boids.position) / touching - np.eye(len(touching))).max()


def crowd(seed):
    rng = np.random.default_rng(seed)
    blocked = random_map(rng)
    room = room_at_each_unit(blocked)
    sim = ef.Simulation((COLUMNS * TILE, ROWS * TILE), auto=False)
    sim.add_obstacle(ef.TileMap(blocked, TILE))
    teams = [sim.add_flock(str(number)) for number in range(rng.integers(1, 4))]
    radii = rng.choice([3.0, 5.0, 7.0, 12.0], rng.integers(20, 70), p=[0.2, 0.55, 0.2, 0.05])
    goals = scattered(rng, room, radii)
    goals[rng.random(len(radii)) < rng.choice([0, 0.4])] = goals[0]
    for start, goal, radius in zip(scattered(rng, room, radii), goals, radii, strict=True):
        body = ef.Body(radius=radius, max_speed=rng.uniform(70, 130))
        member = ef.FlockMember(teams[rng.integers(len(teams))])
        esper.create_entity(ef.Position(start), ef.Velocity(), member, body, ef.Target(goal))
    return sim, blocked, room, goals, rng.choice([1 / 20, 1 / 60])


@pytest.mark.parametrize("seed", SEEDS)
def test_every_errand_ends_truly_with_no_overlap_and_all_come_to_rest(seed):
    sim, _, room, goals, dt = crowd(seed)
    entities = sim.boids.entity.tolist()
    arrived, blocked = Heard("boid_arrived"), Heard("boid_blocked")
    ended = set()
    still_since = 0.0
    while len(ended) < len(entities) or sim.time < still_since + 2:
        sim.step(dt)
        assert sim.time < 120, f"{len(ended)} of {len(entities)} have ended"
        assert deepest_overlap(sim) < 0.01
        for row in map(entities.index, blocked):
            assert not has_way(sim, room, row, goals[row]), f"row {row} is blocked at {sim.time:.1f} s"
        for row in map(entities.index, arrived):
            at = sim.boids.position[row]
            others = np.linalg.norm(sim.boids.position - at, axis=1) / (sim.boids.radius + sim.boids.radius[row])
            is_packed = np.sort(others)[1] < 1.4
            assert is_packed or np.linalg.norm(at - goals[row]) < 2 * sim.boids.radius[row]
        ended.update(arrived, blocked)
        arrived.clear()
        blocked.clear()
        still_since = sim.time if sim.boids.velocity.any() else still_since
