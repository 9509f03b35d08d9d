"""Vehicles: bodies with a turn_rate or a turn_radius, which move only along their headings."""

import math
from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    Vector,
    Vectors32,
    angle_of,
    braking_speed,
    clamp,
    cos_sin,
    dot,
    filled,
    inline,
    length,
    limit,
    parallel,
    routine,
    unit,
)
from ecsflock.engine.ground.lines import free_run
from ecsflock.engine.ground.pieces import Ground, Mover
from ecsflock.engine.ground.points import SIGHT, clearance
from ecsflock.engine.spatial.space import inside

from ..guidance.errands import Errands, errands_of
from ..guidance.progress import Progress
from ..state.store import Store
from ..state.tables import Role, mover_of, top_speed
from ..steering import SteeringTable
from ..survey import landscape_of
from ..system import Phase, System
from .blending import asked_velocity
from .turning import side_toward

_CHORD = math.radians(25)  # of an arc, that is tried against walls as one straight line
_WALL_MARGIN = 1.25  # radii
_HARD_TURN = math.radians(20)
_BEHIND = math.radians(110)
_WELL_OUTSIDE = 1.1
_MANEUVERING = 0.5  # of its top speed
_CREEPING = 0.01
_BRAKING = 0.5  # of max_accel


class VehicleSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.census.vehicles:
            steering = store.table(SteeringTable).total
            _drive(errands_of(store), steering, landscape_of(store).ground, store.clock.dt, range(len(store.boids)))


@parallel(HEAVY)
def _drive(errands: Errands, steering: Vectors32, ground: Ground, dt: float, rows: range) -> None:
    boids = errands.boids
    course = errands.course
    for row in rows:
        if not boids.is_vehicle[row] or boids.role[row] == Role.FIXED:
            continue
        heading = boids.heading[row] + filled(boids.velocity[row], 0.0)
        top = top_speed(boids, row)
        response = boids.max_speed[row] / boids.max_accel[row]  # seconds
        is_guided = boids.role[row] >= Role.SLOT
        wanted = (
            asked_velocity(boids, course, steering, row)
            if is_guided
            else boids.velocity[row] + steering[row] * response
        )
        pace = min(length(wanted), top)
        if is_guided and pace < _CREEPING * top and dot(course.facing[row], course.facing[row]) > 0:
            wanted = course.facing[row] + filled(wanted, 0.0)
            pace *= dot(course.carry[row], course.carry[row]) > 0
        side = side_toward(heading, unit(wanted))
        angle = angle_of(dot(wanted, heading), abs(dot(wanted, side))) if dot(wanted, wanted) > 0 else 0.0
        if not is_guided:
            must_roll = errands.turning.radius[row] > 0 and angle > _HARD_TURN
            pace = max(pace, _MANEUVERING * top * must_roll)
            angle *= min(dt / response, 1.0)
        elif not errands.turning.radius[row]:
            pace = _pace_for_turn(errands, row, angle, pace)
        elif pace > 0:
            pace, angle = _maneuver(errands, ground, row, heading, side, angle, pace, dt)
        _move(errands, row, heading, side, pace, angle * (top > 0), dt)


@inline
def _move(errands: Errands, row: int, heading: Vector, side: Vector, pace: float, angle: float, dt: float) -> None:
    """As near to that speed and that turn as it can in a step. Only a blow makes it skid."""
    boids = errands.boids
    turning = errands.turning
    accel = boids.max_accel[row]
    speed = dot(boids.velocity[row], heading)
    skid = (boids.velocity[row] - heading * speed) * (boids.reeling[row] > 0)
    change = limit(heading * (pace - speed) - skid, accel * dt)
    fastest = max(top_speed(boids, row), boids.reeling[row])
    is_within_reach = abs(pace - speed) + length(skid) <= accel * dt
    speed = pace if is_within_reach else clamp(speed + dot(change, heading), -fastest, fastest)
    skid += change - heading * dot(change, heading)
    rate = min(turning.rate[row] if turning.rate[row] else np.inf, accel / (abs(speed) + 1e-30))
    rate = min(rate, abs(speed) / turning.radius[row]) if turning.radius[row] else rate
    cos, sin = cos_sin(clamp(angle, -rate * dt, rate * dt))
    heading = unit(heading * cos + side * sin) if sin else heading
    boids.heading[row] = heading
    boids.velocity[row] = limit(heading * speed + skid, fastest) if boids.reeling[row] else heading * speed


@inline
def _pace_for_turn(errands: Errands, row: int, angle: float, pace: float) -> Any:
    """For one with a turn_rate. It stops for a sharp turn, and goes slowly enough to turn onto where it will stop."""
    pace *= max(cos_sin(min(2 * angle, math.pi))[0], 0.0)
    if errands.course.leeway[row] == np.inf or angle < 1e-3:
        return pace
    return min(pace, errands.turning.rate[row] * length(errands.course.stop[row]) / (4 * angle))


@routine
def _maneuver(
    errands: Errands, ground: Ground, row: int, heading: Vector, side: Vector, angle: float, pace: float, dt: float
) -> tuple[float, float]:
    """For one with a turning circle: its speed, negative to reverse, and how far it should turn to `side`."""
    boids = errands.boids
    circle = float(errands.turning.radius[row])
    top = top_speed(boids, row)
    if errands.progress.state[row] == Progress.YIELDING and angle > math.pi / 2:
        return -min(pace, _MANEUVERING * top), angle - math.pi
    # It drives on until a goal is well outside its circle, and is then not put off by a little.
    stop = errands.course.stop[row]
    leeway = errands.course.leeway[row]
    middle = side * circle - boids.velocity[row] * (0.5 * dt)
    is_inside = length(stop - middle) < circle * (_WELL_OUTSIDE if angle > _BEHIND else 1.0) - leeway
    rate = errands.turning.rate[row]
    if angle < _HARD_TURN and not is_inside:
        return max(_pace_for_turn(errands, row, angle, pace), min(pace, rate * circle)) if rate else pace, angle
    cornering = min(top, math.sqrt(boids.max_accel[row] * circle), rate * circle if rate else top)
    if leeway < np.inf:
        pace = braking_speed(length(stop) + circle * max(angle - 1, 0.0), _BRAKING * boids.max_accel[row], dt)

    here = boids.position[row]
    mover = mover_of(boids, row)
    width = max(clearance(ground, mover, here, _WALL_MARGIN * mover.radius)[0], mover.radius) * SIGHT
    if not is_inside and _can_turn(ground, mover, width, here, heading, side, circle, angle):
        return min(pace, cornering), angle
    speed = dot(boids.velocity[row], heading)
    stopping = speed * speed / boids.max_accel[row] + 0.5 * mover.radius
    is_open_ahead = _is_open(ground, mover, width, here, heading * stopping)
    may_turn_later = angle < math.pi / 2 and _is_open(ground, mover, width, here, heading * (circle + stopping))
    if speed >= 0 and is_open_ahead and (is_inside or may_turn_later):
        return cornering, 0.0
    if speed >= 0 and angle > math.pi / 2 and _can_turn(ground, mover, width, here, heading, -side, circle, math.pi):
        return cornering, -angle
    # A turn in three points.
    goes_forward = (is_open_ahead and speed > 0) or not _is_open(ground, mover, width, here, heading * -stopping)
    return _MANEUVERING * cornering * (1 if goes_forward else -1), angle


@inline
def _is_open(ground: Ground, mover: Mover, width: float, here: Vector, move: Vector) -> Any:
    overhang = inside(ground.space, here + move, 0.0) - here - move
    return dot(overhang, overhang) < 1e-12 and free_run(ground, mover, here, move, width) == 1


@routine
def _can_turn(
    ground: Ground, mover: Mover, width: float, here: Vector, heading: Vector, side: Vector, circle: float, angle: float
) -> bool:
    chords = math.ceil(angle / _CHORD)
    point = here
    for chord in range(1, chords + 1):
        cos, sin = cos_sin(angle * chord / chords)
        end = here + (heading * sin + side * (1 - cos)) * circle
        if not _is_open(ground, mover, width, point, end - point):
            return False
        point = end
    return True
