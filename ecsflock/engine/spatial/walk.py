"""The walk over one point's neighbors. It lists them without branching, and a kernel then loops over the list.

near = new_walk(grid)
for index in range(walk(grid, point, reach, near)):
    other = grid.rows[near.places[index]]
"""

from typing import NamedTuple

import numpy as np

from ..compiled import Array, Vector, dot, inline
from .grid import Grid, find_runs, in_strip, is_plain, new_runs, sample_stride
from .space import shortest


class Walk(NamedTuple):
    runs: Array
    places: Array  # in the grid's order; there is room for all, but memory that is never touched costs nothing


@inline
def new_walk(grid: Grid) -> Walk:
    return Walk(new_runs(), np.empty(len(grid.rows) + 1, np.int32))


@inline
def walk(grid: Grid, point: Vector, reach: float, near: Walk) -> int:
    """List everyone within reach of a point, and return how many."""
    return walk_some(grid, point, reach, near, 0, 0, 0)


@inline
def walk_some(grid: Grid, point: Vector, reach: float, near: Walk, first: int, thinning: int, turn: int) -> int:
    """Only from place `first` on.

    With `thinning` of 1 or more, a crowd is sampled, the more thinly the higher it is. `turn` says who is taken.
    """
    runs, candidates = find_runs(grid, point - reach, point + reach, near.runs)
    stride = sample_stride(thinning * candidates)
    plain = is_plain(grid, point - reach, point + reach)
    skip = turn % stride if stride > 1 else 0
    count = 0
    for run in range(runs):
        place = max(near.runs[run, 0], first) + skip
        while place < near.runs[run, 1]:
            offset = grid.points[place] - point
            listed = True
            if not plain:
                offset = shortest(grid.cells.space, offset)
                listed = in_strip(grid, place, near.runs[run, 2])
            near.places[np.uintp(count)] = place  # a miss is overwritten: cheaper than a branch
            count += listed & (dot(offset, offset) <= reach * reach)
            place += stride
    return count
