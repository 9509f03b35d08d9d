"""The graph that routes are searched on: a node in each cell of a grid, joined where a body can pass."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecsflock.components import (
    HEAVY,
    Array,
    Flags,
    Floats,
    Floats32,
    Ints32,
    Store,
    TileMap,
    Vector,
    Vectors,
    clamp,
    direction,
    floored,
    greater,
    inline,
    inside,
    kernel,
    length,
    lesser,
    parallel,
    routine,
    shortest,
    vector,
)

from .search import Districts
from .survey import Ground
from .terrain import SIGHT, Terrain, clearance, free_run

_USUAL_NODES, MOST_NODES = 256**2, 1024**2
_MARGIN = 40.0  # radii of open ground round the obstacles
_MOST_KEPT = 8
_BLOCK = 4  # cells along the side of a district


class Nodes(NamedTuple):
    terrain: Terrain
    origin: Vector
    cell: Vector
    columns: int
    rows: int
    radius: float
    point: Vectors
    room: Floats  # roughly how far a body there could step aside; negative if it does not fit

    @property
    def dims(self) -> int:
        return self.terrain.dims


class Lattice:
    """For bodies of one radius. It is built a stage at a time, as all of it would make one step too long."""

    STAGES = 7

    def __init__(self, ground: Ground, radius: float) -> None:
        self.radius, self.stage = radius, 0
        self.worked_on = -1  # the step of the last stage
        origin, cell, (columns, rows) = _frame(ground, radius)
        points, room = np.empty((columns * rows, 2)), np.empty(columns * rows)
        self.nodes = Nodes(ground.mapped, origin, cell, columns, rows, radius, points, room)
        self.cell = max(cell)

    def build(self, stages: int, step: int) -> None:
        order = self._place, self._link, self._pack, self._measure_room, self._split_blocks, self._divide, self._join
        for work in order[self.stage : self.stage + stages]:
            work()
            self.stage, self.worked_on = self.stage + 1, step

    def _place(self) -> None:
        _place_nodes(self.nodes, range(len(self.nodes.point)))

    def _link(self) -> None:
        self._links = np.full(8 * len(self.nodes.point), -1, np.int32)
        _link_nodes(self.nodes, self._links, range(len(self.nodes.point)))

    def _pack(self) -> None:
        from scipy.sparse import csr_array

        count = len(self.nodes.point)
        starts, lengths, self._open = (
            np.zeros(count + 1, np.int32),
            np.empty(8 * count, np.float32),
            np.empty(count, bool),
        )
        edges = _pack_links(self.nodes, self._links, lengths, starts, self._open)
        self._graph = csr_array((lengths[:edges], self._links[:edges], starts), (count, count))

    def _measure_room(self) -> None:
        from scipy.ndimage import distance_transform_cdt

        nodes, is_open = self.nodes, self._open
        cells = 1e9 if is_open.all() else distance_transform_cdt(is_open.reshape(nodes.rows, -1)).ravel()
        nodes.room[:] = np.where(nodes.room < 0, -1.0, np.maximum(nodes.room, cells * self.cell))

    def _split_blocks(self) -> None:
        from scipy.sparse import csr_array

        graph = self._graph
        starts, links = np.zeros_like(graph.indptr), np.empty_like(graph.indices)
        edges = _links_within_blocks(self.nodes, graph.indptr, graph.indices, starts, links)
        self._blocks = csr_array((graph.data[:edges], links[:edges], starts), graph.shape)

    def _divide(self) -> None:
        from scipy.sparse.csgraph import connected_components

        self._district = connected_components(vars(self).pop("_blocks"), connection="strong")[1]

    def _join(self) -> None:
        nodes = self.nodes
        widths = np.maximum(nodes.room, 0) + self.radius
        self.districts = Districts(nodes.terrain.space, self._graph, nodes.point, widths, self._district)
        self.region = self.districts.region

    def attach(self, points: Array) -> Array:
        """The nearest node that each point can see, or -1."""
        found = np.empty(len(points), np.int32)
        _attach(self.nodes, np.ascontiguousarray(points, float), found)
        return found

    def distances(self, node: int, limit: float = np.inf) -> Array:
        """The length of each node's shortest way to this one; infinite beyond `limit`."""
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._graph, True, node, limit=limit)

    def nearest_in_region(self, point: Array, node: int) -> int:
        """The node nearest to a point, of those that can be reached from `node`."""
        reachable = np.flatnonzero(self.region == self.region[node])
        offsets = self.nodes.terrain.space.shortest(self.nodes.point.take(reachable, axis=0) - point)
        return int(reachable[np.einsum("ij,ij->i", offsets, offsets).argmin()])

    def path(self, start: Array, node: int, toward: Array, end: Array, room: float = 0.0) -> Array:
        """The corners of a short way from `start`, by way of `node`, to the search's source and on to `end`."""
        points = np.empty((_count_hops(self.nodes, toward, node) + 2, 2))
        points[0], points[-1] = start, end
        return points[: _trace(self.nodes, toward, node, room, points)]


def lattice_for(store: Store, ground: Ground, radius: float) -> Lattice:
    """A lattice for this radius, or one a little larger. It may not be built yet."""
    # One that was begun before the obstacles last changed serves only while it is being worked on.
    recent = store.clock.steps - 1
    ground.lattices = [
        each for each in ground.lattices if each.nodes.terrain is ground.mapped or each.worked_on >= recent
    ]
    for lattice in ground.lattices:
        if radius * 0.9999 <= lattice.radius <= radius * 1.1:
            return lattice  # type: ignore[no-any-return]
    ground.lattices = [*ground.lattices[1 - _MOST_KEPT :], Lattice(ground, radius)]
    return ground.lattices[-1]  # type: ignore[no-any-return]


def lattice_if_ready(store: Store, ground: Ground, radius: float) -> Lattice | None:
    """Take this step's turn at route finding: get a lattice to search, or else build on it."""
    lattice, store.clock.searched = lattice_for(store, ground, radius), store.clock.steps
    if lattice.stage == Lattice.STAGES:
        return lattice
    lattice.build(1, store.clock.steps)
    return None


def _frame(ground: Ground, radius: float) -> tuple[Vector, Vector, tuple[int, int]]:
    """The lattice's corner, cell size and shape. Cells line up with a tile map's tiles."""
    terrain, space = ground.mapped, ground.space
    low = np.array(terrain.origin)
    high = np.array(terrain.origin) + (np.array(terrain.last) + 1) * terrain.cell
    if space.wraps:
        low, high = np.zeros(2), np.array(space.size)
    else:
        low, high = low - _MARGIN * radius, high + _MARGIN * radius
    if space.contains:
        low = np.clip(low, 0, np.array(space.size) - radius)
        high = np.clip(high, low + radius, space.size)
    area = float(np.prod(high - low))
    cell = max(radius, min(math.sqrt(area / _USUAL_NODES), 4 * radius))
    maps = [obstacle for obstacle in ground.obstacles if isinstance(obstacle, TileMap)]
    if maps:
        tile = maps[0].tile_size
        cell = tile / max(1, round(tile / max(cell, math.sqrt(area / _USUAL_NODES))))
    cell = max(cell, math.sqrt(area / MOST_NODES), float((high - low).max()) / MOST_NODES)
    if maps and not space.wraps:
        low = maps[0].origin + np.floor((low - maps[0].origin) / cell + 1e-9) * cell
    counts = np.maximum(np.ceil((high - low) / cell - 1e-9), 3)
    cells = (high - low) / counts if space.wraps else np.full(2, cell)
    return tuple(low.tolist()), tuple(cells.tolist()), (int(counts[0]), int(counts[1]))


@parallel(HEAVY)
def _place_nodes(nodes: Nodes, numbers: range) -> None:
    """Near an obstacle a node climbs to the roomiest spot in its cell, which finds gaps narrower than a cell."""
    terrain = nodes.terrain
    for node in numbers:
        low = nodes.origin + vector(nodes.cell, (node % nodes.columns, node // nodes.columns, 0)) * nodes.cell
        point, stride = inside(terrain.space, low + nodes.cell * 0.5, 0.0), 0.25 * nodes.cell[0]
        room = clearance(terrain, point)[0]
        while -nodes.cell[0] < room < 1.9 * nodes.radius and stride > 0.02 * nodes.radius:
            best = point
            for way in range(8):
                trial = lesser(greater(point + direction(point, way * math.pi / 4) * stride, low), low + nodes.cell)
                trial = inside(terrain.space, trial, 0.0)
                trial_room = clearance(terrain, trial)[0]
                if trial_room > room + 0.05 * stride:
                    best, room = trial, trial_room
            stride *= 0.5 if length(best - point) == 0 else 1.0
            point = best
        nodes.point[node], nodes.room[node] = point, room - nodes.radius * 0.999


@inline
def _node_at(nodes: Nodes, x: int, y: int) -> int:
    if nodes.terrain.space.wraps:
        return x % nodes.columns + y % nodes.rows * nodes.columns
    return x + y * nodes.columns if 0 <= x < nodes.columns and 0 <= y < nodes.rows else -1


@parallel(HEAVY)
def _link_nodes(nodes: Nodes, links: Ints32, numbers: range) -> None:
    for node in numbers:
        for way in range(4):  # and each link's other end fills in the opposite way
            other = _node_at(nodes, node % nodes.columns + (1, 1, 0, -1)[way], node // nodes.columns + (way > 0))
            if other >= 0 and nodes.room[node] >= 0 and nodes.room[other] >= 0:
                move = shortest(nodes.terrain.space, nodes.point[other] - nodes.point[node])
                plainly_clear = nodes.room[node] + nodes.room[other] > length(move)
                if plainly_clear or free_run(nodes.terrain, nodes.point[node], move, 0.995 * nodes.radius) == 1:
                    links[8 * node + way], links[8 * other + 4 + way] = other, node


@kernel
def _pack_links(nodes: Nodes, links: Ints32, lengths: Floats32, starts: Ints32, open_ground: Flags) -> int:
    """Close up the missing links, as a sparse matrix wants them, and mark the nodes that miss any."""
    count = 0
    for node in range(len(nodes.point)):
        x, y = node % nodes.columns, node // nodes.columns
        border = not (0 < x < nodes.columns - 1 and 0 < y < nodes.rows - 1) and not nodes.terrain.space.wraps
        for place in range(8 * node, 8 * node + 8):
            if links[place] >= 0:
                move = shortest(nodes.terrain.space, nodes.point[links[place]] - nodes.point[node])
                links[count], lengths[count], count = links[place], length(move) + 1e-3 * nodes.radius, count + 1
        starts[node + 1] = count
        open_ground[node] = count - starts[node] >= (3 if border else 8)
    return count


@kernel
def _links_within_blocks(nodes: Nodes, starts: Ints32, links: Ints32, new_starts: Ints32, new_links: Ints32) -> int:
    count = 0
    for node in range(len(nodes.point)):
        x, y = node % nodes.columns, node // nodes.columns
        corner = node - x % _BLOCK - y % _BLOCK * nodes.columns
        width = min(_BLOCK, nodes.columns - x + x % _BLOCK)
        for place in range(starts[node], starts[node + 1]):
            up, across = divmod(np.uint32(links[place] - corner), np.uint32(nodes.columns))
            new_links[count], count = links[place], count + ((up < _BLOCK) & (across < width))
        new_starts[node + 1] = count
    return count


@inline
def _cell_of(nodes: Nodes, point: Vector) -> tuple[int, int]:
    cell = floored((point - nodes.origin) / nodes.cell)
    if nodes.terrain.space.wraps:
        return int(cell[0]), int(cell[1])
    return int(clamp(cell[0], 0.0, nodes.columns - 1.0)), int(clamp(cell[1], 0.0, nodes.rows - 1.0))


@kernel
def _attach(nodes: Nodes, points: Vectors, found: Ints32) -> None:
    for index in range(len(points)):
        point, least = points[index], np.inf
        x, y = _cell_of(nodes, point)
        found[index] = -1
        for around in range(25):
            node = _node_at(nodes, x + (around + 2) % 5 - 2, y + (around // 5 + 2) % 5 - 2)
            if node >= 0 and nodes.room[node] >= 0:
                move = shortest(nodes.terrain.space, nodes.point[node] - point)
                if length(move) < least and free_run(nodes.terrain, point, move, nodes.radius * 0.9) == 1:
                    found[index], least = node, length(move)


@inline
def room_at(nodes: Nodes, point: Vector) -> Any:
    x, y = _cell_of(nodes, point)
    return nodes.room[_node_at(nodes, x, y)]


@kernel
def _count_hops(nodes: Nodes, toward: Ints32, node: int) -> int:
    count = 0
    while node >= 0:
        node, count = toward[node], count + 1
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
    return free_run(nodes.terrain, points[first], move, nodes.radius * SIGHT + 0.9 * margin) == 1


@kernel
def _trace(nodes: Nodes, toward: Ints32, node: int, room: float, points: Vectors) -> int:
    """Fill in the nodes between the first point and the last, and then pull the string tight."""
    space, last = nodes.terrain.space, len(points) - 1
    for index in range(1, last + 1):
        there = nodes.point[node] if index < last else points[last]
        points[index] = points[index - 1] + shortest(space, there - points[index - 1])
        node = toward[max(node, 0)]
    count, here = 1, 0
    while here < last:
        reached, stride = here + 1, 1
        while stride:  # gallop, and then halve
            if reached + stride <= last and _can_skip(nodes, points, here, reached + stride, room):
                reached, stride = reached + stride, stride * 2
            else:
                stride //= 2
        points[count], count, here = points[reached], count + 1, reached
    return count
