"""Walking the grid eight boids at a time, so that each candidate neighbor is shown to all eight in one instruction."""

from typing import Any

from ecsflock.components import (
    LANES,
    Array,
    Floats32,
    Ints32,
    Vectors,
    Vectors32,
    copy_offset,
    filled,
    greater,
    inline,
    lesser,
    put,
    shortest,
    spread,
)

from .grid import Grid, find_runs, in_strip, is_plain, least, sample_stride

_LONGEST = 4  # cells


@inline
def next_squad(grid: Grid, positions: Vectors, reaches: Floats32, first: int, stop: int) -> Any:
    """Take up to eight boids that stand together, from `first` in the sorted order.

    Returns where the squad stops, its offsets from its first boid as lanes, and the corners of a box round
    all that it can reach. The offsets are small enough for float32, and in a wrapped world the image of
    another boid that is nearest to the first is right for all.
    """
    space, leader = grid.cells.space, grid.rows[first]
    origin = positions[leader]
    low, high = origin - reaches[leader], origin + reaches[leader]
    here, end = spread(filled(origin, 0.0)), first + 1
    for lane in range(1, LANES):
        if end == stop:
            break
        row = grid.rows[end]
        offset, reach = shortest(space, positions[row] - origin), reaches[row]
        farthest = filled(origin, _LONGEST * grid.cells.width)
        if space.wraps:
            farthest = lesser(farthest, space.period * 0.5 - reach)
        if grid.strips[row] != grid.strips[leader] or least(farthest - abs(offset)) <= 0:
            break
        low, high = lesser(low, origin + offset - reach), greater(high, origin + offset + reach)
        here, end = put(here, lane, offset), end + 1
    return end, here, low, high


@inline
def gather_candidates(
    grid: Grid,
    positions: Vectors,
    first: int,
    low: Any,
    high: Any,
    turn: int,
    runs: Array,
    rows: Ints32,
    offsets: Vectors32,
) -> tuple[int, int]:
    """List the boids in a squad's box, with their offsets from its first boid.

    Returns how many were listed, and how many each stands for: more than one if there were too many,
    and then `turn` says which are taken.
    """
    space, origin = grid.cells.space, positions[grid.rows[first]]
    found, total = find_runs(grid, low, high, runs)
    stride, count = sample_stride(total), 0
    skip = turn % stride if stride > 1 else 0
    plain = stride == 1 and is_plain(grid, low, high)
    for run in range(found):
        place, end = runs[run, 0] + skip, runs[run, 1]
        if plain:
            for index in range(end - place):
                rows[count + index] = row = grid.rows[place + index]
                copy_offset(offsets, count + index, positions, row, origin)
            count += end - place
            continue
        while place < end:
            rows[count] = row = grid.rows[place]
            offsets[count] = shortest(space, positions[row] - origin)
            count, place = count + in_strip(grid, row, runs[run, 2]), place + stride
        skip = place - end
    return count, stride
