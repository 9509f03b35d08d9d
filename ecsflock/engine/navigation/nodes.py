"""Where a body stands in a cell of rough ground, and whether it can get from there to the next."""

from typing import Any

from ..compiled import Vector, clamp, dot, inline, length, routine
from ..ground.lines import free_run
from ..ground.pieces import Ground, Mover
from ..ground.points import clearance, comes_first, speed_at
from ..spatial.space import inside

FITS = 0.995  # of a body's radius: the room that a node or a link needs
_COMFORT = 1.5  # radii: a node keeps this far from walls, or else midway between them
_LOOK = 2.5  # radii: with so much room at both ends, a link is plainly clear
_NUDGES = 3


@routine
def settled(ground: Ground, mover: Mover, point: Vector) -> tuple[Vector, float]:
    """The point, moved away from walls; and its room. This finds gaps much narrower than a cell."""
    radius = mover.radius
    room, away = clearance(ground, mover, point, _LOOK * radius)
    for _ in range(_NUDGES):
        push = _COMFORT * radius - room
        if room < 0 or push < 0.01 * radius:
            break
        trial = inside(ground.space, point + away * push, 0.0)
        trial_room, trial_away = clearance(ground, mover, trial, _LOOK * radius)
        facing = dot(trial_away, away)
        if facing < 0.999 and trial_room < 0.99 * _COMFORT * radius:  # another wall is nearer there
            to_ridge = (trial_room - facing * push - room) / (1 - facing)
            trial = inside(ground.space, point + away * clamp(to_ridge, 0.0, push), 0.0)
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
    point, room = settled(ground, mover, middle)
    if room < FITS * mover.radius:
        return point, room, 0.0
    return point, room, speed if dot(point - middle, point - middle) == 0 else speed_at(ground, mover, point)


@inline
def bend_between(ground: Ground, mover: Mover, a: Vector, b: Vector) -> Vector:
    """Where a link that cannot be straight turns."""
    return settled(ground, mover, (a + b) * 0.5)[0]


@inline
def is_plainly_linked(mover: Mover, a: Vector, room_a: float, b: Vector, room_b: float) -> Any:
    return room_a + room_b - 2 * mover.radius > length(b - a)


@routine
def is_linked(ground: Ground, mover: Mover, a: Vector, b: Vector) -> bool:
    """Whether a body can go from one node to its neighbor: straight, or round one corner."""
    if comes_first(b, a):  # the same answer from either side
        a, b = b, a
    radius = FITS * mover.radius
    if free_run(ground, mover, a, b - a, radius) == 1:
        return True
    bend = bend_between(ground, mover, a, b)
    return bool(
        free_run(ground, mover, a, bend - a, radius) == 1 and free_run(ground, mover, bend, b - bend, radius) == 1
    )
