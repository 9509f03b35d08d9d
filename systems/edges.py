"""The world's edges: turning away from them in time, and wrapping or holding boids that reach them."""

import numpy as np

from ecsflock.components import (
    LIGHT,
    BoidTable,
    Role,
    Space,
    SteeringTable,
    Store,
    Vectors32,
    dot,
    greater,
    inside,
    least,
    left_of,
    length,
    lesser,
    parallel,
    single,
    unit,
    wrapped,
)

from .system import Phase, System


class ContainmentSystem(System):
    """Steers free boids away from containing edges. It has the last word, so it is not a rule with a weight."""

    phase = Phase.STEER - 50

    def run(self, store: Store) -> None:
        if store.space.contains and store.census.free:
            _turn_back(
                store.boids, store.space, store.table(SteeringTable).total, store.clock.dt, range(len(store.boids))
            )


@parallel(LIGHT)
def _turn_back(boids: BoidTable, space: Space, steering: Vectors32, dt: float, rows: range) -> None:
    for row in rows:
        speed, accel, here = boids.max_speed[row], boids.max_accel[row], boids.position[row]
        margin = lesser(space.size * 0.4, 2.5 * speed * speed / accel + boids.radius[row] + speed * dt)
        depth = single((greater(margin - here, 0.0) - greater(here + margin - space.size, 0.0)) / margin)
        if dot(depth, depth) > 0 and boids.role[row] == Role.FREE:
            heading, inward, urgency = boids.heading[row], unit(depth), min(length(depth), np.float32(1))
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
    just_inside = space.size * (1 - 2e-16)
    for row in rows:
        here = boids.position[row]
        if least(lesser(here, just_inside - here)) < 0 and boids.role[row] != Role.FIXED:
            boids.position[row] = lesser(greater(wrapped(space, here), 0.0), just_inside)


@parallel(LIGHT)
def _hold(boids: BoidTable, space: Space, rows: range) -> None:
    for row in rows:
        there = inside(space, boids.position[row], 0.0)
        push = there - boids.position[row]
        if dot(push, push) > 0 and boids.role[row] != Role.FIXED:
            inward = unit(push)
            boids.position[row] = there
            boids.velocity[row] -= inward * min(dot(boids.velocity[row], inward), 0.0)
