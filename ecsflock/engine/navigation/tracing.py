"""Following a field from a node to its source, node by node."""

import numpy as np

from ..compiled import LANES, Floats, Ints32, Table, Vector, Vectors, dot, inline, on_stack, routine
from ..ground.pieces import is_even
from ..spatial.space import shortest
from .chart import NONE, SIDE, WAYS, Chart, Place, Texture, stride
from .field import Field
from .pages import beyond_exit, code_of, exit_nodes_in, page_of_exit, point_of

SPARE_POINTS = 4 * SIDE * SIDE  # for the way through one sector, and the ends
_SAME = 1e-3  # of a cell


class PathTable(Table):
    point: Vectors
    taken: Floats  # the cost of the path up to there
    room: Floats


@inline
def extend(chart: Chart, path: PathTable, count: int, point: Vector) -> int:
    """It runs on across a wrapped edge."""
    move = shortest(chart.ground.space, point - path.point[count - 1])
    path.point[count] = path.point[count - 1] + move
    return count + 1 if dot(move, move) > (_SAME * chart.frame.cell) ** 2 else count


@inline
def _page_of(chart: Chart, field: Field, label: int) -> tuple[int, int, int]:
    """An exit's sector, page and lane."""
    visit = field.labels.visit[label]
    sector = field.visits.sector[visit]
    exit = label - field.visits.first[visit]
    return sector, page_of_exit(chart.sectors, sector, exit), exit % LANES


@inline
def _descend(node: int, page: int, lane: int, nodes: Ints32) -> int:
    """List the nodes from one to a page's exit. Returns how many."""
    end = exit_nodes_in(page)[lane]
    nodes[0] = node
    count = 1
    while node != end and count < SIDE * SIDE:
        node += stride(code_of(page, node, lane) & (WAYS - 1))
        nodes[count] = node
        count += 1
    return count


@routine
def _add(chart: Chart, path: PathTable, count: int, sector: int, nodes: Ints32, first: int, last: int) -> int:
    """Nodes from `first` to `last` of a list, either way. Where only walls matter, the turns are enough."""
    is_plain = is_even(chart.ground, chart.mover) and not chart.berth and chart.sectors.texture[sector] != Texture.ROUGH
    onward = 1 if last >= first else -1
    for index in range(first, last + onward, onward):
        if not is_plain or index in (first, last) or 2 * nodes[index] != nodes[index - 1] + nodes[index + 1]:
            count = extend(chart, path, count, point_of(chart.sectors, sector, nodes[index]))
    return count


@routine
def trace(chart: Chart, field: Field, path: PathTable, start: Place, label: int, most: int) -> tuple[int, bool]:
    """The path has its first point. Returns its points, about `most` at the most, and whether it got to the source."""
    out = on_stack(np.int32(0))
    if label == NONE:
        return _add(chart, path, 1, start.sector, out, 0, _descend(start.node, field.home, 0, out) - 1), True
    sector, page, lane = _page_of(chart, field, label)
    back = on_stack(np.int32(0))
    last_out = _descend(start.node, page, lane, out) - 1
    last_back = _descend(field.labels.entry[label], page, lane, back) - 1
    while last_out and last_back and out[last_out - 1] == back[last_back - 1]:  # no need to go to the exit and back
        last_out -= 1
        last_back -= 1
    count = _add(chart, path, 1, sector, out, 0, last_out)
    while True:
        count = _add(chart, path, count, sector, back, last_back, 0)
        label = field.labels.parent[label]
        if label == NONE or count >= most:
            return count, label == NONE
        sector, page, lane = _page_of(chart, field, label)
        count = extend(chart, path, count, point_of(chart.sectors, sector, beyond_exit(page, lane)))
        last_back = _descend(field.labels.entry[label], page, lane, back) - 1
