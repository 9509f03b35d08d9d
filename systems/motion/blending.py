"""Turning the step's steering into a change of velocity, within each boid's limits."""

import math

import numpy as np

from ecsflock.engine.compiled import LIGHT, Vector, Vectors32, dot, either, filled, inline, limit, parallel

from ..guidance.goals import GoalTable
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
        if census.free:
            _accelerate(boids, steering, store.clock.dt, range(len(boids)))
        if census.slots or census.targets:
            _drive(boids, store.table(GoalTable), steering, store.clock.dt, range(len(boids)))


@parallel(LIGHT // 4)
def _accelerate(boids: BoidTable, steering: Vectors32, dt: float, rows: range) -> None:
    for row in rows:
        free = np.float32(boids.role[row] == Role.FREE)
        velocity = boids.velocity[row]
        velocity += filled(velocity, dt) * limit(steering[row], free * boids.max_accel[row] * _JUST_UNDER)
        speed2 = dot(velocity, velocity)
        most = top_speed(boids, row)
        trim = most * _JUST_UNDER / math.sqrt(np.float32(speed2))  # faster in float32
        boids.velocity[row] = velocity * (trim if speed2 * free > np.float64(most) * most else np.float32(1))


@inline
def asked_velocity(boids: BoidTable, goals: GoalTable, steering: Vectors32, row: int) -> Vector:
    """What a guided boid would do. Steering shifts its velocity: max_accel of the one is max_speed of the other."""
    return goals.carry[row] + steering[row] * (boids.max_speed[row] / boids.max_accel[row])


@parallel(LIGHT // 4)
def _drive(boids: BoidTable, goals: GoalTable, steering: Vectors32, dt: float, rows: range) -> None:
    for row in rows:
        velocity = boids.velocity[row]
        speed = top_speed(boids, row)
        most = boids.max_accel[row] * dt
        wanted = limit(asked_velocity(boids, goals, steering, row), speed)
        change = wanted - velocity
        possible = limit(velocity + limit(change, most), speed)
        after = either(dot(change, change) > most * most, possible, wanted)
        boids.velocity[row] = either(boids.role[row] >= Role.SLOT, after, velocity)
