"""A chart: the ground as one class of body sees it, cut into square sectors of 16 x 16 cells.

Each cell has a node, where the body can stand. A sector is looked at through a window of 18 x 18 nodes, so that
it sees the first node of each neighbor. Where little is near, four sectors give way to one of the next level.
"""

from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

from ..compiled import Bundle, Codes, Floats, Floats32, Ints, Ints32, Table, Vector, Vectors, floored, inline, vector
from ..ground.pieces import Ground, Mover

SIDE = 16
WINDOW = SIDE + 2
NODES = WINDOW * WINDOW
FIRST_OWN = WINDOW + 1  # the sector's own nodes lie between these two
PAST_OWN = NODES - FIRST_OWN
MARGIN = 4  # cells round a sector that decide its level, so that coarse cells never lie close to an obstacle
WAYS = 8  # from a node to a neighbor: east, and then counterclockwise
NONE = -1
FLANK = 0.75  # of a formation's berth: how far to each side it surely reaches
_STRIDES = 1 | (WINDOW + 1) << 8 | WINDOW << 16 | (WINDOW - 1) << 24  # of the first four ways, a byte each
_SLACK = 1e-6  # of a cell


if TYPE_CHECKING:
    _Point = Any
else:
    _Point = Annotated[tuple[float, float], "a vector, which a save checks as two numbers"]


class Texture(IntEnum):
    EVEN = 0  # alike all over
    TILED = 1  # each cell is alike all over, and wide enough for the body
    ROUGH = 2


class Frame(NamedTuple):
    """Where a chart's cells lie. If this changes, the chart is made anew."""

    origin: _Point
    cell: float  # of level 0
    top_level: int
    low: _Point  # the corners of the world
    high: _Point
    reach: float  # how far from a node an obstacle matters
    fastest: float  # of all the ground, on which every sector and search then depends; 0 if it is all alike

    @property
    def dims(self) -> int:
        return 2


class SectorTable(Table):
    defaults: ClassVar = {"level": NONE}

    level: Ints32  # NONE in a spare row
    x: Ints
    y: Ints
    next: Ints32  # in its bucket, or among the spare rows
    texture: Codes
    cell: Floats
    corner: Vectors  # the middle of the window's first cell
    layout: Ints  # the address of its first page
    exit_page: Ints  # and of the next two, or 0
    second_exit_page: Ints
    exits: Ints32
    scale: Floats  # turns the costs in its pages into distances on bare ground
    work: Ints32  # that it took to build


class ListTable(Table):
    item: Ints


class StockTable(Table):
    """One row."""

    first_spare: Ints  # sector
    spares: Ints
    levels: Ints  # a bit for each in use
    even_layout: Ints  # the pages that all open, even sectors share
    even_exits: Ints


class LinkCostTable(Table):
    """Working room: the cost from each node of a window to four of its neighbors."""

    east: Floats32
    north_east: Floats32
    north: Floats32
    north_west: Floats32


class Chart(Bundle):
    """Only a cache: a sector depends on the ground alone, and no result on which sectors have been built."""

    ground: Ground
    mover: Mover
    berth: float  # the room that it would like on each side, or 0
    frame: Frame
    sectors: SectorTable
    buckets: ListTable
    stock: StockTable
    spare_pages: ListTable  # their count, and then their addresses
    link_costs: LinkCostTable

    @property
    def dims(self) -> int:
        return 2


class Place(NamedTuple):
    """A node. Its sector is NONE where there is no such node."""

    sector: int
    node: int


class Bounds(NamedTuple):
    """The columns and rows of a window that are the sector's own, and in the world."""

    left: int
    bottom: int
    right: int
    top: int


@inline
def stride(way: int) -> int:
    """From a node's number to its neighbor's."""
    return (_STRIDES >> 8 * (way & 3) & 255) * (1 - (way >> 2) * 2)


@inline
def column_and_row(node: int) -> tuple[int, int]:
    row = node * 3641 >> 16  # the same as dividing by WINDOW, for so small a number
    return node - row * WINDOW, row


@inline
def cell_at_level(frame: Frame, level: int) -> Any:
    return frame.cell * (1 << level)


@inline
def middle_of(sectors: SectorTable, sector: int, node: int) -> Vector:
    column, row = column_and_row(node)
    corner = sectors.corner[sector]
    return corner + vector(corner, (column, row, 0)) * sectors.cell[sector]


@inline
def sector_numbers(frame: Frame, point: Vector) -> tuple[int, int]:
    """At level 0. Shift them right for a higher level."""
    numbers = floored((point - frame.origin) / (SIDE * frame.cell))
    return int(numbers[0]), int(numbers[1])


@inline
def _first_in_world(edge: float) -> int:
    return int(min(max(edge + 0.5 + _SLACK, 1.0), float(WINDOW)))


@inline
def _last_in_world(edge: float) -> int:
    return int(min(max(edge + 0.5 - _SLACK, 0.0), float(SIDE)))


@inline
def bounds_of(chart: Chart, sector: int) -> Bounds:
    sectors = chart.sectors
    low = (chart.frame.low - sectors.corner[sector]) / sectors.cell[sector]
    high = (chart.frame.high - sectors.corner[sector]) / sectors.cell[sector]
    return Bounds(_first_in_world(low[0]), _first_in_world(low[1]), _last_in_world(high[0]), _last_in_world(high[1]))


@inline
def is_own(bounds: Bounds, node: int) -> Any:
    column, row = column_and_row(node)
    return (bounds.left <= column) & (column <= bounds.right) & (bounds.bottom <= row) & (row <= bounds.top)


@inline
def node_under(chart: Chart, sector: int, point: Vector) -> int:
    bounds = bounds_of(chart, sector)
    at = (point - chart.sectors.corner[sector]) / chart.sectors.cell[sector] + 0.5
    column = max(min(int(at[0]), bounds.right), min(bounds.left, SIDE))
    return max(min(int(at[1]), bounds.top), min(bounds.bottom, SIDE)) * WINDOW + column
