"""What the ground is like at a point."""

from typing import Any

import numpy as np

from ..compiled import (
    GOLDEN_ANGLE,
    Ints32,
    Vector,
    direction,
    dot,
    filled,
    greater,
    inline,
    length,
    lesser,
    routine,
    scatter,
    unit,
)
from ..spatial.space import inside, wrapped
from .areas import is_in_area
from .capsules import from_spine
from .index import gather_near, listed, new_list
from .pieces import Form, Ground, Mover, is_capsule, speed_of
from .tiles import from_tiles, is_on_tile

SIGHT = 0.985  # of a body's radius: one that is sliding along a wall has room, and can see along it
_RING_GROWTH = 1.15
_ON_A_RING = 24  # twice as many on a sphere
_MOST_RINGS = 200


@inline
def from_piece(ground: Ground, piece: int, point: Vector, reach: float) -> Any:
    """The distance from a piece's boundary, and the way out, not of unit length. Beyond `reach` it may be any."""
    pieces = ground.pieces
    if is_capsule(pieces, piece):
        outward = from_spine(pieces, piece, point)
        return length(outward) - pieces.radius[piece], outward
    outward = from_tiles(pieces, piece, point, reach) if pieces.form[piece] == Form.TILES else filled(point, reach)
    return length(outward), outward


@inline
def comes_first(a: Vector, b: Vector) -> Any:
    """An order of vectors, to settle ties by."""
    last = len(a) - 1
    return (a[0], a[1], a[last]) < (b[0], b[1], b[last])


@routine
def clearance(ground: Ground, mover: Mover, point: Vector, most: float) -> tuple[float, Vector]:
    """The distance to the nearest solid boundary, up to `most`, and the way out from it."""
    point = wrapped(ground.space, point)
    least = most
    away = filled(point, 0.0)
    found = new_list()
    count = gather_near(ground, point, most, found)
    for index in range(abs(count)):
        piece = listed(found, count, index)
        if speed_of(ground, mover, piece) == 0:
            distance, outward = from_piece(ground, piece, point, most)
            if distance < least or (distance == least < most and comes_first(outward, away)):
                least = distance
                away = outward
    return least, unit(away)


@inline
def _covers(ground: Ground, piece: int, point: Vector) -> Any:
    pieces = ground.pieces
    if pieces.form[piece] == Form.TILES:
        return is_on_tile(pieces, piece, point)
    if pieces.form[piece] == Form.CAPSULE:
        outward = from_spine(pieces, piece, point)
        return dot(outward, outward) < pieces.radius[piece] ** 2
    return pieces.form[piece] == Form.AREA and is_in_area(pieces, piece, point)


@inline
def piece_among(ground: Ground, mover: Mover, point: Vector, found: Ints32, count: int) -> Any:
    """The piece that counts at a point, or -1, and its speed. Solid wins, and otherwise the later one."""
    chosen = -1
    speed = 1.0
    for index in range(abs(count)):
        piece = listed(found, count, index)
        own = speed_of(ground, mover, piece)
        is_later = chosen < 0 or ground.pieces.obstacle[piece] > ground.pieces.obstacle[chosen]
        wins = is_later if (own == 0) == (speed == 0) else own == 0
        if own >= 0 and wins and _covers(ground, piece, point):
            chosen = piece
            speed = own
    return chosen, speed


@routine
def piece_at(ground: Ground, mover: Mover, point: Vector) -> Any:
    point = wrapped(ground.space, point)
    found = new_list()
    return piece_among(ground, mover, point, found, gather_near(ground, point, 0.0, found))


@inline
def speed_at(ground: Ground, mover: Mover, point: Vector) -> Any:
    return piece_at(ground, mover, point)[1]


@routine
def has_room(ground: Ground, mover: Mover, point: Vector) -> Any:
    """Whether a body there is in the world and clear of everything."""
    overhang = inside(ground.space, point, 0.0) - point
    if dot(overhang, overhang) > 0 or speed_at(ground, mover, point) == 0:
        return False
    return mover.radius == 0 or clearance(ground, mover, point, mover.radius)[0] >= SIGHT * mover.radius


@routine
def nearest_room(ground: Ground, mover: Mover, point: Vector) -> tuple[bool, Vector]:
    """Straight out of whatever it touches or, failing that, in widening rings. Says whether there is any."""
    point = inside(ground.space, point, 0.0)
    if has_room(ground, mover, point):
        return True, point
    radius = 1.001 * mover.radius
    distance, way_out = clearance(ground, mover, point, 4 * radius)
    for side in (1.0, -1.0):
        trial = point + way_out * (side * radius - distance)
        if has_room(ground, mover, trial):
            return True, trial
    reach = 0.25 * radius
    for _ in range(_MOST_RINGS):
        for turn in range(_ON_A_RING * (len(point) - 1)):
            way = direction(point, turn * GOLDEN_ANGLE) if len(point) == 2 else unit(scatter(point, turn + 1))
            if has_room(ground, mover, point + way * reach):
                return True, point + way * reach
        reach *= _RING_GROWTH
    return False, point


@routine
def from_obstacle(ground: Ground, rows: Ints32, point: Vector) -> tuple[float, Vector]:
    """The distance from the boundary of the pieces in these rows, however far that is, and the way out from it."""
    pieces = ground.pieces
    point = wrapped(ground.space, point)
    least = np.inf
    away = filled(point, 0.0)
    for index in range(len(rows)):
        piece = rows[index]
        if pieces.form[piece] == Form.AREA:
            continue
        outside = length(point - lesser(greater(point, pieces.a[piece]), pieces.b[piece]))
        reach = outside + pieces.radius[piece]
        distance, outward = from_piece(ground, piece, point, reach)
        while pieces.form[piece] == Form.TILES and reach < min(distance, least):
            if reach > outside + length(pieces.b[piece] - pieces.a[piece]):  # no tile is set
                distance = np.inf
                break
            reach += reach - outside
            distance, outward = from_piece(ground, piece, point, reach)
        if distance < least:
            least = distance
            away = outward
    return least, unit(away)
