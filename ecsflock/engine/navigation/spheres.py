"""Getting past spheres. In 3D they are the only obstacles, and going along a tangent needs no search."""

import math

import numpy as np

from ..compiled import GOLDEN_ANGLE, Vector, direction, dot, left_of, length, routine, unit, vector
from ..ground.lines import cast, free_run
from ..ground.pieces import Ground, Mover, resized
from ..ground.points import SIGHT, nearest_room
from ..spatial.space import inside, shortest, wrapped

_WIDE_OF_IT = 1.2  # radii
_WHISKERS = 128
_HABIT = 1.0  # how much the way that it is going counts, so that it does not waver between two


@routine
def way_past(ground: Ground, mover: Mover, here: Vector, way: Vector, velocity: Vector) -> tuple[bool, Vector]:
    """Whether a sphere is in the way, and the unit vector that just misses the first, on its nearer side."""
    share, piece = cast(ground, resized(mover, SIGHT * mover.radius), here, way)
    if piece < 0:
        return False, unit(way)
    to_center = way * share + ground.pieces.a[piece] - wrapped(ground.space, here + way * share)
    inward = unit(to_center)
    aside = unit(way) - inward * dot(unit(way), inward)
    if dot(aside, aside) < 1e-12:
        aside = vector(way, (1e-9, 0.0, 0.0)) - left_of(inward)
    sine = min((ground.pieces.radius[piece] + _WIDE_OF_IT * mover.radius) / length(to_center), 1.0)
    tangent = inward * math.sqrt(1 - sine * sine) + unit(aside) * sine
    ahead = min(length(to_center) + ground.pieces.radius[piece], length(way))
    if free_run(ground, mover, here, tangent * ahead, SIGHT * mover.radius) == 1:
        return True, tangent
    return True, _openest(ground, mover, here, unit(way) + unit(velocity) * _HABIT, ahead, tangent)


@routine
def _openest(ground: Ground, mover: Mover, here: Vector, wanted: Vector, ahead: float, otherwise: Vector) -> Vector:
    """Among several spheres: the nearest way to the one wanted that is open so far ahead."""
    best = -np.inf
    for whisker in range(_WHISKERS):
        up = 1 - (2 * whisker + 1) / _WHISKERS
        way = direction(here, whisker * GOLDEN_ANGLE) * math.sqrt(1 - up * up) + vector(here, (0.0, 0.0, up))
        is_in_world = length(inside(ground.space, here + way * ahead, 0.0) - here - way * ahead) < 0.5 * ahead
        if (
            dot(way, wanted) > best
            and is_in_world
            and free_run(ground, mover, here, way * ahead, SIGHT * mover.radius) == 1
        ):
            best = dot(way, wanted)
            otherwise = way
    return otherwise


@routine
def way_to_room(ground: Ground, mover: Mover, here: Vector, goal: Vector) -> Vector:
    """From here to the nearest place to a goal where a body has room: for a sphere's very center, on this side."""
    way = shortest(ground.space, goal - here)
    nudge = unit(way) * (1e-6 * mover.radius)
    return shortest(ground.space, nearest_room(ground, mover, goal - nudge)[1] + nudge - here)
