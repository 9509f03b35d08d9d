"""Rows for formations, solid bodies and routes."""

import math
from functools import partial

import esper
import maps
import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from timing import DT, RUNS, Row, compared, empty_world, flock_step, median, step, times, workload

import ecsflock as ef


def change_shape(count, scattered):
    """The slowest step, the time of all the steps that deal slots, and the members' starts and slots."""
    with empty_world():
        sim = ef.Simulation()
        flock = sim.add_flock("a", formation=None if scattered else ef.Square())
        if scattered:
            sim.spawn(flock, positions=np.random.default_rng(1).uniform(0, 20 * math.sqrt(count), (count, 2)))
        else:
            sim.spawn(flock, count, at=(0, 0))
            times(step, 40)
        start, before = flock.positions, flock.slot_positions
        flock.formation = ef.Square() if scattered else ef.Wedge()
        taken = times(step, 1)
        while np.median(np.abs(flock.slot_positions - (flock.positions if scattered else before))) < 1e-3:
            taken += times(step, 1)
        return (
            max(taken + times(step, 30)),
            sum(taken),
            start - start.mean(axis=0),
            flock.slot_positions - flock.slot_positions.mean(axis=0),
        )


def assignment():
    for name, scattered in (("square to wedge", False), ("scatter to square", True)):
        worst, total, members, slots = min((change_shape(2000, scattered) for _ in range(RUNS)), key=lambda run: run[0])
        costs = cdist(members, slots, "sqeuclidean")
        exact = min(times(partial(linear_sum_assignment, costs), RUNS))
        yield Row(f"{name}, 2,000: worst step", worst, "linear_sum_assignment", exact, 1 / 25)
        yield Row(
            f"{name}, 2,000: cost",
            np.trace(costs) / 2000,
            "the least",
            costs[linear_sum_assignment(costs)].mean(),
            1.02,
            "units²",
        )
        large = min((change_shape(20_000, scattered) for _ in range(RUNS)), key=lambda run: run[0])
        yield Row(f"{name}, 20,000: worst step", large[0], "2,000", worst, 15)
        yield Row(f"{name}, 20,000: all dealing steps", large[1], "2,000", total, 15)


def marching_step():
    with empty_world():
        sim, rng = ef.Simulation(), np.random.default_rng(1)
        for index in range(1000):
            at = np.multiply(divmod(index, 32), 400)
            sim.spawn(flock := sim.add_flock(str(index), formation=ef.Square()), 50, at=at)
            flock.move_to(at + rng.uniform((2700, -300), (3300, 300)))
        times(step, 90)
        assert all(flock.state == "marching" for flock in sim.flocks.values())
        return median(step, 30)


def marching():
    free = partial(flock_step, 50_000)
    yield compared("1,000 formations of 50, marching", marching_step, "a free flock of 50,000", free, 4)


def solid():
    import pyrvo

    side, positions, _ = workload(10_000)
    targets = np.random.default_rng(2).uniform(0, side, positions.shape)

    def ours():
        with empty_world():
            flock = ef.Simulation().add_flock("a")
            for position, target in zip(positions, targets, strict=True):
                esper.create_entity(ef.Position(position), ef.Velocity(), ef.FlockMember(flock), ef.Target(target))
            return median(step, 30, 30)

    def theirs():
        peer = pyrvo.RVOSimulator()
        peer.set_time_step(DT)
        peer.set_agent_defaults(50, 10, 1.0, 1.0, 5.0, 100.0)
        for position, way in zip(positions, targets - positions, strict=True):
            peer.set_agent_pref_velocity(peer.add_agent(tuple(position)), tuple(100 * way / np.linalg.norm(way)))
        return median(peer.do_step, 30, 30)

    yield compared("10,000 solid boids crossing", ours, "RVO2", theirs, 1 / 10)


def scipy_search(tiles, source):
    """The time of one Dijkstra search of the open tiles."""
    graph = maps.tile_graph(tiles)
    return median(lambda: dijkstra(graph, indices=np.ravel_multi_index(source, tiles.shape), return_predecessors=True))


def crossing(tiles, places):
    """The time of each of 50 orders, and then of each step for 100 seconds."""
    with empty_world():
        sim = ef.Simulation((256 * 20, 256 * 20))
        sim.add_obstacle(ef.TileMap(tiles, 20))
        for index, at in enumerate(places[:50]):
            sim.spawn(sim.add_flock(str(index), formation=ef.Square()), 25, at=at)
        times(step, 120)
        orders = zip(sim.flocks.values(), places[50:], strict=True)
        return [median(partial(flock.move_to, goal), 1, 0) for flock, goal in orders] + times(step, 6000)


def routes():
    tiles = maps.caves(256)
    roomy = np.argwhere(ndimage.distance_transform_edt(np.pad(~tiles, 1))[1:-1, 1:-1] > 4)
    places = (np.random.default_rng(2).permutation(roomy)[:100, ::-1] + 0.5) * 20
    runs, searches = zip(*((crossing(tiles, places), scipy_search(tiles, roomy[0])) for _ in range(RUNS)), strict=True)
    allowed = min(np.median(taken[200:500]) for taken in runs) + 2 * min(searches)
    work = "50 formations on 256 x 256 tiles: worst step or order"
    yield Row(work, min(map(max, runs)), "a step and two searches", allowed, 1)
