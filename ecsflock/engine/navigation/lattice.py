"""The graph that routes are searched on, for each size of body."""

from typing import Any

import numpy as np

from ..compiled import Array, Flags, Floats32, Ints32, kernel, length
from ..spatial.space import shortest
from ..vectors import dots, norms
from .ground import Ground
from .nodes import Nodes, attach, blank_nodes, link_nodes, place_nodes
from .search import Districts

MOST_KEPT = 8
_STEPS_IN_USE = 2
_BLOCK = 4  # cells along the side of a district


class Lattice:
    """For bodies of one radius. It is built a stage at a time, as all of it would make one step too long."""

    STAGES = 7

    def __init__(self, ground: Ground, radius: float, step: int) -> None:
        self.ground = ground
        self.radius = radius
        self.stage = 0
        self._built = 0  # stages really done, which after a rewind are more
        self.begun = step
        self.used = -1  # the step
        self.nodes = blank_nodes(ground, radius)
        self.cell = max(self.nodes.cell)

    def build(self, stages: int) -> None:
        order = self._place, self._link, self._pack, self._measure_room, self._split_blocks, self._divide, self._join
        self.stage = min(self.stage + stages, self.STAGES)
        while self._built < self.stage:
            order[self._built]()
            self._built += 1

    def _place(self) -> None:
        place_nodes(self.nodes, range(len(self.nodes.point)))

    def _link(self) -> None:
        self._links = np.full(8 * len(self.nodes.point), -1, np.int32)
        link_nodes(self.nodes, self._links, range(len(self.nodes.point)))

    def _pack(self) -> None:
        from scipy.sparse import csr_array

        count = len(self.nodes.point)
        starts = np.zeros(count + 1, np.int32)
        lengths = np.empty(8 * count, np.float32)
        self._open = np.empty(count, bool)
        edges = _pack_links(self.nodes, self._links, lengths, starts, self._open)
        self._graph: Any = csr_array((lengths[:edges], self._links[:edges], starts), (count, count))

    def _measure_room(self) -> None:
        from scipy.ndimage import distance_transform_cdt

        nodes = self.nodes
        is_open = self._open
        cells = 1e9 if is_open.all() else distance_transform_cdt(is_open.reshape(nodes.rows, -1)).ravel()
        nodes.room[:] = np.where(nodes.room < 0, -1.0, np.maximum(nodes.room, cells * self.cell))

    def _split_blocks(self) -> None:
        from scipy.sparse import csr_array

        graph = self._graph
        starts = np.zeros_like(graph.indptr)
        links = np.empty_like(graph.indices)
        edges = _links_within_blocks(self.nodes, graph.indptr, graph.indices, starts, links)
        self._blocks: Any = csr_array((graph.data[:edges], links[:edges], starts), graph.shape)

    def _divide(self) -> None:
        from scipy.sparse.csgraph import connected_components

        self._district = connected_components(self._blocks, connection="strong")[1]
        del self._blocks

    def _join(self) -> None:
        nodes = self.nodes
        widths = np.maximum(nodes.room, 0) + self.radius
        self.districts = Districts(nodes.solids.space, self._graph, nodes.point, widths, self._district)
        self.region = self.districts.region

    def is_current(self, ground: Ground) -> bool:
        return self.nodes.solids is ground.mapped

    def serves(self, ground: Ground, asked: Any) -> Any:
        """Whether it shows the obstacles as at step `asked` or since. That may be an array of steps."""
        return self.is_current(ground) | (self.begun >= asked)

    def attach(self, points: Array) -> Array:
        """The nearest node that each point can see, or -1."""
        found = np.empty(len(points), np.int32)
        attach(self.nodes, np.ascontiguousarray(points, float), found)
        return found

    def distances(self, node: int, limit: float = np.inf) -> Array:
        """The length of each node's shortest way to this one; infinite beyond `limit`."""
        from scipy.sparse.csgraph import dijkstra

        return np.ravel(dijkstra(self._graph, True, [node], limit=limit))

    def nearest_in_region(self, point: Array, node: int) -> int:
        """The node nearest to a point, of those that can be reached from `node`."""
        reachable = np.flatnonzero(self.region == self.region[node])
        offsets = self.nodes.solids.space.shortest(self.nodes.point.take(reachable, axis=0) - point)
        return int(reachable[dots(offsets, offsets).argmin()])


class Lattices:
    """Those that are kept, and the turn to build on one or search it, which comes once a step."""

    def __init__(self) -> None:
        self.kept: list[Lattice] = []
        self.last_turn = -1  # the step

    def forget_unused(self, step: int) -> None:
        """The ground has changed. Those in use stay, or a moving obstacle would keep any from being finished."""
        self.kept = [each for each in self.kept if each.used >= step - _STEPS_IN_USE]

    def fitting(self, ground: Ground, radius: float, asked: int, step: int) -> Lattice:
        """One for this radius or a little more, that serves a request made at step `asked`. It may be unbuilt."""
        fitting = [each for each in self.kept if radius * 0.9999 <= each.radius <= radius * 1.1]
        lattice = next((each for each in fitting if each.serves(ground, asked)), None)
        if lattice is None:
            lattice = Lattice(ground, radius, step)
            self.kept = [*(each for each in self.kept if each not in fitting), lattice][-MOST_KEPT:]
        lattice.used = step
        return lattice

    def take_turn(self, ground: Ground, radius: float, asked: int, step: int) -> Lattice | None:
        """Get a lattice to search, or else build on it."""
        lattice = self.fitting(ground, radius, asked, step)
        self.last_turn = step
        if lattice.stage == Lattice.STAGES:
            return lattice
        lattice.build(1)
        return None


@kernel
def _pack_links(nodes: Nodes, links: Ints32, lengths: Floats32, starts: Ints32, open_ground: Flags) -> int:
    """Close up the missing links, as a sparse matrix wants them, and mark the nodes that miss any."""
    count = 0
    for node in range(len(nodes.point)):
        x, y = node % nodes.columns, node // nodes.columns
        border = not (0 < x < nodes.columns - 1 and 0 < y < nodes.rows - 1) and not nodes.solids.space.wraps
        for place in range(8 * node, 8 * node + 8):
            if links[place] >= 0:
                move = shortest(nodes.solids.space, nodes.point[links[place]] - nodes.point[node])
                links[count] = links[place]
                lengths[count] = length(move) + 1e-3 * nodes.radius
                count += 1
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
            new_links[count] = links[place]
            count = count + int((up < _BLOCK) & (across < width))
        new_starts[node + 1] = count
    return count


def end_of_the_way(ground: Ground, lattice: Lattice, goal: Array, node: int, slack: float) -> tuple[Array, int, bool]:
    """Where a body at `node` ends up if sent to `goal`, the node to search from, and whether that counts as there."""
    distance, way_out = ground.clearances(goal[None], ground.mapped)
    end = goal + way_out[0] * max(1.01 * lattice.radius - distance[0], 0) if distance[0] >= 0 else goal
    source = int(lattice.attach(end[None])[0])
    if source >= 0 and lattice.region[source] == lattice.region[node] and distance[0] >= 0:
        return end, source, True
    source = lattice.nearest_in_region(goal, node)
    start = lattice.nodes.point[source]
    way = ground.space.shortest(goal - start)
    end = start + way * ground.free_runs(start[None], (start + way)[None], 1.1 * lattice.radius)[0]
    return end, source, bool(norms(start + way - end) <= slack)
