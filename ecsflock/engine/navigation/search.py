"""Searching a large graph in two passes: among districts of its nodes, and then only along the way so found."""

from typing import Any

import numpy as np

from ..compiled import Array
from ..spatial.space import Space
from ..vectors import norms


def _search(graph: Any, widths: Array, source: int, wanted: float) -> tuple[Array, Array]:
    """Every node's cost to the source, and its next node on the way. Nodes narrower than `wanted` cost more."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    squeeze = np.maximum(wanted / widths - 1, 0)
    penalty = 1 + squeeze + squeeze**2 / 2  # a pinch is short, but all must file through it
    weighted = csr_array((graph.data * penalty.take(graph.indices), graph.indices, graph.indptr), graph.shape)
    costs, toward = dijkstra(weighted, True, [source], True)
    return costs[0], toward[0]


class Districts:
    """`district` labels each node. The nodes of one district lie together, and are joined among themselves."""

    def __init__(self, space: Space, graph: Any, points: Array, widths: Array, district: Array) -> None:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        self._graph = graph
        self._widths = widths
        self._district = district
        members = csr_array(
            (np.ones(len(district), graph.dtype), district, np.arange(len(district) + 1, dtype=np.int32))
        )
        self._borders = borders = members.T.tocsr() @ graph @ members
        middles = members.T @ points / np.bincount(district)[:, None]
        here = np.repeat(middles, np.diff(borders.indptr), axis=0)
        ways = space.shortest(middles.take(borders.indices, axis=0) - here)
        borders.data = norms(ways) + 1e-3 * widths.min()
        self._mean_widths = np.bincount(district, widths) / np.bincount(district)  # the widest would hide a pinch
        self.region = connected_components(borders, connection="strong")[1].take(district)  # equal where there is a way

    def search(self, source: int, starts: Array, wanted: float) -> tuple[Array, Array]:
        """Each node's cost to `source`, and its next node. Those far from the ways from `starts` are left out."""
        toward = _search(self._borders, self._mean_widths, self._district[source], wanted)[1]
        on_the_way = set[int]()
        for district in self._district[[source, *starts]].tolist():
            while district >= 0 and district not in on_the_way:
                on_the_way.add(district)
                district = int(toward[district])
        chosen = np.zeros(len(toward), bool)
        chosen[list(on_the_way)] = chosen[self._borders[list(on_the_way)].indices] = True
        nodes = np.flatnonzero(chosen.take(self._district))
        corridor = self._graph[nodes][:, nodes]
        costs = np.full(len(self._district), np.inf)
        steps = np.full(len(self._district), -1, np.int32)
        costs[nodes], toward = _search(corridor, self._widths[nodes], int(np.searchsorted(nodes, source)), wanted)
        steps[nodes] = np.where(toward < 0, -1, nodes.take(toward, mode="clip"))
        return costs, steps
