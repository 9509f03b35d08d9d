"""Where a body can stand: a node in each cell of a grid, and which of those can see each other."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled import (
    HEAVY,
    Floats,
    Ints32,
    Vector,
    Vectors,
    clamp,
    direction,
    floored,
    greater,
    inline,
    kernel,
    length,
    lesser,
    parallel,
    vector,
)
from ..spatial.capsules import CapsuleIndex, clearance, free_run
from ..spatial.space import inside, shortest
from .ground import Ground

_USUAL_NODES = 256**2
_MOST_NODES = 1024**2
_MARGIN = 40.0  # radii of open ground round the obstacles


class Nodes(NamedTuple):
    solids: CapsuleIndex
    origin: Vector
    cell: Vector
    columns: int
    rows: int
    radius: float
    point: Vectors
    room: Floats  # roughly how far a body there could step aside; negative if it does not fit

    @property
    def dims(self) -> int:
        return self.solids.dims


def blank_nodes(ground: Ground, radius: float) -> Nodes:
    """Cells that cover the obstacles, and line up with a tile map's tiles. `place_nodes` fills them."""
    solids = ground.mapped
    space = ground.space
    low = np.array(solids.origin)
    high = np.array(solids.origin) + (np.array(solids.last) + 1) * solids.cell
    if space.wraps:
        low = np.zeros(2)
        high = np.array(space.size)
    else:
        low = low - _MARGIN * radius
        high = high + _MARGIN * radius
    if space.contains:
        low = np.clip(low, 0, np.array(space.size) - radius)
        high = np.clip(high, low + radius, space.size)
    area = float(np.prod(high - low))
    cell = max(radius, min(math.sqrt(area / _USUAL_NODES), 4 * radius))
    if tiles := ground.tiles:
        cell = tiles.size / max(1, round(tiles.size / max(cell, math.sqrt(area / _USUAL_NODES))))
    cell = max(cell, math.sqrt(area / _MOST_NODES), float((high - low).max()) / _MOST_NODES)
    if tiles and not space.wraps:
        low = tiles.origin + np.floor((low - tiles.origin) / cell + 1e-9) * cell
    counts = np.maximum(np.ceil((high - low) / cell - 1e-9), 3)
    cells = (high - low) / counts if space.wraps else np.full(2, cell)
    columns, rows = map(int, counts)
    points = np.empty((columns * rows, 2))
    room = np.empty(columns * rows)
    return Nodes(solids, tuple(low.tolist()), tuple(cells.tolist()), columns, rows, radius, points, room)


@parallel(HEAVY)
def place_nodes(nodes: Nodes, numbers: range) -> None:
    """Near an obstacle a node climbs to the roomiest spot in its cell, which finds gaps narrower than a cell."""
    solids = nodes.solids
    for node in numbers:
        low = nodes.origin + vector(nodes.cell, (node % nodes.columns, node // nodes.columns, 0)) * nodes.cell
        point = inside(solids.space, low + nodes.cell * 0.5, 0.0)
        stride = 0.25 * nodes.cell[0]
        room = clearance(solids, point)[0]
        while -nodes.cell[0] < room < 1.9 * nodes.radius and stride > 0.02 * nodes.radius:
            best = point
            for way in range(8):
                trial = lesser(greater(point + direction(point, way * math.pi / 4) * stride, low), low + nodes.cell)
                trial = inside(solids.space, trial, 0.0)
                trial_room = clearance(solids, trial)[0]
                if trial_room > room + 0.05 * stride:
                    best = trial
                    room = trial_room
            stride *= 0.5 if length(best - point) == 0 else 1.0
            point = best
        nodes.point[node] = point
        nodes.room[node] = room - nodes.radius * 0.999


@inline
def _node_at(nodes: Nodes, x: int, y: int) -> int:
    if nodes.solids.space.wraps:
        return x % nodes.columns + y % nodes.rows * nodes.columns
    return x + y * nodes.columns if 0 <= x < nodes.columns and 0 <= y < nodes.rows else -1


@parallel(HEAVY)
def link_nodes(nodes: Nodes, links: Ints32, numbers: range) -> None:
    for node in numbers:
        for way in range(4):  # and each link's other end fills in the opposite way
            other = _node_at(nodes, node % nodes.columns + (1, 1, 0, -1)[way], node // nodes.columns + (way > 0))
            if other >= 0 and nodes.room[node] >= 0 and nodes.room[other] >= 0:
                move = shortest(nodes.solids.space, nodes.point[other] - nodes.point[node])
                plainly_clear = nodes.room[node] + nodes.room[other] > length(move)
                if plainly_clear or free_run(nodes.solids, nodes.point[node], move, 0.995 * nodes.radius) == 1:
                    links[8 * node + way] = other
                    links[8 * other + 4 + way] = node


@inline
def _cell_of(nodes: Nodes, point: Vector) -> tuple[int, int]:
    cell = floored((point - nodes.origin) / nodes.cell)
    if nodes.solids.space.wraps:
        return int(cell[0]), int(cell[1])
    return int(clamp(cell[0], 0.0, nodes.columns - 1.0)), int(clamp(cell[1], 0.0, nodes.rows - 1.0))


@kernel
def attach(nodes: Nodes, points: Vectors, found: Ints32) -> None:
    for index in range(len(points)):
        point = points[index]
        least = np.inf
        x, y = _cell_of(nodes, point)
        found[index] = -1
        for around in range(25):
            node = _node_at(nodes, x + (around + 2) % 5 - 2, y + (around // 5 + 2) % 5 - 2)
            if node >= 0 and nodes.room[node] >= 0:
                move = shortest(nodes.solids.space, nodes.point[node] - point)
                if length(move) < least and free_run(nodes.solids, point, move, nodes.radius * 0.9) == 1:
                    found[index] = node
                    least = length(move)


@inline
def room_at(nodes: Nodes, point: Vector) -> Any:
    x, y = _cell_of(nodes, point)
    return nodes.room[_node_at(nodes, x, y)]
