"""A program that raises KeyboardInterrupt at seeded lines of one kind of work, and checks what is left."""

import itertools
import sys

import esper
import numpy as np
from scenes import Morale

import ecsflock as ef

POINTS = 60


def scene():
    sim = ef.Simulation((900, 900), auto=False)
    sim.add_obstacle(ef.Wall((400, 100), (400, 500)))
    red = sim.add_flock("red", ef.Square())
    sim.spawn(red, 12, at=(200, 300))
    red.move_to((600, 300))
    birds = sim.spawn(sim.add_flock("birds"), 12)
    for bird, quarry in zip(birds[:4], red.entities, strict=False):
        esper.add_component(bird, Morale(0.5))
        esper.add_component(bird, ef.Target(quarry))
    sim.step()
    return sim


def churn(sim):
    red, birds = sim.flocks.values()
    doomed, replaced = [*red.entities[:2], birds.entities[0]], birds.entities[5]
    for entity in doomed:
        esper.delete_entity(entity, immediate=True)
    esper.add_component(replaced, ef.Position(9, 9))
    esper.add_component(replaced, ef.FlockMember(red))
    for place in range(9):
        esper.create_entity(ef.Position(place, 50), ef.Velocity(), ef.FlockMember(birds), Morale(), ef.Body(radius=3))


def prepared(sim, work):
    snapshot, checkpoint = sim.snapshot(), sim.checkpoint()
    if work != "spawn":
        churn(sim)
    if work in ("step", "restore", "rewind"):
        len(sim.boids)
    return {
        "spawn": lambda: sim.spawn("birds", 40),
        "sync": lambda: len(sim.boids),
        "step": lambda: [sim.step() for _ in range(8)],
        "restore": lambda: sim.restore(snapshot),
        "rewind": lambda: sim.rewind(checkpoint),
    }[work]


def lines_run(call, interrupt_at=None):
    lines = itertools.count()

    def trace(frame, event, _):
        if not frame.f_globals.get("__name__", "").startswith(("ecsflock", "esper")):
            return None
        if event == "line" and next(lines) == interrupt_at:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(None)
    return next(lines)


def check(sim):
    sim.step()
    members = dict(esper.get_component(ef.FlockMember))
    assert sorted(sim.boids.entity) == sorted(members)
    for flock in sim.flocks.values():
        assert sorted(flock.entities) == sorted(entity for entity, member in members.items() if member.flock is flock)
        assert flock.count == len(flock.entities)
    for entity, position in zip(sim.boids.entity.tolist(), sim.boids.position.tolist(), strict=True):
        assert list(esper.component_for_entity(entity, ef.Position)) == position
    sim.restore(sim.snapshot())
    for _ in range(200):
        sim.step(0.1)
        if not sim.flocks["red"].busy:
            break
    assert sim.flocks["red"].state == "arrived"


def survives(work, line):
    esper.switch_world(f"at line {line}")
    sim = scene()
    try:
        lines_run(prepared(sim, work), line)
    except KeyboardInterrupt:
        check(sim)
        return True
    return False


def length_of(work):
    with scene() as sim:
        return lines_run(prepared(sim, work))


if __name__ == "__main__":
    work = sys.argv[1]
    length = min(length_of(work) for _ in range(2))  # the first time fills caches
    lines = np.random.default_rng(0).choice(length, POINTS, replace=False).tolist()
    print(f"survived {sum(survives(work, line) for line in lines)} interrupts")
