"""Target seeking: each formation's anchor wheels to face its goal, and then advances.

The anchor moves no faster than its outermost, slowest member can follow, and brakes for stragglers.
"""

import math
from typing import Any

from ecsflock.engine.compiled import (
    Vector,
    angle_of,
    braking_speed,
    clamp,
    direction,
    dot,
    filled,
    greater,
    inline,
    kernel,
    length,
    lesser,
    limit,
    routine,
    shortest_turn,
    unit,
)
from ecsflock.engine.spatial.space import Space, inside, shortest, wrapped

from ..state.store import Store
from ..state.tables import FlockTable
from ..system import Phase, System
from .agenda import tracks_of
from .driving import drive_round
from .on_track import Tracks, on_track
from .tables import AnchorTable, Request, Stage, Turn, anchors_of, top_speed

PACE = 0.75  # of the members' speed: what is left lets stragglers catch up
_BUDGET = 0.92  # of their speed, shared by marching, wheeling and closing on new slots
_ACCEL = 0.4  # of their acceleration, for each of those
_SET_OFF = math.radians(12)
_STOP_TO_WHEEL = math.radians(60)
_TURN_ABOUT = math.radians(120) + 1e-6
_REFORM = math.radians(20)


class TargetSeekingSystem(System):
    phase = Phase.PLAN

    def run(self, store: Store) -> None:
        if store.census.slots:
            _seek(anchors_of(store), store.flocks, store.space, tracks_of(store), store.clock.dt)


@kernel
def _seek(anchors: AnchorTable, flocks: FlockTable, space: Space, tracks: Tracks, dt: float) -> None:
    for k in range(len(anchors)):
        anchors.was_center[k] = anchors.center[k]
        anchors.was_forward[k] = direction(space.size, anchors.heading[k])
        anchors.was_along[k] = anchors.along[k]
        anchors.was_closing[k] = anchors.closing[k]
        if flocks.guided[k] and anchors.spacing[k] > 0 and not flocks.frozen[k]:
            strain = anchors.strain[k] / anchors.spacing[k] if flocks.keep_shape[k] else 0.0
            patience = clamp(1.4 - 0.8 * strain, 0.15, 1.0)
            _close_up(anchors, k, dt)
            if anchors.track_points[k]:
                _follow_track(anchors, tracks, k, patience, dt)
            elif anchors.turn_radius[k] and not anchors.crowd[k]:
                goal = _fitting(anchors, space, k, anchors.goal[k])
                drive_round(anchors, space, k, goal, _pace(anchors, k) * patience, anchors.max_accel[k] * _ACCEL, dt)
            else:
                _wheel_then_advance(anchors, space, k, patience, dt)
        anchors.forward[k] = direction(space.size, anchors.heading[k])


@inline
def _close_up(anchors: AnchorTable, k: int, dt: float) -> None:
    """Bring the members that are going to new slots a step nearer, all in proportion."""
    speed = top_speed(anchors, k)
    accel = anchors.max_accel[k] * _ACCEL
    spare = _BUDGET * speed - length(anchors.velocity[k])
    spare = 0.45 * speed if anchors.track_points[k] else max(spare, 0.15 * speed)
    rate = min(spare, braking_speed(anchors.closing[k], accel, dt), anchors.closing_speed[k] + accel * dt)
    left = anchors.closing[k] - rate * dt
    anchors.closing[k] = left if left > 1e-6 * anchors.spacing[k] else 0.0
    anchors.closing_speed[k] = rate


@inline
def _pace(anchors: AnchorTable, k: int) -> Any:
    speed = top_speed(anchors, k)
    pace = min(anchors.pace[k] * anchors.ground_speed[k], 0.95 * speed) if anchors.pace[k] else PACE * speed
    return min(pace, 0.45 * speed) if anchors.closing[k] > 2.5 * anchors.spacing[k] else pace


@inline
def _fitting(anchors: AnchorTable, space: Space, k: int, center: Vector) -> Vector:
    """The nearest center at which every slot is inside containing edges."""
    if not space.contains:
        return center
    least = anchors.radius[k] - anchors.low[k]
    most = space.size - anchors.high[k] - anchors.radius[k]
    middle = (least + most) * 0.5
    return lesser(greater(center, lesser(least, middle)), greater(most, middle))


@routine
def _wheel_then_advance(anchors: AnchorTable, space: Space, k: int, patience: float, dt: float) -> None:
    center = anchors.center[k]
    spacing = anchors.spacing[k]
    accel = anchors.max_accel[k] * _ACCEL
    going = anchors.ordered[k] and not anchors.waiting[k] and not anchors.at_rest_here[k]
    way = shortest(space, _fitting(anchors, space, k, anchors.goal[k] if going else center) - center)
    distance = max(length(way) - (anchors.stop_within[k] if going else 0.0), 0.0)
    near = min(math.sqrt(way[0] ** 2 + way[1] ** 2), distance) < spacing  # too near to say which way the goal lies
    goes_round = going and distance > spacing and dot(anchors.way_round[k], anchors.way_round[k]) > 0
    way = anchors.way_round[k] if goes_round else way
    if going and not near and anchors.turn[k] != Turn.FIXED and not anchors.crowd[k]:
        bearing = way if goes_round else shortest(space, inside(space, anchors.goal[k], 0.0) - center)
        anchors.aim[k] = angle_of(bearing[0], bearing[1])
    elif going and near and anchors.has_facing[k] and anchors.final[k] and distance < spacing / 4:
        anchors.aim[k] = anchors.facing[k]
    error = shortest_turn(anchors.aim[k] - anchors.heading[k])
    if _should_reform(anchors, k, abs(error)):
        anchors.request[k] = Request.REFORM
        error = 0.0
        if anchors.stage[k] == Stage.MARCHING and not anchors.rolling[k]:
            anchors.stage[k] = Stage.WHEELING
    elif going:
        _change_stage(anchors, k, abs(error), near)
    _wheel(anchors, k, error if anchors.stage[k] != Stage.FORMING or not going else 0.0, patience, dt)

    speed = _pace(anchors, k) * patience
    if going and not near:
        speed *= clamp(1.3 - abs(error) / math.radians(50), 0.3, 1.0) if anchors.stage[k] == Stage.MARCHING else 0.0
    if anchors.final[k] or not going:
        speed = min(speed, braking_speed(distance, 0.9 * accel, dt))
    elif distance < max(spacing / 4, 0.15 * length(anchors.velocity[k]), length(anchors.velocity[k]) * dt):
        anchors.request[k] = Request.NEXT_LEG
    wanted = unit(way) * (speed if distance > 1e-6 * spacing else 0.0)
    if going and anchors.stage[k] == Stage.MARCHING:
        wanted = limit(wanted * (1 - anchors.yielding[k]) + anchors.sidestep[k], _pace(anchors, k))
    overhang = _fitting(anchors, space, k, center) - center
    if going and length(overhang) > 1e-6 * spacing and not near:  # a wheel has swung some slots over an edge
        wanted += unit(overhang) * min(braking_speed(length(overhang), accel, dt), 0.5 * top_speed(anchors, k))
    change = wanted - anchors.velocity[k]
    velocity = wanted if length(change) <= accel * dt else anchors.velocity[k] + limit(change, accel * dt)
    anchors.velocity[k] = velocity
    anchors.center[k] = wrapped(space, center + velocity * dt)

    done = (not anchors.ordered[k] or anchors.at_rest_here[k] or (going and anchors.final[k])) and near
    turned = anchors.spin[k] == 0 and anchors.request[k] == Request.NONE and abs(error) < 1e-9
    anchors.still[k] = done and turned and dot(velocity, velocity) == 0 and anchors.closing[k] == 0


@inline
def _should_reform(anchors: AnchorTable, k: int, error: float) -> Any:
    if anchors.dealing[k]:
        return False
    if anchors.cramped[k]:
        return error > math.radians(3)
    if anchors.turn[k] == Turn.REFORM:
        return error > _REFORM
    return anchors.turn[k] == Turn.AUTO and not anchors.ranked[k] and error > _TURN_ABOUT


@inline
def _change_stage(anchors: AnchorTable, k: int, error: float, near: bool) -> None:
    formed = (anchors.closing[k] == 0 and not anchors.dealing[k]) or anchors.crowd[k]
    if anchors.stage[k] == Stage.FORMING and (formed or anchors.closing[k] < anchors.spacing[k] / 4):
        anchors.stage[k] = Stage.WHEELING
    if anchors.stage[k] == Stage.WHEELING and formed and error < _SET_OFF and not (near and error > 0):
        anchors.stage[k] = Stage.MARCHING
    if anchors.stage[k] == Stage.MARCHING and error > (_SET_OFF if near else _STOP_TO_WHEEL) and not anchors.rolling[k]:
        anchors.stage[k] = Stage.WHEELING
    anchors.rolling[k] &= error > _SET_OFF


@inline
def _wheel(anchors: AnchorTable, k: int, error: float, patience: float, dt: float) -> None:
    reach = max(anchors.reach[k], anchors.spacing[k])
    speed = top_speed(anchors, k)
    spare = max(_BUDGET * speed - length(anchors.velocity[k]) - anchors.closing_speed[k], 0.05 * speed)
    spin_up = anchors.max_accel[k] * _ACCEL / reach
    fastest = min(spare / reach, math.sqrt(spin_up)) * patience
    fastest = min(fastest, _BUDGET * anchors.turn_rate[k]) if anchors.turn_rate[k] else fastest
    rate = min(fastest, braking_speed(abs(error), 0.9 * spin_up, dt))
    wanted = math.copysign(rate, error) if abs(error) > 1e-9 else 0.0
    change = wanted - anchors.spin[k]
    anchors.spin[k] = wanted if abs(change) <= spin_up * dt else anchors.spin[k] + math.copysign(spin_up * dt, change)
    anchors.heading[k] += anchors.spin[k] * dt


@routine
def _follow_track(anchors: AnchorTable, tracks: Tracks, k: int, patience: float, dt: float) -> None:
    accel = anchors.max_accel[k] * _ACCEL
    end = (anchors.track_points[k] - 1) * anchors.track_step[k]
    left = max(min(anchors.track_goal[k], end - anchors.front[k]) - anchors.along[k], 0.0)
    # On a bend the outer file walks farther than the anchor.
    wanted = min(_pace(anchors, k), _BUDGET * top_speed(anchors, k) / max(anchors.stretch[k], 1.0)) * patience
    if anchors.final[k]:
        wanted = min(wanted, braking_speed(left + anchors.spacing[k], accel, dt))
    speed = length(anchors.velocity[k])
    speed += clamp(wanted - speed, -accel * dt, accel * dt)
    anchors.along[k] += min(speed * dt, left)
    center, forward = on_track(anchors, tracks, k, anchors.along[k], filled(anchors.center[k], 0.0))
    anchors.center[k] = center
    anchors.velocity[k] = forward * speed
    anchors.heading[k] = angle_of(forward[0], forward[1])
    anchors.spin[k] = 0.0
    anchors.stage[k] = Stage.MARCHING
    anchors.still[k] = False
    files = anchors.files[k]
    if left <= speed * dt:
        anchors.request[k] = Request.LEAVE_TRACK
    elif not anchors.dealing[k]:
        near = _files(anchors, tracks, k, 0.75)
        far = _files(anchors, tracks, k, 2.5)
        must_narrow = near != 0 and (files == 0 or near < files)
        may_open = files != 0 and (far == 0 or far >= 2 * files) and anchors.closing[k] < anchors.spacing[k]
        if must_narrow or may_open:
            anchors.request[k] = Request.RESIZE


@routine
def _files(anchors: AnchorTable, tracks: Tracks, k: int, widths_ahead: float) -> int:
    """How many fit abreast from the tail to some way ahead; zero if the whole shape does."""
    spacing = anchors.spacing[k]
    step = anchors.track_step[k]
    width = anchors.width[k]
    ahead = min(anchors.along[k] + anchors.front[k] + widths_ahead * width + 2 * spacing, anchors.track_goal[k])
    last = clamp(int(ahead / step), 0, anchors.track_points[k] - 1)
    room = width
    for point in range(clamp(int((anchors.along[k] + anchors.back[k]) / step), 0, last), last + 1):
        room = min(room, tracks.left[anchors.track_start[k] + point] + tracks.right[anchors.track_start[k] + point])
    return 0 if room > width - 0.2 * spacing else int(room / spacing + 0.2) + 1


@kernel
def files_that_fit(anchors: AnchorTable, tracks: Tracks, k: int) -> int:
    return _files(anchors, tracks, k, 2.5)
