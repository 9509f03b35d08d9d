"""Finding room to let another body by."""

from typing import Any

from ecsflock.engine.compiled import Vector, dot, inline, left_of, length, routine, unit
from ecsflock.engine.ground.lines import free_run
from ecsflock.engine.ground.pieces import Ground, Mover
from ecsflock.engine.ground.points import SIGHT
from ecsflock.engine.ground.sliding import allowed_move
from ecsflock.engine.spatial.space import inside

_BETWEEN_LOOKS = 0.5  # radii
_DEAD_END = 0.75  # of a stride: a wall that takes more from it is across the lane, and not along it
_ENOUGH = 0.95  # of the room that it would like


@inline
def beside(lane: Vector, offset: Vector) -> Vector:
    """The unit vector from a lane to a body at this offset from it. From dead ahead, both keep right."""
    aside = offset - lane * dot(offset, lane)
    return unit(aside if dot(aside, aside) > 1e-4 * dot(offset, offset) else left_of(lane) + aside * 1e-3)


@routine
def room_along(ground: Ground, mover: Mover, point: Vector, way: Vector, most: float) -> float:
    """How far a body can go along a unit vector."""
    share = free_run(ground, mover, point, way * most, SIGHT * mover.radius)
    end = point + way * (most * share)
    return float(most * share - max(dot(end - inside(ground.space, end, 0.0), way), 0.0))


@inline
def is_open(ground: Ground, mover: Mover, point: Vector, way: Vector, needed: float) -> Any:
    return room_along(ground, mover, point, way, needed) >= _ENOUGH * needed


@routine
def along_walls(ground: Ground, mover: Mover, point: Vector, lane: Vector) -> Vector:
    """A short stride along a lane, or along the wall that it runs into. Zero if it cannot go on."""
    stride = _BETWEEN_LOOKS * mover.radius
    move = allowed_move(ground, mover, point, lane * stride)
    return move * (length(move) >= _DEAD_END * stride)


@routine
def step_aside(
    ground: Ground, mover: Mover, point: Vector, side: Vector, off_lane: float, needed: float
) -> tuple[bool, Vector]:
    """Whether two have room to pass here, and where to stand for that. It is `off_lane` to `side` of the other."""
    near = room_along(ground, mover, point, side, needed)
    if off_lane + near >= needed:
        return True, point + side * max(needed - off_lane, 0.0)
    far = room_along(ground, mover, point, -side, needed + off_lane)
    if far - off_lane >= _ENOUGH * needed:
        return True, point - side * far
    return near + far >= _ENOUGH * needed, point + side * near  # if the other keeps to its side too


@inline
def is_wide(ground: Ground, mover: Mover, point: Vector, lane: Vector, needed: float) -> Any:
    return step_aside(ground, mover, point, beside(lane, lane), 0.0, needed)[0]


@routine
def find_room(ground: Ground, mover: Mover, point: Vector, lane: Vector, needed: float, most: float) -> Any:
    """Follow a lane for so far. Returns whether there is room, how far it went, and where to stand."""
    along = 0.0
    while along < most:
        move = along_walls(ground, mover, point, lane)
        if dot(move, move) == 0:
            break
        point = point + move
        lane = unit(move)
        along += length(move)
        has_room, refuge = step_aside(ground, mover, point, beside(lane, lane), 0.0, needed)
        if has_room:
            return True, along, refuge
    return False, along, point
