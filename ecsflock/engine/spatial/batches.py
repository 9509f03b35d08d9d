"""Walking the grid eight boids at a time, so that each candidate neighbor is shown to all eight in one instruction."""

from typing import Any, NamedTuple

import numpy as np

from ..compiled import (
    LANES,
    STACK_ROWS,
    Array,
    Floats32,
    Ints32,
    Vector,
    Vectors32,
    anywhere,
    copy_offsets,
    dot,
    filled,
    greater,
    inline,
    least,
    lesser,
    on_stack,
    put,
    single,
    spread,
    vector,
)
from .grid import MOST_CANDIDATES, Grid, find_runs, in_strip, is_plain, new_runs, sample_stride
from .space import shortest

_LONGEST = 4  # cells
assert MOST_CANDIDATES + LANES <= STACK_ROWS


class Batch(NamedTuple):
    """Up to eight boids that stand together, one to a lane, and next to each other in the grid's order.

    Offsets from the first are small enough for float32, and in a wrapped world the image of another boid
    that is nearest to the first is right for all.
    """

    start: int
    stop: int
    here: Any  # each one's offset from the first
    reach2: Any  # the square of how far each looks; zero in a spare lane
    low: Any  # the corners of a box round all that they can reach
    high: Any


class Candidates(NamedTuple):
    """Room for the boids in a batch's box, and for a list of those that some member can reach."""

    runs: Array
    places: Ints32  # in the grid's order
    offsets: Vectors32  # from the batch's first boid
    reached: Ints32  # indices into those two
    distances2: Any  # for each one reached, from each member


@inline
def new_candidates(grid: Grid) -> Candidates:
    index = np.int32(0)
    offset = single(grid.cells.origin)
    return Candidates(new_runs(), on_stack(index), on_stack(offset), on_stack(index), on_stack(spread(0.0)))


@inline
def member(grid: Grid, batch: Batch, lane: int) -> Any:
    """The row of the boid in a lane. Spare lanes repeat the last."""
    return grid.rows[min(batch.start + lane, batch.stop - 1)]


@inline
def candidate(grid: Grid, batch: Batch, found: Candidates, index: int) -> Any:
    """The row of a boid that `gather` has listed, and its offset from each member."""
    return grid.rows[found.places[found.reached[index]]], found.offsets[found.reached[index]] - batch.here


@inline
def next_batch(grid: Grid, reaches: Floats32, start: int, stop: int) -> Batch:
    space = grid.cells.space
    origin = grid.points[start]
    end = start
    low = high = filled(origin, 0.0)
    here = spread(low)
    reach = spread(0.0)
    farthest = np.float32(0)
    room = vector(origin, (_LONGEST, 1.1, 1.1)) * grid.cells.width
    half_period = space.period * 0.5 if space.wraps else filled(origin, np.inf)
    for lane in range(LANES):
        if end == stop:
            break
        offset = grid.points[end] - origin
        own = reaches[grid.rows[end]]
        if lane and (least(lesser(room, half_period - own) - abs(offset)) <= 0):
            break
        low = lesser(low, offset)
        high = greater(high, offset)
        farthest = max(farthest, own)
        here = put(here, lane, offset)
        reach = put(reach, lane, own)
        end += 1
    return Batch(start, end, here, reach * reach, origin + low - farthest, origin + high + farthest)


@inline
def gather(grid: Grid, batch: Batch, turn: int, found: Candidates) -> tuple[int, int]:
    """List the boids within a batch's reach, its own among them.

    Returns how many were listed, and how many each stands for: more than one if there were too many,
    and then `turn` says which are taken.
    """
    runs, total = find_runs(grid, batch.low, batch.high, found.runs)
    origin = grid.points[batch.start]
    stride = sample_stride(total)
    if stride > 1 or grid.cells.mask >= 0:
        total = _copy_some(grid, origin, runs, turn % stride, stride, found)
    elif is_plain(grid, batch.low, batch.high):
        _copy_all(grid, origin, runs, None, found)
    else:
        _copy_all(grid, origin, runs, (grid.cells.space.period, grid.cells.space.per_period), found)
    count = 0
    for index in range(total):  # a miss is overwritten: cheaper than a branch
        offset = found.offsets[index] - batch.here
        distance2 = dot(offset, offset)
        found.reached[count] = index
        found.distances2[count] = distance2
        count += anywhere(distance2 < batch.reach2)
    return count, stride


@inline
def _copy_all(grid: Grid, origin: Vector, runs: int, wrap: Any, found: Candidates) -> None:
    count = 0
    for run in range(runs):
        place = found.runs[run, 0]
        stop = found.runs[run, 1]
        while place < stop:
            copy_offsets(found.offsets, count, grid.points, place, origin, wrap)
            for lane in range(LANES):
                found.places[count + lane] = place + lane
            count = count + LANES
            place = place + LANES
        count -= place - stop


@inline
def _copy_some(grid: Grid, origin: Vector, runs: int, skip: int, stride: int, found: Candidates) -> int:
    count = 0
    for run in range(runs):
        place = found.runs[run, 0] + skip
        stop = found.runs[run, 1]
        while place < stop:
            found.places[count] = place
            found.offsets[count] = shortest(grid.cells.space, grid.points[place] - origin)
            count = count + in_strip(grid, place, found.runs[run, 2])
            place = place + stride
        skip = place - stop
    return count
