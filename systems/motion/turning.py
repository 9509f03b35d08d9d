"""Which way each boid faces."""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    LIGHT,
    TINY,
    Vector,
    cos_sin,
    dot,
    either,
    inline,
    left_of,
    length,
    parallel,
    single,
    unit,
)

from ..guidance.ways import CourseTable
from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..system import Phase, System

_TURN_RATE = 9.0  # radians a second


class TurningSystem(System):
    """A free boid faces the way it moves. A guided one turns smoothly, to its slot's facing once there."""

    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        census = store.census
        if census.free or census.fixed:
            _face_velocity(store.boids, range(len(store.boids)))
        if census.guided:
            _turn(store.boids, store.table(CourseTable), _TURN_RATE * store.clock.dt, range(len(store.boids)))


@inline
def side_toward(heading: Vector, wanted: Vector) -> Vector:
    """The unit vector, square to a heading, to which it must turn. Right about, that is left."""
    aside = wanted - heading * dot(heading, wanted)
    return unit(either(dot(aside, aside) > np.float32(1e-10), aside, left_of(heading) + aside * np.float32(0)))


@inline
def _drives(boids: BoidTable, row: int) -> Any:
    return boids.is_vehicle[row] & (boids.role[row] != Role.FIXED)


@parallel(LIGHT)
def _face_velocity(boids: BoidTable, rows: range) -> None:
    for row in rows:
        velocity = single(boids.velocity[row])
        before = boids.heading[row]
        speed = length(velocity)
        after = velocity * (np.float32(1) / (speed + TINY))
        boids.heading[row] = either(
            (speed > np.float32(1e-12)) & ~_drives(boids, row) & (boids.role[row] < Role.SLOT), after, before
        )


@parallel(LIGHT // 4)
def _turn(boids: BoidTable, course: CourseTable, most: float, rows: range) -> None:
    exact_cos, exact_sin = cos_sin(most)
    cos = np.float32(exact_cos)
    sin = np.float32(exact_sin)
    for row in rows:
        heading = boids.heading[row]
        facing = course.facing[row]
        velocity = single(boids.velocity[row])
        told = dot(facing, facing) > 0
        moving = length(velocity) >= np.float32(0.05) * boids.max_speed[row]
        wanted = either(told, facing, unit(velocity))
        after = either(dot(heading, wanted) < cos, unit(heading * cos + side_toward(heading, wanted) * sin), wanted)
        boids.heading[row] = either(
            (told | moving) & ~boids.is_vehicle[row] & (boids.role[row] >= Role.SLOT), after, heading
        )
