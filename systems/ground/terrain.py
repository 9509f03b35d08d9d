"""Obstacles as kernels see them: thick line segments, indexed by the cells that they pass near."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ecsflock.components import (
    Array,
    Floats,
    Ints32,
    Space,
    Vector,
    Vectors,
    clamp,
    dot,
    filled,
    greater,
    height,
    inline,
    kernel,
    length,
    lesser,
    routine,
    shortest,
    unit,
    vector,
    wrapped,
)

_MOST_CELLS = 2**18


class Terrain(NamedTuple):
    space: Space
    a: Vectors
    b: Vectors
    radius: Floats
    origin: Vector
    last: Vector  # the highest cell number on each axis
    cell: float  # a cell lists every capsule within this distance of it
    starts: Ints32
    listed: Ints32

    @property
    def dims(self) -> int:
        return self.space.dims


def build_terrain(space: Space, capsules: Array, largest_body: float) -> Terrain:
    dims = space.dims
    low, high = _corners(capsules, dims)
    bottom, top = np.zeros(dims), np.array(space.size)
    if len(capsules) and not space.wraps:
        bottom, top = low.min(axis=0), high.max(axis=0)
    cell = max(4 * largest_body, float((top - bottom).max()) / _MOST_CELLS ** (1 / dims))
    if space.wraps:
        capsules = _with_images(capsules, top, cell)
    else:
        bottom, top = bottom - cell, top + cell
    counts = (top - bottom) // cell + 1
    a, b, radii = map(np.ascontiguousarray, (capsules[:, :dims], capsules[:, dims:-1], capsules[:, -1]))
    origin, last = tuple(bottom.tolist()), tuple((counts - 1).tolist())
    starts = np.zeros(int(counts.prod()) + 2, np.int32)
    terrain = Terrain(space, a, b, radii, origin, last, cell, starts, np.empty(0, np.int32))
    _list_by_cell(terrain)
    np.cumsum(starts, out=starts)
    terrain = terrain._replace(listed=np.empty(starts[-1], np.int32))
    _list_by_cell(terrain)
    return terrain


def _corners(capsules: Array, dims: int) -> tuple[Array, Array]:
    a, b, radius = capsules[:, :dims], capsules[:, dims:-1], capsules[:, -1:]
    return np.minimum(a, b) - radius, np.maximum(a, b) + radius


def _with_images(capsules: Array, size: Array, margin: float) -> Array:
    """Add copies across the edges of a wrapped world."""
    low, high = _corners(capsules, len(size))
    images = []
    for shift in size * list(itertools.product((-1, 0, 1), repeat=len(size))):
        near = ((high + shift > -margin) & (low + shift < size + margin)).all(axis=1)
        images.append(capsules[near] + np.r_[shift, shift, 0])
    return np.concatenate(images)


@inline
def _cell_at(terrain: Terrain, point: Vector) -> Vector:
    return lesser(greater((point - terrain.origin) / terrain.cell, 0.0), terrain.last)


@inline
def _number(terrain: Terrain, x: int, y: int, z: int) -> int:
    return x + int(terrain.last[0] + 1) * (y + int(terrain.last[1] + 1) * z)


@inline
def capsules_near(terrain: Terrain, point: Vector) -> Any:
    cell = _cell_at(terrain, point)
    number = _number(terrain, int(cell[0]), int(cell[1]), int(height(cell)))
    return range(terrain.starts[number], terrain.starts[number + 1])


@inline
def from_spine(terrain: Terrain, capsule: int, point: Vector) -> Vector:
    """The offset to a point from the nearest point of a capsule's segment."""
    spine, offset = terrain.b[capsule] - terrain.a[capsule], point - terrain.a[capsule]
    return offset - spine * clamp(dot(offset, spine) / (dot(spine, spine) + 1e-300), 0.0, 1.0)


@kernel
def _list_by_cell(terrain: Terrain) -> None:
    """With no room in `listed`, count each cell's capsules; with room, list them."""
    for capsule in range(len(terrain.a)):
        a, b, reach = terrain.a[capsule], terrain.b[capsule], terrain.radius[capsule] + terrain.cell
        low, high = _cell_at(terrain, lesser(a, b) - reach), _cell_at(terrain, greater(a, b) + reach)
        for z in range(int(height(low)), int(height(high)) + 1):
            for y in range(int(low[1]), int(high[1]) + 1):
                for x in range(int(low[0]), int(high[0]) + 1):
                    middle = terrain.origin + (vector(a, (x, y, z)) + 0.5) * terrain.cell
                    if length(from_spine(terrain, capsule, middle)) <= reach + math.sqrt(len(a)) / 2 * terrain.cell:
                        number = _number(terrain, x, y, z) + (1 if len(terrain.listed) else 2)
                        if len(terrain.listed):
                            terrain.listed[terrain.starts[number]] = capsule
                        terrain.starts[number] += 1


@routine
def clearance(terrain: Terrain, point: Vector) -> tuple[float, Vector]:
    """The distance to the nearest capsule, up to a cell's width, and the way out from it."""
    point = wrapped(terrain.space, point)
    least, away = terrain.cell, filled(point, 0.0)
    for place in capsules_near(terrain, point):
        offset = from_spine(terrain, terrain.listed[place], point)
        if length(offset) - terrain.radius[terrain.listed[place]] < least:
            least, away = length(offset) - terrain.radius[terrain.listed[place]], offset
    return least, unit(away)


@inline
def _entering(offset: Vector, way: Vector, radius: float) -> Any:
    """When a point at `offset` from a center, moving by `way`, first comes within `radius` of it."""
    approach, speed2 = -dot(offset, way), dot(way, way)
    depth = approach * approach - speed2 * (dot(offset, offset) - radius * radius)
    return (approach - math.sqrt(depth)) / speed2 if depth > 0 and approach > 0 else np.inf


@inline
def _first_touch(terrain: Terrain, capsule: int, point: Vector, way: Vector, radius: float, most: float) -> Any:
    radius, outward = radius + terrain.radius[capsule], from_spine(terrain, capsule, point)
    if dot(outward, way) >= 0 or dot(outward, outward) > (radius + most) ** 2:
        return most
    if dot(outward, outward) <= radius * radius:
        return 0.0
    offset, spine = point - terrain.a[capsule], terrain.b[capsule] - terrain.a[capsule]
    axis = unit(spine)
    side = _entering(offset - axis * dot(offset, axis), way - axis * dot(way, axis), radius)
    side = side if side >= 0 and 0 <= dot(offset + way * min(side, most), axis) <= length(spine) else np.inf
    return min(most, side, _entering(offset, way, radius), _entering(offset - spine, way, radius))


@routine
def free_run(terrain: Terrain, point: Vector, move: Vector, radius: float) -> float:
    """The share of a straight move that a body can make before it touches anything."""
    total, way, done = length(move), unit(move), 0.0
    radius = min(radius, 0.9 * terrain.cell)  # a body that has grown in this very step
    while done < total and len(terrain.listed):
        here = wrapped(terrain.space, point + way * done)
        beyond = here - terrain.origin - (terrain.last + 1.0) * terrain.cell
        outside = length(greater(terrain.origin - here, 0.0) + greater(beyond, 0.0))
        span = reached = min(terrain.cell - radius, total - done)
        for place in capsules_near(terrain, here):
            reached = _first_touch(terrain, terrain.listed[place], here, way, radius, reached)
        if reached < span:
            return float((done + reached) / total)
        done += max(span, outside)
    return 1.0


SIGHT = 0.985  # of a body's radius: one that is sliding along a wall can still see along it


@kernel
def free_runs(terrain: Terrain, starts: Vectors, ends: Vectors, radius: float, short_way: bool, out: Floats) -> None:
    for ray in range(len(starts)):
        move = ends[ray] - starts[ray]
        out[ray] = free_run(terrain, starts[ray], shortest(terrain.space, move) if short_way else move, radius)


@kernel
def clearances(terrain: Terrain, points: Vectors, distances: Floats, ways_out: Vectors) -> None:
    for point in range(len(points)):
        distances[point], ways_out[point] = clearance(terrain, points[point])
