"""Getting past spheres. In 3D they are the only obstacles, and going along a tangent needs no search."""

import math

from ..compiled import Vector, dot, left_of, length, routine, unit, vector
from ..ground.lines import cast
from ..ground.pieces import Ground, Mover, resized
from ..ground.points import SIGHT, nearest_room
from ..spatial.space import shortest, wrapped

_WIDE_OF_IT = 1.2  # radii


@routine
def way_past(ground: Ground, mover: Mover, here: Vector, way: Vector) -> tuple[bool, Vector]:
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
    return True, inward * math.sqrt(1 - sine * sine) + unit(aside) * sine


@routine
def way_to_room(ground: Ground, mover: Mover, here: Vector, goal: Vector) -> Vector:
    """From here to the nearest place to a goal where a body has room: for a sphere's very center, on this side."""
    way = shortest(ground.space, goal - here)
    nudge = unit(way) * (1e-6 * mover.radius)
    return shortest(ground.space, nearest_room(ground, mover, goal - nudge)[1] + nudge - here)
