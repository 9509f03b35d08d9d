"""Working out the columns that follow from each boid's flock and its other components."""

from typing import Any

import numpy as np

from ecsflock.components import ACCEL_PER_SPEED, PERCEPTION_PER_RADIUS, SEPARATION_PER_RADIUS, USUAL_RADIUS
from ecsflock.engine.compiled import Ints, filled, inline, kernel

from .tables import BodyTable, BoidTable, FlockTable, Role, Solidity, TurningTable

_JUST_UNDER = np.float32(1 - 2**-24)  # times a float32, it gives the next one down


@inline
def _own(given: Any, otherwise: Any) -> Any:
    return given if given else otherwise


@inline
def _rounded_down(limit: float) -> Any:
    """As float32, but never above what was asked."""
    narrow = np.float32(limit)
    return narrow * _JUST_UNDER if narrow > limit else narrow


@kernel
def work_out_traits(boids: BoidTable, flocks: FlockTable, bodies: BodyTable, turning: TurningTable, rows: Ints) -> None:
    """`bodies` has no rows if no boid has ever had a Body, nor `turning` if none can be a vehicle."""
    for index in range(len(rows)):
        row = rows[index]
        flock = boids.flock[row]
        radius = flocks.radius[flock]
        max_speed = flocks.max_speed[flock]
        max_accel = flocks.max_accel[flock]
        mass = flocks.mass[flock]
        turn_rate = flocks.turn_rate[flock]
        turn_radius = flocks.turn_radius[flock]
        boids.color[row] = flocks.color[flock]
        boids.team[row] = flocks.team[flock]
        boids.layer[row] = flocks.layer[flock]
        boids.terrain[row] = flocks.terrain[flock]
        if len(bodies):
            radius = _own(bodies.radius[row], radius)
            max_speed = _own(bodies.max_speed[row], max_speed)
            max_accel = _own(bodies.max_accel[row], max_accel)
            mass = _own(bodies.mass[row], mass)
            turn_rate = bodies.turn_rate[row] if bodies.has_turn_rate[row] else turn_rate
            turn_radius = bodies.turn_radius[row] if bodies.has_turn_radius[row] else turn_radius
            boids.color[row] = bodies.color[row] if bodies.has_color[row] else flocks.color[flock]
            boids.team[row] = _own(bodies.team[row], flocks.team[flock])
            boids.layer[row] = _own(bodies.layer[row], flocks.layer[flock] + 1) - 1
            boids.terrain[row] = _own(bodies.terrain[row], flocks.terrain[flock] + 1) - 1
        boids.radius[row] = radius
        boids.mass[row] = _own(mass, (radius / USUAL_RADIUS) * (radius / USUAL_RADIUS))
        boids.is_vehicle[row] = turn_rate + turn_radius > 0
        if len(turning):
            turning.rate[row] = turn_rate
            turning.radius[row] = turn_radius
        boids.max_speed[row] = _rounded_down(max_speed)
        boids.max_accel[row] = _rounded_down(_own(max_accel, ACCEL_PER_SPEED * max_speed))
        boids.perception_radius[row] = _own(flocks.perception_radius[flock], PERCEPTION_PER_RADIUS * radius)
        boids.separation_radius[row] = _own(flocks.separation_radius[flock], SEPARATION_PER_RADIUS * radius)
        role = _role_of(boids, flocks, row)
        boids.role[row] = role
        solidity = flocks.solid[flock]
        boids.solid[row] = role != Role.FREE if solidity == Solidity.WHILE_GUIDED else solidity == Solidity.ALWAYS
        if flocks.frozen[flock] and not boids.kinematic[row]:
            boids.velocity[row] = filled(boids.velocity[row], 0.0)


@inline
def _role_of(boids: BoidTable, flocks: FlockTable, row: int) -> Role:
    if boids.kinematic[row] or flocks.frozen[boids.flock[row]]:
        return Role.FIXED
    if boids.targeted[row]:
        return Role.TARGET
    return Role.SLOT if flocks.guided[boids.flock[row]] else Role.FREE
