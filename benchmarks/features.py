"""Time every other feature at a usual size and at ten times that, to find what grows faster than its job.

python benchmarks/features.py [WORD]
"""

import statistics
import sys
from dataclasses import dataclass

import esper
import numpy as np
import screens
from timing import flocking, step, times

import ecsflock as ef
from ecsflock.components import SHAPES

USUAL = 2000


def stepping(prepare, steps=40):
    def run(sim, flock):
        step()
        prepare(sim, flock)
        return times(step, steps)

    return run


def calling(call):
    def run(sim, flock):
        step()
        return times(lambda: call(sim, flock), 5, 1)

    return run


def behavior(make):
    return stepping(lambda sim, flock: sim.add(make(sim, flock.entities[0])))


def shape(kind):
    def prepare(sim, flock):
        flock.formation = kind([(0, 50), (sim.size[0] / 2, 90), (sim.size[0] - 99, 50)]) if kind is ef.Along else kind()

    return stepping(prepare, 90)


def rocks(sim, flock):
    for center in sim.rng.uniform(0, sim.size, (flock.count // 50, 2)):
        sim.add_obstacle(ef.Polygon(center + np.array([(0, 0), (40, 5), (20, 15), (10, 40)])))


def chase_round_rocks(sim, flock):
    rocks(sim, flock)
    for entity in flock.entities:
        esper.add_component(entity, ef.Target(np.divide(sim.size, 2)))


def moving_rock(sim, flock):
    rocks(sim, flock)
    rock = next(iter(sim.obstacles.values()))
    return times(lambda: (rock.move((1, 0)), step()), 40, 1)


def losses(sim, flock):
    sim.remove_flock(flock)
    block = sim.add_flock("block", formation=ef.Square(spacing=12))
    doomed = sim.rng.permutation(sim.spawn(block, round(sim.size[0] ** 2 / 393), at=np.divide(sim.size, 2))).tolist()
    times(step, 40)
    return times(lambda: (esper.delete_entity(doomed.pop()), step()), 40)


def rally(sim, flock):
    """Squads of 200, all sent to the middle. Each but the first finds its goal taken."""
    for squad in np.array_split(np.array(flock.entities)[flock.positions[:, 0].argsort()], flock.count // 200):
        sim.group(squad.tolist()).move_to(np.divide(sim.size, 2))
    return times(step, 600)


def targets_again(sim, flock):
    def frame():
        for entity in flock.entities:
            esper.add_component(entity, ef.Target((50.0, 50.0)))
        step()

    return times(frame, 10, 1)


@dataclass
class Place:
    x: float
    y: float


def mirrored(sim, flock):
    sim.mirror(Place)
    for entity, position in zip(flock.entities, flock.positions.tolist(), strict=True):
        esper.add_component(entity, Place(*position))


def measure(sim, flock):
    measures = ef.Measures(flock)
    return (measures.polarization, measures.milling, measures.nearest_distance, measures.groups, measures.slot_error)


FEATURES = {
    "free flock": stepping(lambda sim, flock: None),
    **{
        kind.__name__: behavior(lambda sim, first, kind=kind: kind(first))
        for kind in (ef.Seek, ef.Flee, ef.Pursue, ef.Evade, ef.FollowLeader)
    },
    "Wander": behavior(lambda sim, first: ef.Wander()),
    "FollowPath": behavior(lambda sim, first: ef.FollowPath(sim.rng.uniform(0, sim.size, (12, 2)))),
    "FollowField": behavior(lambda sim, first: ef.FollowField(sim.rng.normal(size=(64, 64, 2)), sim.size[0] / 64)),
    **{f"forming {name}": shape(kind) for name, kind in SHAPES.items()},
    "crowd order": stepping(lambda sim, flock: flock.move_to((50, 50)), 90),
    "many squads to one point": rally,
    "a new Target for each, every step": targets_again,
    "a loss every step": losses,
    "obstacles": stepping(rocks),
    "a moving obstacle": moving_rock,
    "Targets among obstacles": stepping(chase_round_rocks, 90),
    "vehicles among obstacles": stepping(
        lambda sim, flock: (flock.configure(turn_radius=30), chase_round_rocks(sim, flock)), 90
    ),
    "push": calling(lambda sim, flock: sim.push(flock.entities, (50, 0))),
    "mirror": stepping(mirrored),
    "in_circle": calling(lambda sim, flock: sim.in_circle((99, 99), 200)),
    "in_rect": calling(lambda sim, flock: sim.in_rect((0, 0), (300, 300))),
    "nearest": calling(lambda sim, flock: sim.nearest((99, 99))),
    "neighbors(k=8)": calling(lambda sim, flock: sim.boids.neighbors(k=8)),
    "nearest_enemies": calling(lambda sim, flock: sim.nearest_enemies()),
    "group": calling(lambda sim, flock: sim.group(sim.boids.entity[::2].tolist())),
    "Measures": calling(measure),
    "snapshot": calling(lambda sim, flock: sim.snapshot()),
    "snapshot and restore": calling(lambda sim, flock: sim.restore(sim.snapshot())),
    "recording a frame of .gif": screens.recording(".gif"),
    "recording a frame of .mp4": screens.recording(".mp4"),
    "the demo's panel": screens.panel(),
    "the demo's panel with plots": screens.panel("Measures", "Timings"),
    **{model: stepping(lambda sim, flock: None, 10) for model in ("reynolds", "woodcock", "classroom")},
}

if __name__ == "__main__":
    print(f"| Feature | {USUAL:,}: median | worst | {10 * USUAL:,}: median | worst |\n|---|---|---|---|---|")
    for name, run in FEATURES.items():
        if "".join(sys.argv[1:]) in name:
            model, figures = name if name in ("reynolds", "woodcock", "classroom") else None, []
            for count in (USUAL // 10, USUAL, 10 * USUAL):  # the first only warms up
                with flocking(count, flocks=2 if "enemies" in name else 1, model=model) as sim:
                    taken = run(sim, sim.flocks["0"])
                figures += [statistics.median(taken), max(taken)]
            print(f"| {name} | " + " | ".join(f"{figure:.3g}" for figure in figures[2:]) + " |", flush=True)
