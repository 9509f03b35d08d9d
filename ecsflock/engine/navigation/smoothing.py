"""Turning a search's chain of nodes into a few straight stretches."""

import numpy as np

from ..compiled import Array, Ints32, Vectors, clamp, kernel, length, routine
from ..spatial.capsules import SIGHT, free_run
from ..spatial.space import shortest
from .nodes import Nodes, room_at


def smooth_path(nodes: Nodes, start: Array, node: int, toward: Array, end: Array, room: float) -> Array:
    """The corners of a short way from `start`, by way of `node`, to the search's source and on to `end`."""
    points = np.empty((_count_hops(nodes, toward, node) + 2, 2))
    points[0] = start
    points[-1] = end
    return points[: _trace(nodes, toward, node, room, points)]


@kernel
def _count_hops(nodes: Nodes, toward: Ints32, node: int) -> int:
    count = 0
    while node >= 0:
        node = toward[node]
        count += 1
    return count


@routine
def _can_skip(nodes: Nodes, points: Vectors, first: int, last: int, room: float) -> bool:
    """Whether going straight is possible, and leaves as much room as the way that it replaces."""
    move = points[last] - points[first]
    for index in range(first, last + 1):
        room = min(room, room_at(nodes, points[index]))
    samples = min(int(length(move) / nodes.cell[0]), 4096) if room > nodes.cell[0] else 0
    for sample in range(1, samples):
        if room_at(nodes, points[first] + move * (sample / samples)) < room - nodes.cell[0]:
            return False
    margin = clamp(room, 0.0, nodes.radius) if first > 0 and last < len(points) - 1 else 0.0
    return free_run(nodes.solids, points[first], move, nodes.radius * SIGHT + 0.9 * margin) == 1


@kernel
def _trace(nodes: Nodes, toward: Ints32, node: int, room: float, points: Vectors) -> int:
    """Fill in the nodes between the first point and the last, and then pull the string tight."""
    space = nodes.solids.space
    last = len(points) - 1
    for index in range(1, last + 1):
        there = nodes.point[node] if index < last else points[last]
        points[index] = points[index - 1] + shortest(space, there - points[index - 1])
        node = toward[max(node, 0)]
    count = 1
    here = 0
    while here < last:
        reached = here + 1
        stride = 1
        while stride:  # gallop, and then halve
            if reached + stride <= last and _can_skip(nodes, points, here, reached + stride, room):
                reached = reached + stride
                stride = stride * 2
            else:
                stride //= 2
        points[count] = points[reached]
        count += 1
        here = reached
    return count
