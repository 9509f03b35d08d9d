"""The velocity that each guided boid asks for: to its goal, along its route, round a heap or out of someone's way."""

import math
from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    MEDIUM,
    Vector,
    braking_speed,
    clamp,
    dot,
    filled,
    inline,
    length,
    parallel,
    routine,
    unit,
)
from ecsflock.engine.spatial.space import Space, shortest

from ..state.store import Store
from ..state.tables import Role, top_speed
from ..system import Phase, System
from .errands import Errands, errands_of, to_goal
from .progress import Progress
from .ways import Detour

# Of max_accel:
_BRAKING = 0.5
_HARD_BRAKING = 0.9
# In radii:
_PARKING = 0.1  # near enough for a vehicle
_PARKED = 1.5  # and for one that would have to go round again
_FAR_OFF_LINE = 20.0
_LEAST_LEAD = 2.0
_JUST_INSIDE = 0.999  # of `within`, so that "within" is true
_WELL_INSIDE = 0.99  # of that: any nearer, and a chaser lets its quarry draw ahead
_LEAD = 0.25  # seconds of a slot's drift that count towards the way that its member means to go
_LEAD_IN_A_TURN = 0.7  # of a vehicle's circle
_LINING_UP = 0.6  # how far before a corner a crowd makes for, against how far it is to the side
_LINING_UP_FOR = 3.0  # stalls, after which it makes for the corner itself


class CourseSystem(System):
    phase = Phase.PLAN

    def run(self, store: Store) -> None:
        if store.census.guided:
            _set_course(errands_of(store), store.space, store.clock.dt, range(len(store.boids)))


@parallel(MEDIUM // 2)
def _set_course(errands: Errands, space: Space, dt: float, rows: range) -> None:
    boids = errands.boids
    goals = errands.goals
    course = errands.course
    for row in rows:
        if boids.role[row] < Role.SLOT:
            continue
        offset = to_goal(errands, space, row)
        distance = length(offset)
        straight = offset * (1 / (distance + 1e-300))
        within = _near_enough(errands, row)
        gap = course.gap[row] = max(distance - within, 0.0)
        course.leeway[row] = 0.5 * within
        course.facing[row] = goals.facing[row]
        is_marching = goals.moving[row] and boids.role[row] == Role.SLOT
        # Behaviors lose their say as a boid nears its goal, or it could never settle there.
        course.pliancy[row] = (
            1.0 if is_marching else min(gap * boids.max_accel[row] / (2 * boids.max_speed[row] ** 2), 1.0)
        )

        status = errands.detours.status[row]
        if status == Detour.FOLLOWING or status == Detour.SKIRTING:
            _follow_route(errands, space, row, dt)
        elif boids.role[row] == Role.TARGET:
            _chase(errands, row, straight, distance, dt)
        elif boids.is_vehicle[row] and dot(goals.drift[row], goals.drift[row]) > 0:
            _keep_station(errands, row, offset, dt)
        else:  # cohesion does the rest
            course.stop[row] = offset
            course.carry[row] = goals.drift[row]
            course.pull[row] = straight * gap
            course.way[row] = course.aim[row] = course.onward[row] = unit(straight * gap + goals.drift[row] * _LEAD)
        if errands.progress.state[row] != Progress.TRAVELLING or status == Detour.HOPELESS or errands.company.side[row]:
            _break_off(errands, space, row, dt)


@inline
def _near_enough(errands: Errands, row: int) -> Any:
    boids = errands.boids
    within = _JUST_INSIDE * errands.goals.within[row] + errands.progress.slack[row] * (not errands.goals.is_new[row])
    if not boids.is_vehicle[row]:
        return within
    is_parked = errands.turning.radius[row] > 0 and (errands.progress.has_stood[row] or boids.role[row] == Role.SLOT)
    return max(within, boids.radius[row] * (_PARKED if is_parked else _PARKING))


@inline
def _speed_to_stop(errands: Errands, row: int, distance: Any, braking: float, dt: float) -> Any:
    return braking_speed(distance, braking * errands.boids.max_accel[row], dt)


@inline
def _head_for(errands: Errands, row: int, stop: Vector, speed: Any) -> None:
    course = errands.course
    speed = clamp(speed, 0.0, top_speed(errands.boids, row))
    course.stop[row] = stop
    course.way[row] = unit(stop) * (speed > 0)
    course.carry[row] = unit(stop) * speed
    course.pull[row] = filled(stop, 0.0)


@inline
def _chase(errands: Errands, row: int, straight: Vector, distance: float, dt: float) -> None:
    """It keeps pace with its Target, and closes on it besides."""
    course = errands.course
    gap = course.gap[row]
    spare = max(_WELL_INSIDE * errands.goals.within[row] - distance, 0.0)
    pace = max(dot(errands.goals.drift[row], straight) - _speed_to_stop(errands, row, spare, _BRAKING, dt), 0.0)
    _head_for(errands, row, straight, pace + _speed_to_stop(errands, row, gap, _BRAKING, dt))
    course.stop[row] = straight * (distance if errands.boids.is_vehicle[row] else gap)
    course.aim[row] = course.onward[row] = straight


@inline
def _follow_route(errands: Errands, space: Space, row: int, dt: float) -> None:
    """A crowd lines up with the next leg before a corner, or it would all press along the wall and pinch the gap."""
    boids = errands.boids
    course = errands.course
    detours = errands.detours
    to_via = shortest(space, detours.via[row] - boids.position[row])
    onward = detours.onward[row]
    off_line = min(length(to_via - onward * dot(to_via, onward)), _FAR_OFF_LINE * boids.radius[row])
    crawling = 1 - errands.progress.headway[row] - errands.progress.stalled[row] / _LINING_UP_FOR
    before = _LINING_UP * off_line * clamp(crawling, 0.0, 1.0) * (errands.company.count[row] > 0)
    speed = top_speed(boids, row) * detours.via_speed[row] + _speed_to_stop(errands, row, length(to_via), _BRAKING, dt)
    _head_for(errands, row, to_via - onward * before, speed)
    course.aim[row] = unit(to_via)
    course.onward[row] = onward
    course.facing[row] = filled(to_via, 0.0)
    course.leeway[row] = errands.turning.radius[row] * (detours.via_speed[row] > 0)


@routine
def _keep_station(errands: Errands, row: int, offset: Vector, dt: float) -> None:
    """A vehicle steers for a point ahead of its slot. If it is in front, it slows and does not turn back."""
    turning = errands.turning
    pace = length(errands.goals.drift[row])
    forward = errands.goals.drift[row] / pace
    behind = dot(offset, forward)
    circle = max(turning.radius[row], pace / turning.rate[row] if turning.rate[row] else 0.0)
    lead = max(_LEAD_IN_A_TURN * circle, _LEAST_LEAD * errands.boids.radius[row])
    ahead = offset + forward * (lead + max(-behind, 0.0))
    closing = min(_speed_to_stop(errands, row, abs(behind), _BRAKING, dt), abs(behind) / _LEAD)
    _head_for(errands, row, ahead, pace + math.copysign(closing, behind))
    errands.course.aim[row] = errands.course.onward[row] = unit(ahead)
    errands.course.leeway[row] = np.inf


@inline
def _break_off(errands: Errands, space: Space, row: int, dt: float) -> None:
    """In place of its errand, it goes round a heap, or to its refuge, or nowhere."""
    course = errands.course
    state = errands.progress.state[row]
    if state == Progress.YIELDING or state == Progress.WAITING:
        to_refuge = shortest(space, errands.yields.refuge[row] - errands.boids.position[row])
        _head_for(errands, row, to_refuge, _speed_to_stop(errands, row, length(to_refuge), _HARD_BRAKING, dt))
        course.way[row] = course.way[row] * (state == Progress.YIELDING)
        course.pliancy[row] = 0.0
    elif state == Progress.TRAVELLING and errands.detours.status[row] != Detour.HOPELESS:
        _head_for(errands, row, errands.company.round_way[row] * course.gap[row] + filled(space.size, 0.0), np.inf)
    elif state != Progress.SETTLED or not errands.goals.moving[row]:
        _head_for(errands, row, filled(space.size, 0.0), 0.0)
        course.pliancy[row] = 0.0
