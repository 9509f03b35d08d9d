"""Arithmetic on NumPy arrays of vectors that gives the same bits on every machine.

`@`, `einsum`, `linalg` and `interp` do not: they fuse or reorder operations to suit the CPU.
"""

from typing import Any

import numpy as np

from .compiled import Array, Floats, Vectors32, angle_of, cos_sin, kernel


def dots(a: Array, b: Array) -> Any:
    """Of rows with rows, of rows with one vector, or of two vectors."""
    total = a[..., 0] * b[..., 0]
    for axis in range(1, a.shape[-1]):
        total += a[..., axis] * b[..., axis]
    return total


def norms(vectors: Array) -> Any:
    return np.sqrt(dots(vectors, vectors))


def bearing_of(way: Any) -> float:
    """The angle of one vector, seen from above."""
    return float(angle_of(float(way[0]), float(way[1])))


def bearings_of(headings: Array) -> Array:
    """The same for each row of float32."""
    angles = np.empty(len(headings))
    _find_bearings(headings, angles)
    return angles


@kernel
def _find_bearings(headings: Vectors32, angles: Floats) -> None:
    for row in range(len(angles)):
        angles[row] = angle_of(np.float64(headings[row][0]), np.float64(headings[row][1]))


def directions(angles: Array, dims: int) -> Array:
    """Level unit vectors."""
    return np.column_stack([*cos_sin(np.asarray(angles, float)), np.zeros(len(angles))][:dims])


def arcs_of(line: Array) -> Array:
    """How far along a line each of its points is."""
    return np.append(0, np.cumsum(norms(np.diff(line, axis=0))))


def points_along(line: Array, arcs: Array, at: Array) -> Array:
    """The points that lie so far along a line, or else its ends."""
    after = np.searchsorted(arcs, at).clip(1, len(arcs) - 1)
    span = arcs[after] - arcs[after - 1]
    share = ((at - arcs[after - 1]) / (span + (span == 0))).clip(0, 1)[:, None]
    return np.asarray(np.where(share == 1, line[after], line[after - 1] + (line[after] - line[after - 1]) * share))


def random_in_ball(rng: np.random.Generator, count: int, dims: int) -> Array:
    """Evenly within 1 of the origin."""
    points = np.empty((0, dims))
    while len(points) < count:
        in_cube = rng.random((2 * (count - len(points)), dims)) * 2 - 1
        points = np.concatenate([points, in_cube.compress(dots(in_cube, in_cube) < 1, axis=0)])
    return points[:count]
