"""The charts of one landscape, and the memory that fields and trips work in. All of it is a cache."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .. import checks
from ..compiled import Array, Table
from ..ground.footprint import at_most
from ..ground.landscape import Landscape
from ..ground.pieces import Block, Mover
from ..spatial.space import Space
from .answers import serve
from .chart import MARGIN, NODES, SIDE, Chart, Frame, LinkCostTable, ListTable, SectorTable, StockTable
from .field import SPARE_LABELS, Field, LabelTable, QuestTable, TallyTable, VisitTable
from .heap import HeapTable
from .meter import Meter
from .pages import PAGE, PagePool
from .sectors import SPARE_PAGES, SPARE_SECTORS, discard, forget, list_anew, prepare
from .tracing import PathTable
from .trips import ROWS_A_POINT, Desk, Halt, TripTable

MOST_CHARTS = 32
_RADII_PER_DOUBLING = 32
_FINEST_CELLS = 4  # across a body
_NODE_SEES = 8  # radii: the farthest that placing one looks
_MOST_LEVELS = 56
_FARTHEST = 2 * checks.LARGEST
_MOST_BOXES = 256
_BERTHS = (4, 8, 16)  # radii


class Build(NamedTuple):
    """What bodies that share a chart have in common."""

    layer: int
    terrain: int
    radius: float
    berth: float
    minds: int = Block.FROZEN.value
    team: int = 0

    @classmethod
    @lru_cache(maxsize=256)
    def of(cls, layer: int, terrain: int, radius: float, half_width: float = 0.0) -> Build:
        """Sizes are rounded, the radius up, so that there are few. `half_width` is that of a formation."""
        fraction, exponent = math.frexp(radius * (1 - 1e-6))
        radius = math.ldexp(math.ceil(fraction * 2 * _RADII_PER_DOUBLING) / (2 * _RADII_PER_DOUBLING), exponent)
        berths = [berth * radius for berth in _BERTHS if berth * radius <= 1.5 * (half_width + radius)]
        return cls(layer, terrain, radius, max(berths, default=0.0))


def frame_for(landscape: Landscape, build: Build) -> Frame:
    """Cells are a body wide or less, and line up with the tiles of the layer's first map."""
    space = landscape.space
    fastest = landscape.fastest(build.layer, build.terrain)
    origin = (0.0, 0.0)
    cell = 2 * build.radius
    if tiles := landscape.first_map(build.layer):
        x, y, _, _, size = tiles.capsules[0].tolist()
        origin = (x, y)
        if fastest:  # each tile's speed counts
            cell = max(min(cell, size), cell / _FINEST_CELLS)
        cell = math.ldexp(size, math.frexp(cell / size)[1] - 1)
    reach = max(2 * build.radius, _NODE_SEES * build.radius - (2 * MARGIN - 1) * cell) + build.berth
    low, high = ((0.0, 0.0), space.size) if space.wraps or space.contains else ((-_FARTHEST,) * 2, (_FARTHEST,) * 2)
    # In a wrapped world, obstacles are repeated only as far as half a world beyond its edges.
    widest = (0.5 * min(high) - reach) / (SIDE + MARGIN) if space.wraps else 2 * max(high) / SIDE
    top_level = min(math.frexp(max(widest / cell, 1.0))[1] - 1, _MOST_LEVELS)
    return Frame(origin, cell, top_level, low, high, reach, fastest)


def corners_of(space: Space, boxes: Array) -> tuple[Array, Array]:
    """The low and the high corners of a few boxes that cover these, with their images in a wrapped world."""
    boxes = at_most(_MOST_BOXES, boxes)
    if space.wraps:
        boxes = boxes - np.floor(boxes[:, :1] / space.size) * space.size
        shifts = np.mgrid[-1:2, -1:2].reshape(2, -1).T * space.size
        boxes = (boxes + shifts[:, None, None]).reshape(-1, 2, 2)
    return boxes[:, 0].copy(), boxes[:, 1].copy()


def _grow(table: Table, rows: int) -> None:
    if len(table) < rows:
        table.resize(max(rows, 2 * len(table)))


class Search:
    """The tables of one field."""

    def __init__(self, quests: QuestTable, quest: int) -> None:
        self._home = np.zeros(PAGE, np.uint8)
        tables = TallyTable(2, 1), VisitTable(2), ListTable(2), LabelTable(2), HeapTable(2)
        self.field = Field(quests, quest, *tables, self._home.ctypes.data)
        self.sectors: SectorTable | None = None  # that it has been grown on

    def reset(self) -> None:
        self.field.tally.visits[0] = 0

    def make_room(self, chart: Chart) -> None:
        field = self.field
        tally = field.tally
        _grow(field.visits, tally.visits[0] + 2 * SPARE_SECTORS)
        _grow(field.heap, max(tally.queued[0], tally.visits[0]) + 2 * SPARE_SECTORS)
        _grow(field.labels, tally.labels[0] + SPARE_LABELS + SPARE_SECTORS)
        _grow(field.visit_of, len(chart.sectors))


class Atlas:
    def __init__(self) -> None:
        self._charts: dict[Build, Chart] = {}  # the last used is last
        self._pages = PagePool()
        self._link_costs = LinkCostTable(2, NODES)

    def __len__(self) -> int:
        return len(self._charts)

    def chart(self, landscape: Landscape, build: Build) -> Chart:
        chart = self._charts.pop(build, None)
        if chart is None or chart.ground is not landscape.ground:
            frame = frame_for(landscape, build)
            if chart and chart.frame == frame:
                chart = replace(chart, ground=landscape.ground)
            else:
                if chart or len(self._charts) >= MOST_CHARTS:
                    discard(chart or self._charts.pop(next(iter(self._charts))))
                tables = SectorTable(2), ListTable(2), StockTable(2, 1), self._pages.spare, self._link_costs
                mover = Mover(build.layer, build.terrain, build.radius, build.minds, build.team)
                chart = Chart(landscape.ground, mover, build.berth, frame, *tables)
                self._make_room(chart)
        self._charts[build] = chart
        return chart

    def forget(self, lows: Array, highs: Array, block: int) -> None:
        """The ground has changed in these boxes, for those that mind such a Block."""
        for build, chart in self._charts.items():
            if build.minds >= block:
                forget(chart, lows, highs)

    def _make_room(self, chart: Chart) -> None:
        self._pages.have(SPARE_PAGES)
        if chart.stock.spares[0] < SPARE_SECTORS:
            chart.sectors.resize(max(2 * len(chart.sectors), 2 * SPARE_SECTORS))
            chart.buckets.resize(2 * len(chart.sectors))
            list_anew(chart)

    def prepare(self, chart: Chart, meter: Meter, low: checks.Point, high: checks.Point, cursor: Array) -> None:
        while not prepare(chart, meter, low, high, cursor):
            self._make_room(chart)

    def serve(self, chart: Chart, search: Search, meter: Meter, desk: Desk, lead: int) -> None:
        if search.sectors is not chart.sectors:
            search.reset()
            search.sectors = chart.sectors
        while serve(chart, search.field, meter, desk, lead) == _SHORT:
            self._make_room(chart)
            search.make_room(chart)
            _grow(desk.path, desk.used[1])
            _grow(desk.corners, desk.used[0] + ROWS_A_POINT * desk.used[1])


_SHORT = Halt.SHORT.value


def new_desk(trips: int) -> Desk:
    return Desk(TripTable(2, trips), PathTable(2), PathTable(2), np.zeros(2, np.int64))
