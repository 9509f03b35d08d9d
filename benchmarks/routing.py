"""Routes: one at a time beside Detour, and within steps."""

import time
from contextlib import contextmanager
from functools import partial

import esper
import maps
import numpy as np
from maps import TILE
from navmesh import navmesh
from timing import RUNS, Row, empty_world, flock_step, in_turns, step, times

import ecsflock as ef
from ecsflock.engine.navigation.router import Router
from ecsflock.systems.guidance.ways import Detour, DetourTable

ROUTING = ("survey", "route", "detour", "charting", "plug", "jam")  # the systems that do it


@contextmanager
def on_map(blocked):
    with empty_world():
        sim = ef.Simulation(np.multiply(blocked.shape[::-1], TILE))
        sim.add_obstacle(tiles := ef.TileMap(blocked, TILE))
        yield sim, tiles


def chart_whole_map(sim):
    """A boid stands by while the steps prepare the map. Returns the milliseconds that they spent on that."""
    flock = sim.add_flock("charted")
    [boid] = sim.spawn(flock, positions=[(0, 0)])
    esper.add_component(boid, ef.Kinematic())
    spent = 0.0
    while not sim.time or not sim._store.state(Router).has_work_left:
        step()
        spent += sum(map(sim.timings.get, ROUTING))
    sim.remove_flock(flock)
    return 1e3 * spent


def _median_ms(ask, trips):
    taken = []
    for trip in trips:
        start = time.perf_counter()
        ask(*trip)
        taken.append(time.perf_counter() - start)
    return 1e3 * np.median(taken)


def find_route():
    for name, blocked, starts, goals, shortest in maps.all_maps():
        trips = list(zip(map(tuple, starts.tolist()), map(tuple, goals.tolist()), strict=True))
        with on_map(blocked) as (sim, _), navmesh(blocked) as (recast, detour):
            prepared = chart_whole_map(sim)
            ours = partial(sim.find_route, flock=sim.add_flock("a"))
            # Each trip is asked once of each, in turns.
            turns = [[_median_ms(ask, trips[first::RUNS]) for ask in (ours, detour)] for first in range(RUNS)]
            routes = [ours(*trip) for trip in trips]
            assert all(route.reached for route in routes)
            assert np.mean([detour(*trip) > 0 for trip in trips]) > 0.9, "the peer is not doing the same work"
        our_median, their_median = np.median(turns, axis=0)
        lengths = np.array([route.length for route in routes]) / shortest
        yield Row(f"find_route, {name}", our_median, "Detour", their_median, 1)
        yield Row(f"its length, {name}: mean", lengths.mean(), "the shortest", 1, 1.02, "times")
        yield Row(f"its length, {name}: worst", lengths.max(), "the shortest", 1, 1.12, "times")
        yield Row(f"preparing {name}", prepared, "Recast", recast, 1 / 5)


def _steps_after_orders(blocked):
    """The worst step less an ordinary one, on a map that has not been prepared, while a tile changes now and then."""
    starts, goals = np.split(maps.places(blocked, 220), 2)
    with on_map(blocked) as (sim, tiles):
        boids = sim.spawn(sim.add_flock("single"), positions=starts[10:])
        squads = [sim.add_flock(str(number), ef.Square()) for number in range(10)]
        for squad, start in zip(squads, starts, strict=False):
            sim.spawn(squad, 25, at=start)
        times(step, 2)
        for squad, goal in zip(squads, goals, strict=False):
            squad.move_to(goal)
        for boid, goal in zip(boids, goals[10:], strict=True):
            esper.add_component(boid, ef.Target(goal))
        taken = []
        for column, row in (maps.places(blocked, 30, seed=4) // TILE).tolist():
            taken += times(step, 50)
            tiles.set(column, row, True)
        return np.array(taken)


def long_steps():
    for make, side in ((maps.caves, 256), (maps.caves, 2048), (maps.rubble, 2048), (maps.maze, 2048)):
        # Runs repeat, so the least time of each step leaves out the machine's own pauses.
        blocked = make(side)
        taken = np.min([_steps_after_orders(blocked) for _ in range(3)], axis=0)
        [free] = in_turns(partial(flock_step, 100_000))
        work = f"worst step after orders and changed tiles, {make.__name__} {side}"
        yield Row(work, taken.max(), "an ordinary step and one of 100,000", np.quantile(taken, 0.05) + free, 1)


def mass_orders():
    for name, blocked, *_ in maps.all_maps():
        starts, goals = np.split(maps.places(blocked, 2000), 2)
        with on_map(blocked) as (sim, _):
            chart_whole_map(sim)
            flock = sim.add_flock("a")
            for boid, goal in zip(sim.spawn(flock, positions=starts), goals, strict=True):
                esper.add_component(boid, ef.Target(goal))
            began = sim.time
            has_moved = np.zeros(len(starts), bool)
            while not has_moved.all():
                step()
                has_moved |= np.linalg.norm(flock.positions - starts, axis=1) > flock.radius / 2
            yield Row(f"1,000 Targets at once, {name}: all move", sim.time - began, "half a second", 0.5, 1, "s")
            times(step, max(0, 6 - round((sim.time - began) * 60)))
            while waiting_for_a_first_route(sim, began):
                step()
            yield Row(f"1,000 Targets at once, {name}: all have routes", sim.time - began, "half a second", 0.5, 1, "s")


def waiting_for_a_first_route(sim, since):
    detours = sim._store.table(DetourTable)
    return ((detours.status == Detour.LOST) & (detours.asked < since * 60 + 7)).any()


def horde():
    blocked = maps.caves(256)
    blocked[126:130] = False
    with on_map(blocked) as (sim, _):
        place = ef.Position(500, 128 * TILE)
        player = esper.create_entity(place, ef.Velocity(120, 0), ef.FlockMember(sim.add_flock("hero")), ef.Kinematic())
        scattered = maps.places(blocked, 20_000) + np.random.default_rng(0).uniform(-3, 3, (20_000, 2))
        for boid in sim.spawn(sim.add_flock("horde"), positions=scattered):
            esper.add_component(boid, ef.Target(player))
        whole = routing = 0.0
        for _ in range(900):
            place.x += 2
            step()
            timings = sim.timings
            whole += sum(timings.values())
            routing += sum(map(timings.get, ROUTING))
    yield Row("20,000 chasing a moving player: routing", routing / 0.9, "the step", whole / 0.9, 1 / 5)
