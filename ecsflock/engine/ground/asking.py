"""The ground's questions for arrays of points, from Python."""

import numpy as np

from ..compiled import HEAVY, Array, Flags, Floats, Vector, Vectors, filled, kernel, length, parallel, unit
from ..spatial.space import Space, is_near_box, shortest, wrapped
from .lines import cast
from .pieces import Ground, Mover, resized, singling
from .points import SIGHT, clearance, has_room, nearest_room, piece_at, speed_at

_STEP_BACK = 1e-9  # of a ray's length, to find the side from which it hit


def _paired(starts: Array, ends: Array) -> tuple[Array, Array]:
    if starts.shape != ends.shape:
        starts, ends = np.broadcast_arrays(starts, ends)
    return np.ascontiguousarray(starts, float), np.ascontiguousarray(ends, float)


def free_runs(ground: Ground, mover: Mover, starts: Array, ends: Array, short_way: bool = True) -> Array:
    """The share of each straight move that a body can make."""
    starts, ends = _paired(starts, ends)
    shares = np.empty(len(starts))
    _free_runs(ground, mover, starts, ends, short_way, shares, range(len(starts)))
    return shares


def all_sight(ground: Ground, mover: Mover, starts: Array, ends: Array, short_way: bool = True) -> Array:
    """Whether a body can go straight from each start to each end."""
    return np.asarray(free_runs(ground, mover, starts, ends, short_way) == 1)


@parallel(HEAVY)
def _free_runs(
    ground: Ground, mover: Mover, starts: Vectors, ends: Vectors, short_way: bool, out: Floats, rays: range
) -> None:
    mover = resized(mover, SIGHT * mover.radius)
    for ray in rays:
        move = ends[ray] - starts[ray]
        out[ray] = cast(ground, mover, starts[ray], shortest(ground.space, move) if short_way else move)[0]


def rooms(ground: Ground, mover: Mover, points: Array) -> Array:
    """Whether a body has room at each point."""
    found = np.empty(len(points), bool)
    _rooms(ground, mover, np.ascontiguousarray(points, float), found, range(len(points)))
    return found


@parallel(HEAVY)
def _rooms(ground: Ground, mover: Mover, points: Vectors, out: Flags, rows: range) -> None:
    for row in rows:
        out[row] = has_room(ground, mover, points[row])


def speeds(ground: Ground, mover: Mover, points: Array) -> Array:
    found = np.empty(len(points))
    _speeds(ground, mover, np.ascontiguousarray(points, float), found)
    return found


@kernel
def _speeds(ground: Ground, mover: Mover, points: Vectors, out: Floats) -> None:
    for row in range(len(points)):
        out[row] = speed_at(ground, mover, points[row])


def nearest_rooms(ground: Ground, mover: Mover, points: Array) -> Array:
    """The nearest place to each point where a body has room."""
    moved = np.array(points, float, order="C")
    _nearest_rooms(ground, mover, moved)
    return moved


@kernel
def _nearest_rooms(ground: Ground, mover: Mover, points: Vectors) -> None:
    for row in range(len(points)):
        points[row] = nearest_room(ground, mover, points[row])[1]


@kernel
def first_hit(ground: Ground, mover: Mover, start: Vector, end: Vector, out: Vectors) -> tuple[int, float]:
    """The obstacle, or 0, and the distance gone. The point of contact and the normal go in `out`."""
    move = shortest(ground.space, end - start)
    piece, speed = piece_at(ground, mover, start)
    if speed == 0:
        out[0] = wrapped(ground.space, start)
        out[1] = filled(move, 0.0) - unit(move)
        return int(ground.pieces.obstacle[piece]), 0.0
    share, piece = cast(ground, mover, start, move)
    if piece < 0:
        return 0, 0.0
    center = wrapped(ground.space, start + move * share)
    alone = singling(mover, ground.pieces.obstacle[piece])
    gap, outward = clearance(ground, alone, center - move * _STEP_BACK, mover.radius + 2 * _STEP_BACK * length(move))
    out[1] = unit(outward if length(outward) > 0 else -move)
    out[0] = wrapped(ground.space, center - out[1] * min(max(gap, 0.0), mover.radius))
    return int(ground.pieces.obstacle[piece]), float(share * length(move))


@kernel
def passes_near(space: Space, line: Vectors, lows: Vectors, highs: Vectors, margin: float) -> bool:
    """Whether the box round any stretch of a line comes within `margin` of any of these boxes."""
    for corner in range(len(line)):
        a = line[corner]
        b = line[min(corner + 1, len(line) - 1)]
        for box in range(len(lows)):
            if is_near_box(space, (a + b) * 0.5, lows[box], highs[box], abs(b - a) * 0.5 + margin):
                return True
    return False
