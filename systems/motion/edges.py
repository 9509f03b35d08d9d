"""The world's edges: turning away from them in time, and wrapping or holding boids that reach them."""

import numpy as np

from ecsflock.engine.compiled import (
    LIGHT,
    Vectors32,
    dot,
    greater,
    least,
    left_of,
    length,
    lesser,
    parallel,
    single,
    unit,
)
from ecsflock.engine.spatial.space import Space, wrapped

from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..steering import SteeringTable
from ..system import Phase, System

_JUST_UNDER = 1 - 2e-16  # a position never equals the size, so a game can floor it to a tile


class ContainmentSystem(System):
    """Steers free boids away from containing edges. It has the last word, so it is not a rule with a weight."""

    phase = Phase.STEER - 50

    def run(self, store: Store) -> None:
        if store.space.contains and store.census.free:
            steering = store.table(SteeringTable).total
            _turn_back(store.boids, store.space, steering, store.clock.dt, range(len(store.boids)))


@parallel(LIGHT)
def _turn_back(boids: BoidTable, space: Space, steering: Vectors32, dt: float, rows: range) -> None:
    for row in rows:
        speed = boids.max_speed[row]
        accel = boids.max_accel[row]
        here = boids.position[row]
        margin = lesser(space.size * 0.4, 2.5 * speed * speed / accel + boids.radius[row] + speed * dt)
        depth = single((greater(margin - here, 0.0) - greater(here + margin - space.size, 0.0)) / margin)
        if dot(depth, depth) > 0 and boids.role[row] == Role.FREE:
            heading = boids.heading[row]
            inward = unit(depth)
            urgency = min(length(depth), np.float32(1))
            outward = max(-dot(heading, inward), np.float32(0))
            # Bank round, and do not just brake: head-on, that would stop and reverse.
            aside = inward + heading * outward
            aside = unit(aside if dot(aside, aside) > 1e-6 else left_of(heading))
            others = steering[row] - inward * (min(dot(steering[row], inward), np.float32(0)) * urgency)
            steering[row] = others + (inward * urgency + aside * (1.5 * outward)) * (accel * urgency)


class EdgeSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.space.wraps:
            _wrap(store.boids, store.space, range(len(store.boids)))
        elif store.space.contains:
            _hold(store.boids, store.space, range(len(store.boids)))


@parallel(LIGHT)
def _wrap(boids: BoidTable, space: Space, rows: range) -> None:
    just_inside = space.size * _JUST_UNDER
    for row in rows:
        here = boids.position[row]
        if least(lesser(here, just_inside - here)) < 0 and boids.role[row] != Role.FIXED:
            boids.position[row] = lesser(greater(wrapped(space, here), 0.0), just_inside)


@parallel(LIGHT)
def _hold(boids: BoidTable, space: Space, rows: range) -> None:
    just_inside = space.size * _JUST_UNDER
    for row in rows:
        here = boids.position[row]
        if least(lesser(here, just_inside - here)) < 0 and boids.role[row] != Role.FIXED:
            there = lesser(greater(here, 0.0), just_inside)
            inward = unit(there - here)
            boids.position[row] = there
            boids.velocity[row] -= inward * min(dot(boids.velocity[row], inward), 0.0)
