"""The insides of polygons."""

import numpy as np

from ..compiled import Array, Vector, column_at, inline
from .pieces import PieceTable

_RUN = 16  # edges that a point can pass over at once


def outline_of(edges: Array, low: Array) -> Array:
    """The corners from the box's low corner, with the first again; then the range of y of each run of edges."""
    corners = np.vstack([edges[:, :2], edges[:1, :2]]) - low
    runs = np.arange(0, len(edges), _RUN)
    starts, ends = corners[:-1, 1], corners[1:, 1]
    bottoms = np.minimum.reduceat(np.minimum(starts, ends), runs)
    tops = np.maximum.reduceat(np.maximum(starts, ends), runs)
    return np.vstack([corners, np.column_stack([bottoms, tops])])


@inline
def is_in_area(pieces: PieceTable, piece: int, point: Vector) -> bool:
    low, high = pieces.a[piece], pieces.b[piece]
    if not (low[0] <= point[0] <= high[0] and low[1] <= point[1] <= high[1]):
        return False
    corners = pieces.width[piece]
    outline = column_at(pieces.data[piece], pieces.height[piece], point)
    x, y = point[0] - low[0], point[1] - low[1]
    is_inside = False
    for run in range(len(outline) - corners - 1):
        span = outline[corners + 1 + run]
        for edge in range(run * _RUN, min((run + 1) * _RUN, corners) if span[0] <= y <= span[1] else 0):
            a, b = outline[edge], outline[edge + 1]
            if (a[1] > y) != (b[1] > y):
                is_inside ^= x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
    return is_inside
