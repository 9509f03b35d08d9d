"""A grid for finding who is near whom, whose memory follows the number of boids and not the world's size.

Boids are counting-sorted by cell. Cells along x are thin and consecutive, so the boids near a point
are a few unbroken runs of the sorted order, one for each strip along x. If the boids span more cells
than we care to store, strips are laid round a ring of buckets and may share them; each boid's position
then tells them apart.
"""

import math
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..compiled import (
    LANES,
    LIGHT,
    Array,
    Flags,
    Ints32,
    Vector,
    Vectors,
    floored,
    greater,
    height,
    in_shares,
    inline,
    kernel,
    least,
    lesser,
    parallel,
    workers_for,
)
from .space import Space, wrapped

MOST_CANDIDATES = 544  # past this many, a boid looks at an even sample of those around it
_LARGEST_SAMPLE = 384
_THINNESS = 4  # cells along x for each cell's width
_MOST_STRIPS = 256
_SAMPLED = 7  # the bounds of a large crowd come from every seventh boid
_STRAYS = 8
_EVERYONE = np.empty(0, bool)
ANY_STRIP = -1


class Cells(NamedTuple):
    space: Space
    origin: Vector
    per_cell: Vector
    last: Vector  # the highest cell number on each axis
    y_stride: int
    z_stride: int
    mask: int
    buckets: int
    width: float

    @property
    def dims(self) -> int:
        return self.space.dims


class Grid(NamedTuple):
    cells: Cells
    starts: Ints32  # by bucket: where its boids begin in the sorted order
    rows: Ints32  # the boids' rows, in sorted order
    points: Vectors  # their wrapped positions in that order, and then LANES more, so that a register can overshoot


def build_grid(space: Space, positions: Array, width: float, include: Array | None = None) -> Grid:
    count = len(positions)
    most_buckets = 1 << (4 * count + 4096).bit_length()
    low, high = ((0.0,) * space.dims, space.size) if space.wraps else _bounds_in_cells(positions, width)
    cells = _plan(space, low, high, width, most_buckets)
    if cells.mask >= 0 and not space.wraps and count > 100 * _STRAYS:
        # Perhaps only a few have strayed. If so, they can share the outermost cells.
        trimmed = np.partition(positions[::_SAMPLED], (_STRAYS, -1 - _STRAYS), axis=0)[[_STRAYS, -1 - _STRAYS]]
        margin = 0.05 * (trimmed[1] - trimmed[0]) + 2 * width
        low, high = _bounds_in_cells(np.array([trimmed[0] - margin, trimmed[1] + margin]), width)
        cells = min(cells, _plan(space, low, high, width, most_buckets), key=lambda plan: plan.mask)
    bucket_of = np.empty(count, np.int32)
    starts = np.zeros(cells.buckets + 3, np.int32)
    _find_buckets(positions, cells, bucket_of, range(count))
    included = _count(cells, _EVERYONE if include is None else include, bucket_of, starts)
    grid = Grid(cells, starts, np.empty(included, np.int32), np.empty((included + LANES, space.dims)))
    grid.points[included:] = 0
    share = cells.buckets // workers_for(included, LIGHT // 2)
    in_shares(partial(_fill, positions, bucket_of, grid), range(cells.buckets), max(share, 1))
    return grid


def _bounds_in_cells(positions: Array, width: float) -> tuple[Vector, Vector]:
    corners = np.zeros((2, positions.shape[1]))
    _bounds(positions, width, corners)
    return tuple(corners[0].tolist()), tuple(corners[1].tolist())


@kernel
def _bounds(positions: Vectors, width: float, corners: Vectors) -> None:
    if len(positions):
        low = high = positions[0]
        stride = 1 if len(positions) < 4096 else _SAMPLED  # any left out join the edge cells
        for row in range(0, len(positions), stride):
            low = lesser(low, positions[row])
            high = greater(high, positions[row])
        corners[0] = floored(low / width) * width
        corners[1] = (floored(high / width) + 1.0) * width


@lru_cache(maxsize=32)
def _plan(space: Space, low: Vector, high: Vector, width: float, most_buckets: int) -> Cells:
    extents = [max(top - bottom, 1e-9) for bottom, top in zip(low, high, strict=True)]
    counts = [max(1, min(int(extent / width + 1e-9), 2**28)) for extent in extents]
    counts[0] *= max(1, min(_THINNESS, most_buckets // (2 * math.prod(counts))))  # where there are boids to fill them
    per_cell = tuple(count / extent for count, extent in zip(counts, extents, strict=True))
    last = tuple(count - 1.0 for count in counts)
    total = math.prod(counts)
    if total <= most_buckets:
        return Cells(space, low, per_cell, last, counts[0], counts[0] * counts[1], -1, total, width)
    # Irrational strides spread the strips evenly round the ring.
    strides = int(most_buckets * 0.6180339887) | 1, int(most_buckets * 0.4142135624) | 1
    return Cells(space, low, per_cell, last, *strides, most_buckets - 1, most_buckets, width)


@inline
def _strip(y: Any, z: Any) -> Any:
    return np.int32((y + z * 46337) & 0x7FFFFFFF)


@inline
def _cell_of(cells: Cells, point: Vector) -> Any:
    cell = lesser(greater((point - cells.origin) * cells.per_cell, 0.0), cells.last)
    return np.int32(cell[0]), np.int32(cell[1]), np.int32(height(cell))


@parallel(LIGHT)
def _find_buckets(positions: Vectors, cells: Cells, bucket_of: Ints32, rows: range) -> None:
    for row in rows:  # alone in its loop, and in 32 bits, so that it vectorizes
        x, y, z = _cell_of(cells, wrapped(cells.space, positions[row]))
        bucket_of[row] = (x + y * cells.y_stride + z * cells.z_stride) & cells.mask


@kernel
def _count(cells: Cells, include: Flags, bucket_of: Ints32, starts: Ints32) -> int:
    """Leaves each bucket's start one place late, for `_fill` to count up from. Returns how many are included."""
    for row in range(len(include)):
        bucket_of[row] = bucket_of[row] if include[row] else cells.buckets
    for row in range(len(bucket_of)):
        starts[bucket_of[row] + 2] += 1
    total = 0
    for bucket in range(2, len(starts)):
        total += starts[bucket]
        starts[bucket] = total
    return int(starts[cells.buckets + 1])


@kernel
def _fill(positions: Vectors, bucket_of: Ints32, grid: Grid, buckets: range) -> None:
    """Threads share out the buckets, and each picks its own boids from among all."""
    for row in range(len(positions)):
        bucket = bucket_of[row]
        if buckets.start <= bucket < buckets.stop:
            place = grid.starts[bucket + 1]
            grid.rows[place] = row
            grid.starts[bucket + 1] = place + 1
            grid.points[place] = wrapped(grid.cells.space, positions[row])


@inline
def new_runs() -> Array:
    """Room for what `find_runs` finds: the start, stop and strip of each run."""
    return np.empty((4 * _MOST_STRIPS, 3), np.int32)


@inline
def _wrap_cell(cell: int, count: int) -> int:
    return cell - count if cell >= count else cell


@inline
def find_runs(grid: Grid, low: Vector, high: Vector, runs: Array) -> tuple[int, int]:
    """Find the runs that hold every boid in a box. Returns how many runs, and how many boids in them."""
    cells = grid.cells
    first = floored((low - cells.origin) * cells.per_cell)
    last = floored((high - cells.origin) * cells.per_cell)
    across = cells.last + 1.0
    if cells.space.wraps:
        span = lesser(last - first + 1.0, across)
        first = first - floored((first + 0.5) / across) * across
    else:
        first = lesser(greater(first, 0.0), cells.last)
        span = lesser(greater(last, 0.0), cells.last) - first + 1.0
    layers = max(height(span), 1.0)
    if span[1] * layers > _MOST_STRIPS or span[0] > cells.buckets:
        runs[0, 0] = 0
        runs[0, 1] = len(grid.rows)
        runs[0, 2] = ANY_STRIP
        return 1, len(grid.rows)
    count = total = 0
    for layer in range(int(layers)):
        z = _wrap_cell(int(height(first)) + layer, int(height(across)))
        for strip in range(int(span[1])):
            y = _wrap_cell(int(first[1]) + strip, int(across[1]))
            x = int(first[0])
            left = int(span[0])
            while left:  # more than once only at the world's edge or the ring's end
                bucket = (x + y * cells.y_stride + z * cells.z_stride) & cells.mask
                taken = min(left, int(across[0]) - x, cells.buckets - bucket)
                start = grid.starts[bucket]
                stop = grid.starts[bucket + taken]
                runs[count, 0] = start
                runs[count, 1] = stop
                runs[count, 2] = _strip(y, z)
                count = count + (stop > start)
                total = total + stop - start
                x = _wrap_cell(x + taken, int(across[0]))
                left = left - taken
    return count, total


@inline
def in_strip(grid: Grid, place: int, strip: int) -> Any:
    if grid.cells.mask < 0 or strip == ANY_STRIP:
        return True
    _, y, z = _cell_of(grid.cells, grid.points[place])
    return _strip(y, z) == strip


@inline
def is_plain(grid: Grid, low: Vector, high: Vector) -> Any:
    """Whether a box crosses no wrapped edge, and its runs hold no boids of other strips. That is nearly always."""
    space = grid.cells.space
    return grid.cells.mask < 0 and (not space.wraps or least(lesser(low, space.period - high)) > 0)


@inline
def sample_stride(candidates: int) -> int:
    return 1 if candidates <= MOST_CANDIDATES else -(-candidates // _LARGEST_SAMPLE)
