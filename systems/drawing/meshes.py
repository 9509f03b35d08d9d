"""The triangles that boids, obstacles and the ground are drawn with."""

import math

import numpy as np

from ecsflock.components import Circle, Obstacle, Polygon, Wall, runs
from ecsflock.engine.compiled import Array

SUN = (0.36, -0.48, 0.8)
# In radii: x forward, y left, z up.
ARROWHEAD = np.array([(1.3, 0), (-0.9, 0.8), (-0.9, -0.8)], np.float32)
_NOSE = (1.5, 0, 0)
_WINGTIPS = [(-1, 1.2, 0.1), (-1, -1.2, 0.1)]
_BACK, _KEEL = (-0.5, 0, 0.25), (-0.6, 0, -0.4)  # with no thickness, it would vanish when seen from behind
DART = np.array([(_NOSE, tip, ridge) for tip in _WINGTIPS for ridge in (_BACK, _KEEL)], np.float32).reshape(-1, 3)
QUAD = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])


def triangles_of_tiles(tiles: Array, size: float, corner: Array) -> Array:
    row, start, stop = runs(tiles)
    widths = np.column_stack([stop - start, np.ones(len(row))])
    return np.asarray((np.column_stack([start, row])[:, None] + QUAD * widths[:, None]).reshape(-1, 2) * size + corner)


def triangles_of(obstacle: Obstacle, hairline: float) -> Array:
    """Of any but a tile map. Three rows to a triangle."""
    import shapely

    if isinstance(obstacle, Circle):
        return np.asarray((_ball() if obstacle.dims == 3 else _disc()) * obstacle.radius + obstacle.center)
    if isinstance(obstacle, Wall):
        area = shapely.LineString([obstacle.a, obstacle.b]).buffer(max(obstacle.thickness, hairline) / 2, 4)
    else:
        assert isinstance(obstacle, Polygon)
        area = shapely.Polygon(obstacle.points)
    return np.asarray(
        shapely.get_coordinates(shapely.constrained_delaunay_triangles(area)).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
    )


def _disc() -> Array:
    angles = (np.arange(64)[:, None] + (0, 0, 1)) * math.tau / 64
    return np.asarray((np.stack([np.cos(angles), np.sin(angles)], axis=2) * [[0], [1], [1]]).reshape(-1, 2))


def _ball() -> Array:
    around, down = ((np.mgrid[:24, :12].reshape(2, -1).T[:, None] + QUAD) * math.pi / 12).reshape(-1, 2).T
    return np.column_stack([np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)])


def shades_of(obstacle: Obstacle, vertices: Array) -> Array:
    """How bright each vertex is."""
    if isinstance(obstacle, Circle) and obstacle.dims == 3:
        return np.asarray(0.75 + 0.5 * (vertices - obstacle.center) @ SUN / obstacle.radius)
    return np.ones(len(vertices))


def ground_lines(size: tuple[float, ...]) -> Array:
    """Two rows to a line: a grid of nearly square cells at z = 0."""
    xs, ys = (np.linspace(0, side, max(round(16 * side / max(size[:2])), 1) + 1) for side in size[:2])
    return np.array([(x, y, 0) for x in xs for y in (0, size[1])] + [(x, y, 0) for y in ys for x in (0, size[0])])
