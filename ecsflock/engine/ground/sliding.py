"""Moving a body as far as walls allow."""

from typing import Any

from ..compiled import Floats, Vector, Vectors, dot, inline, length, on_stack, routine
from ..spatial.space import inside, wrapped
from .capsules import from_spine
from .index import gather_near, listed, new_list
from .lines import free_run
from .pieces import Form, Ground, Mover, is_capsule, speed_of
from .points import comes_first
from .tiles import from_tile, is_exposed, is_set, tiles_near

_LAST_RESORT = 0.99  # of its radius: sliding keeps the full radius, so the cast stops only what sliding missed
_NEAR = 3.0  # radii: it slides along what is this near, and is merely stopped by the rest
_MOST_FACES = 32
_ROUNDS = 4  # in a corner, sliding along one wall leads into the other


@inline
def _add_face(gaps: Floats, normals: Vectors, count: int, gap: float, normal: Vector) -> int:
    """They are kept nearest first, as the order in which they are met changes the result."""
    place = count
    while place and (gap < gaps[place - 1] or (gap == gaps[place - 1] and comes_first(normal, normals[place - 1]))):
        place -= 1
    if place and gap == gaps[place - 1] and not comes_first(normals[place - 1], normal):
        return count
    for later in range(count, place, -1):
        gaps[later] = gaps[later - 1]
        normals[later] = normals[later - 1]
    gaps[place] = gap
    normals[place] = normal
    return min(count + 1, _MOST_FACES)


@routine
def faces_near(ground: Ground, mover: Mover, here: Vector, within: float, gaps: Floats, normals: Vectors) -> Any:
    """List the walls within so far of a body, nearest first, and return how many. The lists are `on_stack`."""
    pieces = ground.pieces
    reach = mover.radius + within
    faces = 0
    found = new_list()
    count = gather_near(ground, here, reach, found)
    for index in range(abs(count)):
        piece = listed(found, count, index)
        if speed_of(ground, mover, piece) != 0:
            continue
        if is_capsule(pieces, piece):
            outward = from_spine(pieces, piece, here)
            gap = length(outward) - pieces.radius[piece] - mover.radius
            if gap < within and length(outward) > 0:
                faces = _add_face(gaps, normals, faces, gap, outward / length(outward))
        elif pieces.form[piece] == Form.TILES:
            columns, rows = tiles_near(pieces, piece, here, reach)
            for y in rows:
                for x in columns:
                    if is_set(pieces, piece, x, y):
                        outward = from_tile(pieces, piece, x, y, here)
                        if 0 < length(outward) < reach and is_exposed(pieces, piece, x, y, outward):
                            gap = length(outward) - mover.radius
                            faces = _add_face(gaps, normals, faces, gap, outward / length(outward))
    return faces


@routine
def allowed_move(ground: Ground, mover: Mover, point: Vector, move: Vector) -> Vector:
    """The move, slid along whatever it would run into."""
    space = ground.space
    radius = mover.radius
    is_long = length(move) > _NEAR * radius
    gaps = on_stack(0.0)
    normals = on_stack(point)
    faces = faces_near(ground, mover, wrapped(space, point), min(length(move), _NEAR * radius), gaps, normals)
    for _ in range(_ROUNDS):
        has_slid = False
        for face in range(faces):
            excess = -dot(move, normals[face]) - max(gaps[face], 0.0)
            if excess > 1e-9 * radius:
                move = move + normals[face] * excess
                has_slid = True
        if space.contains and length(inside(space, point + move, 0.0) - point - move) > 1e-9 * radius:
            move = inside(space, point + move, 0.0) - inside(space, point, 0.0)
        if not has_slid:
            break
    return move * free_run(ground, mover, point, move, radius * _LAST_RESORT) if faces or is_long else move
