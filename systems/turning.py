"""Which way each boid faces."""

import math

import numpy as np

from ecsflock.components import (
    TINY,
    BoidTable,
    GoalTable,
    Role,
    Store,
    dot,
    in_shares,
    in_stretches,
    kernel,
    left_of,
    length,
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
            in_stretches(_face_velocity, store.boids)
        if census.slots or census.targets:
            in_shares(
                _turn, len(store.boids), store.boids, store.table(GoalTable), _TURN_RATE * store.clock.dt, share=5000
            )


@kernel
def _face_velocity(boids: BoidTable) -> None:
    for row in range(len(boids)):
        velocity, before = single(boids.velocity[row]), boids.heading[row]
        speed = length(velocity)
        after = velocity * (np.float32(1) / (speed + TINY))
        boids.heading[row] = after if (speed > np.float32(1e-12)) & (boids.role[row] < Role.SLOT) else before


@kernel
def _turn(boids: BoidTable, goals: GoalTable, most: float, start: int, stop: int) -> None:
    cos, sin = math.cos(most), math.sin(most)
    for row in range(start, stop):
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
