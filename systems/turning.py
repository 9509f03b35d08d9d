"""Which way each boid faces."""

import math

import numpy as np

from ecsflock.components import (
    LIGHT,
    MEDIUM,
    TINY,
    BoidTable,
    GoalTable,
    Role,
    Store,
    dot,
    left_of,
    length,
    parallel,
    single,
    unit,
)

from .system import Phase, System

_TURN_RATE = 9.0  # radians a second


class TurningSystem(System):
    """A free boid faces the way it moves. A guided one turns smoothly, to its slot's facing once there."""

    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        census = store.census
        if census.free or census.fixed:
            _face_velocity(store.boids, range(len(store.boids)))
        if census.slots or census.targets:
            _turn(store.boids, store.table(GoalTable), _TURN_RATE * store.clock.dt, range(len(store.boids)))


@parallel(LIGHT)
def _face_velocity(boids: BoidTable, rows: range) -> None:
    for row in rows:
        velocity, before = single(boids.velocity[row]), boids.heading[row]
        speed = length(velocity)
        after = velocity * (np.float32(1) / (speed + TINY))
        boids.heading[row] = after if (speed > np.float32(1e-12)) & (boids.role[row] < Role.SLOT) else before


@parallel(MEDIUM)
def _turn(boids: BoidTable, goals: GoalTable, most: float, rows: range) -> None:
    cos, sin = math.cos(most), math.sin(most)
    for row in rows:
        if boids.role[row] < Role.SLOT:
            continue
        heading, wanted, velocity = boids.heading[row], goals.facing[row], single(boids.velocity[row])
        if dot(wanted, wanted) == 0:
            if dot(velocity, velocity) < (0.05 * boids.max_speed[row]) ** 2:
                continue
            wanted = unit(velocity)
        if dot(heading, wanted) < cos:
            aside = wanted - heading * dot(heading, wanted)
            aside = aside if dot(aside, aside) > 1e-10 else left_of(heading)
            wanted = unit(heading * cos + unit(aside) * sin)
        boids.heading[row] = wanted
