"""Scenes whose checksums are the same on every machine. Between them they use all that is built in.

When motion changes on purpose, `python tests/pinned.py` renews the checksums.
"""

import json
from functools import partial
from pathlib import Path

import esper
import numpy as np
from crowd_scenes import block, on_tiles, send, wall_with_doors
from scenes import Morale, battle

import ecsflock as ef
from ecsflock import scenarios
from ecsflock.components import SHAPES
from ecsflock.models import MODELS
from ecsflock.systems import BEHAVIORS

PINNED = Path(__file__).parent / "fixtures" / "checksums.json"
STEPS_BETWEEN_SUMS = 60


def campaign():
    """A game: it asks questions, and acts on the answers."""
    sim = battle()
    red, host, birds = (sim.flocks[name] for name in ("red", "host", "birds"))
    yield sim
    guards = sim.add_flock("guards", formation=ef.Line(spacing=11), frozen=True, team="red")
    sim.spawn(guards, 12, at=(500, 700))
    cart = esper.create_entity(ef.Position(200, 1200))
    scouts = sim.group(host.entities[:25], "scouts")
    scouts.follow(cart, 30)
    host.formation = ef.Diamond()
    esper.add_component(birds.entities[0], ef.Kinematic())
    for entity in birds.entities[1:12]:
        esper.add_component(entity, ef.Target((1500, 200)))
    yield sim
    for _ in range(3):
        for entity in sim.in_circle(host.center, 45)[::3]:
            esper.delete_entity(entity)
        for hunter, prey in list(sim.nearest_enemies(400, birds).items())[-4:]:
            esper.add_component(hunter, ef.Target(prey, 20))
        for entity in sim.in_rect((0, 0), red.center)[:3]:
            esper.add_component(entity, Morale(ef.Measures(birds).milling))
        esper.delete_entity(sim.nearest(red.center))
        sim.spawn(red, 2, at=(100, 100), rank=1)
        next(iter(sim.obstacles.values())).move((3, 0))
        yield sim
    esper.delete_entity(cart)
    red.patrol([(300, 400), (600, 900)])
    scouts.move_to((1500, 400))
    yield from [sim] * 15


def drill(dims):
    """Each shape marches and turns."""
    sim = ef.Simulation((4000, 1000, 400)[:dims], "wrap")
    for place, (name, kind) in enumerate(SHAPES.items()):
        x = 370 * place + 0.1
        arguments = {"along": [[(x, 100), (x + 70, 130), (x + 120, 90)]], "ring": [True]}.get(name, [])
        if name != "along" or dims == 2:
            flock = sim.add_flock(name, kind(*arguments), turn=["auto", "wheel", "reform", "fixed"][place % 4])
            sim.spawn(flock, 13 + place, at=(x, 100, 200)[:dims], facing=place * 0.7)
            flock.move_to((x + 90, 900, 120)[:dims], facing=place - 4.1)
    yield from [sim] * 6


def behaviors(dims):
    """Each behavior has a flock of its own."""
    sim = ef.Simulation((900, 700, 500)[:dims], "wrap" if dims == 2 else "contain", seed=dims)
    sim.add_obstacle(ef.Circle((400, 300, 200)[:dims], 50))
    [leader] = sim.spawn(sim.add_flock("leader"), 1)
    arguments = {
        ef.Wander: [0.7],
        ef.FollowPath: [sim.rng.random((5, dims)) * 500, 30, True],
        ef.FollowField: [sim.rng.random((6,) * dims + (dims,)) - 0.5, 90],
        ef.Seek: ["leader"],
    }
    for name, kind in BEHAVIORS.items():
        sim.spawn(flock := sim.add_flock(name, view_angle=4.0, solid=len(name) > 6), 25)
        sim.add(kind(*arguments.get(kind, [leader])), flocks=flock)
    yield from [sim] * 5


def model(name, dims):
    sim = ef.Simulation((300,) * dims, "wrap", model=name)
    sim.spawn(sim.add_flock("ours"), 60)
    sim.spawn(sim.add_flock("theirs"), 10, at=(150,) * dims)
    yield from [sim] * 3


def scrum():
    """Crowds meet at doors, one of them guarded, with a giant, vehicles, blows and a slow field."""
    sim = on_tiles(*wall_with_doors(3, 7, 12, thickness=3))
    ends = block(4, 10, (180, 50)), block(4, 10, (420, 50))
    crowd = send(sim, sim.add_flock("crowd"), np.vstack(ends), np.vstack(ends[::-1]))
    send(sim, sim.add_flock("guard"), [(328, 120)], (328, 120))
    send(sim, sim.add_flock("giant", radius=14), [(60, 60)], crowd[0])
    send(sim, sim.add_flock("tanks", turn_rate=1.3), block(2, 3, (560, 40), 20), (500, 200))
    sim.spawn(cars := sim.add_flock("cars", ef.Line(), turn_radius=20), 3, at=(60, 160))
    cars.move_to((100, 100), facing=2)
    for second in range(10):
        sim.push(crowd[second::20], (150, -90))
        sim.boids.speed_scale = np.where(sim.boids.position[:, 1] > 200, 0.5, 1)
        yield sim


def multitude():
    """So many that threads share the work, and rows are sorted by place."""
    sim = ef.Simulation((2500, 2500), "wrap")
    sim.spawn(sim.add_flock("birds", solid=True), 9000)
    square = sim.add_flock("block", ef.Square(), radius=2)
    sim.spawn(square, positions=np.mgrid[0:400:10, 0:300:10].reshape(2, -1).T)  # a grid is full of ties
    yield from [sim] * 3


def shipped(name):
    yield from [ef.Simulation.from_scenario(name)] * 5


SCENES = {
    "campaign": campaign,
    "multitude": multitude,
    "scrum": scrum,
    **{f"{scene.__name__} in {dims}D": partial(scene, dims) for scene in (drill, behaviors) for dims in (2, 3)},
    **{f"{name} in {dims}D": partial(model, name, dims) for name in MODELS for dims in (2, 3)},
    **{f"scenario {name}": partial(shipped, name) for name in scenarios.shipped()},
}


def checksums_of(name, each_step=lambda: None):
    """Each stands for all the steps so far, so the first that differs shows when two runs parted."""
    sums = []
    for sim in SCENES[name]():
        sums.append(f"{sim.checksum():016x}")
        for _ in range(STEPS_BETWEEN_SUMS):
            each_step()
            esper.process()
    sums.append(f"{sim.checksum():016x}")
    sim.close()
    return " ".join(sums)


def all_checksums():
    return {name: checksums_of(name) for name in SCENES}


def pinned_checksums():
    return json.loads(PINNED.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PINNED.write_text(json.dumps(all_checksums(), indent=1) + "\n", encoding="utf-8")
