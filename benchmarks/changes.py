"""Rows for keeping in step with esper, and for rollback."""

import itertools
import statistics
from functools import partial

import esper
import numpy as np
from timing import Row, empty_world, flock_step, flocking, in_turns, step, times, workload

import ecsflock as ef

FEW, MANY = 1000, 100_000
EACH_STEP = 100


class Health(ef.Data):
    points: float = 1


def extras(x, y, laden):
    return [Health(), ef.Target((x, y))] if laden else []


def game(flock, boids, side, laden):
    """Returns a function that makes one frame's calls: boids and bullets are created, and as many deleted."""
    rng = np.random.default_rng(0)
    boids = rng.permutation(boids).tolist()
    doomed = iter(boids)
    bullets = []

    def calls():
        for entity in [*itertools.islice(doomed, EACH_STEP), *bullets]:
            esper.delete_entity(entity, immediate=True)
        bullets.clear()
        for x, y in rng.uniform(0, side, (EACH_STEP, 2)).tolist():
            boid = ef.Position(x, y), ef.Velocity(60.0, 0.0), ef.FlockMember(flock), *extras(x, y, laden)
            boids.append(esper.create_entity(*boid))
            bullets.append(esper.create_entity(ef.Position(x, y)))

    return calls


def added_by_us(count, laden):
    """A frame with those calls, less a frame in which the same calls go to a world with no simulation."""
    side, positions, _ = workload(count)
    with flocking(count) as sim:
        flock = sim.flocks["0"]
        for entity, (x, y) in zip(flock.entities, positions.tolist(), strict=True):
            for component in extras(x, y, laden):
                esper.add_component(entity, component)
        calls = {"benchmark": game(flock, flock.entities, side, laden)}
        esper.switch_world("bare")
        boids = [
            esper.create_entity(ef.Position(x, y), ef.Velocity(), ef.FlockMember(flock), *extras(x, y, laden))
            for x, y in positions.tolist()
        ]
        calls["bare"] = game(flock, boids, side, laden)
        worlds = itertools.cycle(calls)

        def frame():
            esper.switch_world(world := next(worlds))
            calls[world]()
            esper.switch_world("benchmark")
            step()

        taken = times(frame, 200, 10)
        esper.delete_world("bare")
    return statistics.median(np.subtract(taken[::2], taken[1::2]))


def churn():
    for laden in (False, True):
        work = f"what we add to 200 births and deaths among 100,000{', with Data and Targets' * laden}"
        many, few, steady = in_turns(*(partial(added_by_us, n, laden) for n in (MANY, FEW)), partial(flock_step, MANY))
        yield Row(work, many, "a steady step", steady, 1 / 2)
        yield Row(work, many, "among 1,000", few, 1.5)


def rollback():
    with empty_world():
        sim = ef.Simulation()
        for index in range(20):
            sim.spawn(flock := sim.add_flock(str(index), formation=ef.Square()), 100, at=(0, 300 * index))
            flock.move_to((1e5, 300 * index))
        times(step, 90)
        assert all(flock.state == "marching" for flock in sim.flocks.values())
        checkpoint = sim.checkpoint()

        def after_a_step(call):
            """As in a game, where nothing is left over from the last such call."""
            turns = itertools.cycle([step, call])
            return statistics.median(times(lambda: next(turns)(), 100)[1::2])

        calls = {"checkpoint": sim.checkpoint, "rewind": partial(sim.rewind, checkpoint), "checksum": sim.checksum}
        a_step, *others = in_turns(*(partial(after_a_step, call) for call in (step, *calls.values())))
    for name, ours in zip(calls, others, strict=True):
        yield Row(f"a {name} of 2,000 marching", ours, "their step", a_step, 1)
