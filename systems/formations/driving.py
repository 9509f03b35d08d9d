"""The anchor of a formation whose members have a turning circle. It cannot wheel on the spot, so it drives round."""

import math
from typing import Any

from ecsflock.engine.compiled import (
    Vector,
    angle_of,
    braking_speed,
    clamp,
    direction,
    dot,
    height,
    inline,
    left_of,
    length,
    routine,
    shortest_turn,
    vector,
)
from ecsflock.engine.spatial.space import Space, shortest, wrapped

from .tables import AnchorTable, Request, Stage

_SPARE = 1.2  # times members' own circle: the inner file needs some lock left to keep its place with
_RUN_IN = 1.3  # times its circle: the one along which it comes to a goal that has a facing
_LINED_UP = math.radians(30)
_THERE = 0.25  # spacings


@routine
def drive_round(anchors: AnchorTable, space: Space, k: int, goal: Vector, pace: float, accel: float, dt: float) -> None:
    spacing = anchors.spacing[k]
    circle = _SPARE * anchors.turn_radius[k] + anchors.half_width[k]
    forward = direction(goal, anchors.heading[k])
    way = shortest(space, goal - anchors.center[k])
    flat = vector(way, (way[0], way[1], 0.0))
    has_facing = anchors.has_facing[k] and anchors.final[k]
    is_lined_up = not has_facing or abs(shortest_turn(anchors.facing[k] - anchors.heading[k])) < _LINED_UP
    leeway = max(anchors.stop_within[k], _THERE * spacing if anchors.final[k] else 0.5 * circle)
    is_near = is_lined_up and length(flat) < leeway
    left = max(dot(flat, forward) if is_near else length(flat), 0.0) - anchors.stop_within[k]
    is_going = anchors.ordered[k] and not (anchors.waiting[k] or anchors.at_rest_here[k])
    if is_going and is_near and not anchors.final[k]:
        anchors.request[k] = Request.NEXT_LEG
    is_there = not is_going or (is_near and left < 1e-6 * spacing)

    error = 0.0
    speed = 0.0
    if not is_there:
        anchors.stage[k] = Stage.MARCHING
        if not is_near:
            error = _error(anchors, k, flat, forward, circle, has_facing, leeway)
        speed = pace
        if abs(error) > _LINED_UP / 2:  # the outer file goes farthest
            speed = min(pace * circle / (circle + anchors.reach[k]), math.sqrt(accel * circle))
            speed = min(speed, anchors.turn_rate[k] * circle / _SPARE) if anchors.turn_rate[k] else speed
        if anchors.final[k] and is_lined_up and dot(flat, forward) > 0:
            speed = min(speed, braking_speed(left, 0.9 * accel, dt))
    was = length(vector(way, (anchors.velocity[k][0], anchors.velocity[k][1], 0.0)))
    speed = clamp(speed, was - accel * dt, was + accel * dt)
    climb = math.copysign(min(braking_speed(abs(height(way)), accel, dt), 0.5 * pace), height(way)) * is_going
    turn = clamp(error, -speed * dt / circle, speed * dt / circle)
    anchors.spin[k] = turn / dt
    anchors.heading[k] = anchors.aim[k] = anchors.heading[k] + turn
    velocity = direction(goal, anchors.heading[k]) * speed + vector(way, (0.0, 0.0, climb))
    anchors.velocity[k] = velocity
    anchors.center[k] = wrapped(space, anchors.center[k] + velocity * dt)
    is_done = is_there and not anchors.waiting[k] and (anchors.final[k] or not is_going)
    anchors.still[k] = is_done and length(velocity) * dt < 1e-9 * spacing and anchors.closing[k] == 0


@inline
def _error(
    anchors: AnchorTable, k: int, way: Vector, forward: Vector, circle: float, has_facing: bool, leeway: float
) -> Any:
    """The angle through which it should turn."""
    if has_facing:  # along the tangent to a circle that ends at the goal, facing that way
        left = left_of(direction(way, anchors.facing[k]))
        hand = math.copysign(1.0, -dot(way, left))
        radius = _RUN_IN * circle
        to_middle = way + left * (hand * radius)
        outside = length(to_middle) ** 2 - radius * radius
        off = angle_of(math.copysign(math.sqrt(abs(outside)), outside), radius)
        return shortest_turn(angle_of(to_middle[0], to_middle[1]) - hand * off - anchors.heading[k])
    error = shortest_turn(angle_of(way[0], way[1]) - anchors.heading[k])
    is_inside = length(way - left_of(forward) * math.copysign(circle, error)) < circle - 0.5 * leeway
    return 0.0 if is_inside else error  # it goes straight on until it has room to turn
