"""Following a field from a node to its source, node by node."""

import numpy as np

from ..compiled import LANES, Floats, Table, Vector, Vectors, dot, inline, on_stack, routine
from ..spatial.space import shortest
from .chart import NONE, SIDE, WAYS, Chart, Place, stride
from .field import Field
from .pages import beyond_exit, code_of, exit_nodes_in, next_page, point_of

SPARE_POINTS = 4 * SIDE * SIDE  # for the way through one sector, and the ends
_SAME = 1e-3  # of a cell


class PathTable(Table):
    point: Vectors
    taken: Floats  # the cost of the path up to there
    room: Floats


@inline
def extend(chart: Chart, path: PathTable, count: int, point: Vector) -> int:
    """It runs on across a wrapped edge, and a step back cancels the last."""
    point = path.point[count - 1] + shortest(chart.ground.space, point - path.point[count - 1])
    for back in range(min(count, 2)):
        offset = point - path.point[count - 1 - back]
        if dot(offset, offset) < (_SAME * chart.frame.cell) ** 2:
            return count - back
    path.point[count] = point
    return count + 1


@inline
def _page_of(chart: Chart, field: Field, label: int) -> tuple[int, int, int]:
    """An exit's sector, page and lane."""
    visit = field.labels.visit[label]
    sector = field.visits.sector[visit]
    exit = label - field.visits.first[visit]
    page = chart.sectors.layout[sector]
    for _ in range(exit // LANES + 1):
        page = next_page(page)[0]
    return sector, page, exit % LANES


@routine
def _walk(chart: Chart, path: PathTable, count: int, start: Place, page: int, lane: int, backward: bool) -> int:
    """Add the nodes from `start` to a page's exit, or the other way."""
    nodes = on_stack(np.int32(0))
    node = nodes[0] = start.node
    steps = 1
    while node != exit_nodes_in(page)[lane] and steps < SIDE * SIDE:
        node += stride(code_of(page, node, lane) & WAYS - 1)
        nodes[steps] = node
        steps += 1
    for step in range(steps):
        node = nodes[steps - 1 - step if backward else step]
        count = extend(chart, path, count, point_of(chart.sectors, start.sector, node))
    return count


@routine
def trace(chart: Chart, field: Field, path: PathTable, start: Place, label: int, most: int) -> tuple[int, bool]:
    """The path has its first point. Returns its length, about `most` at the most, and whether it got to the source."""
    if label == NONE:
        return _walk(chart, path, 1, start, field.home, 0, False), True
    sector, page, lane = _page_of(chart, field, label)
    count = _walk(chart, path, 1, start, page, lane, False)
    while True:
        count = _walk(chart, path, count, Place(sector, int(field.labels.entry[label])), page, lane, True)
        label = field.labels.parent[label]
        if label == NONE or count >= most:
            return count, label == NONE
        sector, page, lane = _page_of(chart, field, label)
        count = extend(chart, path, count, point_of(chart.sectors, sector, beyond_exit(page, lane)))
