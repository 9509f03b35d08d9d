"""Turning the step's steering into a change of velocity, within each boid's limits."""

import math

import numpy as np

from ecsflock.engine.compiled import LIGHT, Vector, Vectors32, dot, either, filled, inline, length, limit, parallel

from ..guidance.ways import CourseTable
from ..state.store import Store
from ..state.tables import BoidTable, Role, top_speed
from ..steering import SteeringTable
from ..system import Phase, System

_JUST_UNDER = np.float32(1 - 4e-7)  # so that rounding in float32 cannot carry anything past its limit


class BlendSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        boids = store.boids
        census = store.census
        steering = store.table(SteeringTable).total
        store.check_speed_scales()
        _recover(boids, store.clock.dt, range(len(boids)))
        if census.free:
            _accelerate(boids, steering, store.clock.dt, range(len(boids)))
        if census.guided:
            _drive(boids, store.table(CourseTable), steering, store.clock.dt, range(len(boids)))


@parallel(8 * LIGHT)
def _recover(boids: BoidTable, dt: float, rows: range) -> None:
    """A blow fades at max_accel."""
    is_any_reeling = False
    for row in rows:  # apart, as this is all that most steps need
        is_any_reeling |= boids.reeling[row] > 0
    if not is_any_reeling:
        return
    for row in rows:
        left = min(boids.reeling[row], length(boids.velocity[row])) - boids.max_accel[row] * dt
        boids.reeling[row] = max(left, 0.0)


@parallel(LIGHT // 4)
def _accelerate(boids: BoidTable, steering: Vectors32, dt: float, rows: range) -> None:
    for row in rows:
        free = np.float32((boids.role[row] == Role.FREE) & ~boids.is_vehicle[row])
        velocity = boids.velocity[row]
        velocity += filled(velocity, dt) * limit(steering[row], free * boids.max_accel[row] * _JUST_UNDER)
        speed2 = dot(velocity, velocity)
        most = max(top_speed(boids, row), boids.reeling[row])
        trim = most * _JUST_UNDER / math.sqrt(np.float32(speed2))  # faster in float32
        boids.velocity[row] = velocity * (trim if speed2 * free > np.float64(most) * most else np.float32(1))


@inline
def asked_velocity(boids: BoidTable, course: CourseTable, steering: Vectors32, row: int) -> Vector:
    """What a guided boid would do. Steering shifts its velocity: max_accel of the one is max_speed of the other."""
    return course.carry[row] + steering[row] * (boids.max_speed[row] / boids.max_accel[row])


@parallel(LIGHT // 4)
def _drive(boids: BoidTable, course: CourseTable, steering: Vectors32, dt: float, rows: range) -> None:
    for row in rows:
        velocity = boids.velocity[row]
        speed = top_speed(boids, row)
        most = boids.max_accel[row] * dt
        wanted = limit(asked_velocity(boids, course, steering, row), speed)
        change = wanted - velocity
        possible = limit(velocity + limit(change, most), max(speed, boids.reeling[row]))
        after = either(dot(change, change) > most * most, possible, wanted)
        boids.velocity[row] = either((boids.role[row] >= Role.SLOT) & ~boids.is_vehicle[row], after, velocity)
