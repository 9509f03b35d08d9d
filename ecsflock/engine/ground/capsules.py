"""Thick line segments. In 3D their ends are at one point, which makes them spheres."""

import math
from typing import Any

import numpy as np

from ..compiled import Vector, clamp, dot, inline, left_of, length
from .pieces import PieceTable

_SEAM = 1e-12  # of an edge's length: a ray through a polygon's very corner must meet one of its edges


@inline
def from_spine(pieces: PieceTable, piece: int, point: Vector) -> Vector:
    """The offset to a point from the nearest point of a capsule's segment."""
    spine = pieces.b[piece] - pieces.a[piece]
    offset = point - pieces.a[piece]
    return offset - spine * clamp(dot(offset, spine) / (dot(spine, spine) + 1e-300), 0.0, 1.0)


@inline
def ball_entry(offset: Vector, way: Vector, radius: float) -> Any:
    """How far a point at `offset` from a center goes along the unit vector `way` until it is within `radius`."""
    approach = -dot(offset, way)
    miss = offset + way * approach
    depth = radius * radius - dot(miss, miss)
    return approach - math.sqrt(depth) if depth > 0 else np.inf


@inline
def capsule_entry(pieces: PieceTable, piece: int, start: Vector, way: Vector, radius: float) -> Any:
    """Where a whole line first comes within `radius` of a capsule's segment. That may be before `start`."""
    offset = start - pieces.a[piece]
    spine = pieces.b[piece] - pieces.a[piece]
    entry = min(ball_entry(offset, way, radius), ball_entry(offset - spine, way, radius))
    spine2 = dot(spine, spine)
    rate = dot(way, left_of(spine))
    if rate != 0:
        side = (-math.copysign(radius * math.sqrt(spine2), rate) - dot(offset, left_of(spine))) / rate
        if -_SEAM * spine2 <= dot(offset + way * side, spine) <= (1 + _SEAM) * spine2:
            entry = min(entry, side)
    return entry


@inline
def capsule_touch(pieces: PieceTable, piece: int, start: Vector, way: Vector, radius: float, most: float) -> Any:
    """How far a body can go before it touches, up to `most`. One that overlaps it already may draw away."""
    radius = radius + pieces.radius[piece]
    outward = from_spine(pieces, piece, start)
    distance = length(outward)
    if dot(outward, way) >= 0 or distance > radius + most:
        return most
    return 0.0 if distance <= radius else clamp(capsule_entry(pieces, piece, start, way, radius), 0.0, most)


@inline
def capsule_crossing(pieces: PieceTable, piece: int, start: Vector, way: Vector, after: float, most: float) -> Any:
    """Where a ray first crosses its boundary, between `after` and `most`."""
    entry = capsule_entry(pieces, piece, start, way, pieces.radius[piece])
    crossing = entry if entry > after else -capsule_entry(pieces, piece, start, -way, pieces.radius[piece])
    return min(crossing, most) if crossing > after else most
