"""Obstacles as kernels see them: thick line segments, indexed by the cells that they pass near."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled import (
    Array,
    Floats,
    Ints32,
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
    power,
    routine,
    unit,
    vector,
)
from .space import Space, shortest, wrapped

_MOST_CELLS = 2**18


class CapsuleIndex(NamedTuple):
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


def index_capsules(space: Space, capsules: Array, largest_body: float) -> CapsuleIndex:
    dims = space.dims
    low, high = _corners(capsules, dims)
    bottom = np.zeros(dims)
    top = np.array(space.size)
    if len(capsules) and not space.wraps:
        bottom = low.min(axis=0)
        top = high.max(axis=0)
    cell = max(4 * largest_body, float((top - bottom).max()) / power(_MOST_CELLS, 1 / dims))
    if space.wraps:
        capsules = _with_images(capsules, top, cell)
    else:
        bottom = bottom - cell
        top = top + cell
    counts = (top - bottom) // cell + 1
    a, b, radii = map(np.ascontiguousarray, (capsules[:, :dims], capsules[:, dims:-1], capsules[:, -1]))
    origin = tuple(bottom.tolist())
    last = tuple((counts - 1).tolist())
    starts = np.zeros(int(counts.prod()) + 2, np.int32)
    solids = CapsuleIndex(space, a, b, radii, origin, last, cell, starts, np.empty(0, np.int32))
    _list_by_cell(solids)
    np.cumsum(starts, out=starts)
    solids = solids._replace(listed=np.empty(starts[-1], np.int32))
    _list_by_cell(solids)
    return solids


def _corners(capsules: Array, dims: int) -> tuple[Array, Array]:
    a = capsules[:, :dims]
    b = capsules[:, dims:-1]
    radius = capsules[:, -1:]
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
def _cell_at(solids: CapsuleIndex, point: Vector) -> Vector:
    return lesser(greater((point - solids.origin) / solids.cell, 0.0), solids.last)


@inline
def _number(solids: CapsuleIndex, x: int, y: int, z: int) -> int:
    return x + int(solids.last[0] + 1) * (y + int(solids.last[1] + 1) * z)


@inline
def capsules_near(solids: CapsuleIndex, point: Vector) -> Any:
    cell = _cell_at(solids, point)
    number = _number(solids, int(cell[0]), int(cell[1]), int(height(cell)))
    return range(solids.starts[number], solids.starts[number + 1])


@inline
def from_spine(solids: CapsuleIndex, capsule: int, point: Vector) -> Vector:
    """The offset to a point from the nearest point of a capsule's segment."""
    spine = solids.b[capsule] - solids.a[capsule]
    offset = point - solids.a[capsule]
    return offset - spine * clamp(dot(offset, spine) / (dot(spine, spine) + 1e-300), 0.0, 1.0)


@kernel
def _list_by_cell(solids: CapsuleIndex) -> None:
    """With no room in `listed`, count each cell's capsules; with room, list them."""
    for capsule in range(len(solids.a)):
        a = solids.a[capsule]
        b = solids.b[capsule]
        reach = solids.radius[capsule] + solids.cell
        low = _cell_at(solids, lesser(a, b) - reach)
        high = _cell_at(solids, greater(a, b) + reach)
        for z in range(int(height(low)), int(height(high)) + 1):
            for y in range(int(low[1]), int(high[1]) + 1):
                for x in range(int(low[0]), int(high[0]) + 1):
                    middle = solids.origin + (vector(a, (x, y, z)) + 0.5) * solids.cell
                    if length(from_spine(solids, capsule, middle)) <= reach + math.sqrt(len(a)) / 2 * solids.cell:
                        number = _number(solids, x, y, z) + (1 if len(solids.listed) else 2)
                        if len(solids.listed):
                            solids.listed[solids.starts[number]] = capsule
                        solids.starts[number] += 1


@routine
def clearance(solids: CapsuleIndex, point: Vector) -> tuple[float, Vector]:
    """The distance to the nearest capsule, up to a cell's width, and the way out from it."""
    point = wrapped(solids.space, point)
    least = solids.cell
    away = filled(point, 0.0)
    for place in capsules_near(solids, point):
        offset = from_spine(solids, solids.listed[place], point)
        if length(offset) - solids.radius[solids.listed[place]] < least:
            least = length(offset) - solids.radius[solids.listed[place]]
            away = offset
    return least, unit(away)


@inline
def _entering(offset: Vector, way: Vector, radius: float) -> Any:
    """When a point at `offset` from a center, moving by `way`, first comes within `radius` of it."""
    approach = -dot(offset, way)
    speed2 = dot(way, way)
    depth = approach * approach - speed2 * (dot(offset, offset) - radius * radius)
    return (approach - math.sqrt(depth)) / speed2 if depth > 0 and approach > 0 else np.inf


@inline
def _first_touch(solids: CapsuleIndex, capsule: int, point: Vector, way: Vector, radius: float, most: float) -> Any:
    radius = radius + solids.radius[capsule]
    outward = from_spine(solids, capsule, point)
    if dot(outward, way) >= 0 or dot(outward, outward) > (radius + most) ** 2:
        return most
    if dot(outward, outward) <= radius * radius:
        return 0.0
    offset = point - solids.a[capsule]
    spine = solids.b[capsule] - solids.a[capsule]
    axis = unit(spine)
    side = _entering(offset - axis * dot(offset, axis), way - axis * dot(way, axis), radius)
    side = side if side >= 0 and 0 <= dot(offset + way * min(side, most), axis) <= length(spine) else np.inf
    return min(most, side, _entering(offset, way, radius), _entering(offset - spine, way, radius))


@routine
def free_run(solids: CapsuleIndex, point: Vector, move: Vector, radius: float) -> float:
    """The share of a straight move that a body can make before it touches anything."""
    total = length(move)
    way = unit(move)
    done = 0.0
    radius = min(radius, 0.9 * solids.cell)  # a body that has grown in this very step
    while done < total and len(solids.listed):
        here = wrapped(solids.space, point + way * done)
        beyond = here - solids.origin - (solids.last + 1.0) * solids.cell
        outside = length(greater(solids.origin - here, 0.0) + greater(beyond, 0.0))
        span = reached = min(solids.cell - radius, total - done)
        for place in capsules_near(solids, here):
            reached = _first_touch(solids, solids.listed[place], here, way, radius, reached)
        if reached < span:
            return float((done + reached) / total)
        done += max(span, outside)
    return 1.0


SIGHT = 0.985  # of a body's radius: one that is sliding along a wall can still see along it


@kernel
def free_runs(
    solids: CapsuleIndex, starts: Vectors, ends: Vectors, radius: float, short_way: bool, out: Floats
) -> None:
    for ray in range(len(starts)):
        move = ends[ray] - starts[ray]
        out[ray] = free_run(solids, starts[ray], shortest(solids.space, move) if short_way else move, radius)


@kernel
def clearances(solids: CapsuleIndex, points: Vectors, distances: Floats, ways_out: Vectors) -> None:
    for point in range(len(points)):
        distances[point], ways_out[point] = clearance(solids, points[point])
