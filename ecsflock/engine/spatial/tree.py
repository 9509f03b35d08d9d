"""A k-d tree. It is our own because SciPy's breaks ties differently on each platform."""

from typing import NamedTuple

import numpy as np

from ..compiled import (
    HEAVY,
    Array,
    Floats,
    Ints,
    Vector,
    Vectors,
    dot,
    greater,
    inline,
    kernel,
    lesser,
    parallel,
    routine,
)

_LEAF = 12  # points, at most


class _Boxes(NamedTuple):
    """Box 1 holds every point, and boxes 2n and 2n + 1 hold the halves of box n."""

    points: Vectors
    indices: Ints  # where each point was, as given
    low: Vectors
    high: Vectors
    start: Ints
    stop: Ints
    period: Vector


class Tree:
    """On an axis whose `period` is not zero, distances wrap, and points must lie within one period."""

    def __init__(self, points: Array, period: tuple[float, ...] | None = None) -> None:
        count, dims = points.shape
        boxes = 2 << (max(count - 1, 0) // _LEAF).bit_length()
        low, high = np.empty((2, boxes, dims))
        start, stop = np.empty((2, boxes), np.int64)
        own = np.array(points, float, order="C")
        self._boxes = _Boxes(own, np.arange(count), low, high, start, stop, period or (0.0,) * dims)
        if count:
            _build(own, self._boxes)

    def nearest(self, places: Array, k: int = 1, within: float = np.inf) -> tuple[Array, Array]:
        """For each place a row of `k` distances, least first, and one of indices. Missing ones are inf and -1."""
        places = np.ascontiguousarray(places, float)
        squares = np.full((len(places), k), np.inf)
        indices = np.full((len(places), k), -1)
        if len(self._boxes.points):
            _search(places, self._boxes, k, within * within, squares.ravel(), indices.ravel(), range(len(places)))
        return np.sqrt(squares), indices


@kernel
def _build(points: Vectors, boxes: _Boxes) -> None:
    boxes.start[1] = 0
    boxes.stop[1] = len(points)
    for box in range(1, len(boxes.low)):
        start = boxes.start[box]
        stop = boxes.stop[box]
        low = high = points[start]
        for place in range(start, stop):
            low = lesser(low, points[place])
            high = greater(high, points[place])
        boxes.low[box] = low
        boxes.high[box] = high
        if 2 * box < len(boxes.low):
            middle = (start + stop) // 2
            _split(boxes, _longest_axis(high - low), start, middle, stop - 1)
            boxes.start[2 * box] = start
            boxes.stop[2 * box] = boxes.start[2 * box + 1] = middle
            boxes.stop[2 * box + 1] = stop


@inline
def _longest_axis(extent: Vector) -> int:
    axis = 1 if extent[1] > extent[0] else 0
    return len(extent) - 1 if extent[len(extent) - 1] > extent[axis] else axis


@routine
def _split(boxes: _Boxes, axis: int, first: int, middle: int, last: int) -> None:
    """Hoare's selection: put the lesser points before `middle`."""
    points = boxes.points
    indices = boxes.indices
    while first < last:
        scrambled = (first + last) * 0x9E3779B1 >> 8  # so that no tidy order of points is a bad one
        pivot = points[first + scrambled % (last - first + 1)][axis]
        left = first
        right = last
        while left <= right:
            while points[left][axis] < pivot:
                left += 1
            while points[right][axis] > pivot:
                right -= 1
            if left <= right:
                points[left], points[right] = points[right], points[left]
                indices[left], indices[right] = indices[right], indices[left]
                left += 1
                right -= 1
        first = left if right < middle else first
        last = right if middle < left else last


@inline
def _squared_gap(period: Vector, place: Vector, low: Vector, high: Vector) -> float:
    gap = greater(greater(low - place, place - high), 0.0)
    gap = lesser(gap, abs(period - (high - low) - gap))  # with no period, this is the farther side
    return dot(gap, gap)  # type: ignore[no-any-return]


@parallel(HEAVY)
def _search(places: Vectors, boxes: _Boxes, k: int, reach: float, squares: Floats, found: Ints, rows: range) -> None:
    """`reach` is squared. It needs no stack: a bit for each level says whether the farther half is still to try."""
    first_leaf = len(boxes.low) // 2
    for row in rows:
        place = places[row]
        worst = (row + 1) * k - 1
        box = 1
        untried = 0
        while box:
            gap = _squared_gap(boxes.period, place, boxes.low[box], boxes.high[box])
            while box < first_leaf and gap <= reach and gap < squares[worst]:
                left = _squared_gap(boxes.period, place, boxes.low[2 * box], boxes.high[2 * box])
                right = _squared_gap(boxes.period, place, boxes.low[2 * box + 1], boxes.high[2 * box + 1])
                box = 2 * box + (right < left)
                gap = min(left, right)
                untried = 2 * untried + 1
            if gap <= reach and gap < squares[worst]:
                for each in range(boxes.start[box], boxes.stop[box]):
                    square = _squared_gap(boxes.period, place, boxes.points[each], boxes.points[each])
                    if square <= reach and square < squares[worst]:
                        _insert(squares, found, row * k, worst, square, boxes.indices[each])
            while box and not untried & 1:
                box >>= 1
                untried >>= 1
            box ^= untried & 1
            untried &= ~1


@inline
def _insert(squares: Floats, found: Ints, first: int, last: int, square: float, index: int) -> None:
    while last > first and squares[last - 1] > square:
        squares[last] = squares[last - 1]
        found[last] = found[last - 1]
        last -= 1
    squares[last] = square
    found[last] = index
