"""Where a body stands in a cell of rough ground, and whether it can get from there to the next."""

from typing import Any

from ..compiled import Vector, Vectors, clamp, dot, inline, length, on_stack, routine, unit
from ..ground.lines import free_run, travel
from ..ground.pieces import Ground, Mover, is_even
from ..ground.points import clearance, speed_at
from ..spatial.space import inside
from .chart import NONE

FITS = 0.995  # of a body's radius: the room that a node or a link needs
COMFORT = 1.5  # radii: a node keeps this far from walls, or else midway between them
_CLOSE = 1.1  # likewise on uneven ground, where it must stay near the cell that it stands for
_LOOK = 2.5  # radii: with so much room at both ends, a link is plainly clear
_NUDGES = 3
_BRUSHING = 1.04  # radii from a wall
_STRIDE = 0.45  # radii along it
_ASTRAY = 0.02  # radii that a stride may lose
MOST_BENDS = 8


@routine
def settled(ground: Ground, mover: Mover, point: Vector, comfort: float) -> tuple[Vector, float]:
    """The point, moved away from walls; and its room. This finds gaps much narrower than a cell."""
    radius = mover.radius
    room, away = clearance(ground, mover, point, _LOOK * radius)
    for _ in range(_NUDGES):
        push = comfort * radius - room
        if room < 0 or push < 0.01 * radius:
            break
        trial = inside(ground.space, point + away * push, 0.0)
        trial_room, trial_away = clearance(ground, mover, trial, _LOOK * radius)
        facing = dot(trial_away, away)
        if facing < 0.999 and trial_room < 0.99 * comfort * radius:  # another wall is nearer there
            to_ridge = (trial_room - facing * push - room) / (1 - facing)
            along_ridge = unit(away + trial_away) * push if to_ridge < 0.02 * radius and room < radius else away * 0.0
            trial = inside(ground.space, point + away * clamp(to_ridge, 0.0, push) + along_ridge, 0.0)
            trial_room, trial_away = clearance(ground, mover, trial, _LOOK * radius)
        if trial_room < room + 0.001 * radius:
            break
        point = trial
        room = trial_room
        away = trial_away
    return point, room


@routine
def node_in(ground: Ground, mover: Mover, middle: Vector) -> tuple[Vector, float, float]:
    """A cell's node, the room there, and the body's speed there: 0 if it does not fit."""
    middle = inside(ground.space, middle, 0.0)
    speed = speed_at(ground, mover, middle)
    if speed == 0:
        return middle, 0.0, 0.0
    point, room = settled(ground, mover, middle, COMFORT if is_even(ground, mover) else _CLOSE)
    if room < FITS * mover.radius:
        return point, room, 0.0
    return point, room, speed if dot(point - middle, point - middle) == 0 else speed_at(ground, mover, point)


@routine
def slide_to(ground: Ground, mover: Mover, a: Vector, b: Vector, bends: Vectors) -> int:
    """Go along the wall that is in the way, until `b` is in sight. Lists the bends; returns how many, or NONE."""
    radius = mover.radius
    for count in range(MOST_BENDS + 1):
        share = free_run(ground, mover, a, b - a, FITS * radius)
        if share == 1:
            return count
        way = unit(b - a)
        ahead = share * length(b - a) - _STRIDE * radius
        if ahead > 0.1 * radius:
            bend = a + way * ahead
        else:
            away = clearance(ground, mover, a + (b - a) * share, _LOOK * radius)[1]
            bend = a + unit(way - away * dot(way, away)) * (_STRIDE * radius)
        bend = settled(ground, mover, inside(ground.space, bend, 0.0), _BRUSHING)[0]
        if (
            length(b - bend) >= length(b - a) + _ASTRAY * radius
            or free_run(ground, mover, a, bend - a, FITS * radius) < 1
        ):
            break
        a = bends[count] = bend
    return NONE


@inline
def is_plainly_linked(mover: Mover, a: Vector, room_a: float, b: Vector, room_b: float) -> Any:
    return room_a + room_b - 2 * mover.radius > length(b - a)


@routine
def is_linked(ground: Ground, mover: Mover, a: Vector, b: Vector) -> bool:
    """Whether a body can go from one node to its neighbor: straight, or along a wall. It is the same either way."""
    bends = on_stack(a)
    return slide_to(ground, mover, a, b, bends) != NONE or slide_to(ground, mover, b, a, bends) != NONE


@routine
def time_between(ground: Ground, mover: Mover, a: Vector, b: Vector) -> float:
    """Along a link, as a distance on bare ground."""
    bends = on_stack(a)
    count = slide_to(ground, mover, a, b, bends)
    if count == NONE:
        a, b = b, a
        count = slide_to(ground, mover, a, b, bends)
    taken = 0.0
    for bend in range(count):
        taken += travel(ground, mover, a, bends[bend] - a)
        a = bends[bend]
    return float(taken + travel(ground, mover, a, b - a))
