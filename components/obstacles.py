"""Obstacles: components that boids steer round and never enter. Change their attributes to move them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute, HasAttributes
from ecsflock.engine.compiled import Array
from ecsflock.engine.store.esper_tables import Log, Watchable

MOST_TILES = 2048 * 2048


class Obstacle(HasAttributes, Watchable):
    """The base of Circle, Wall, Polygon and TileMap."""

    if not TYPE_CHECKING:  # or a type checker would allow any name

        def __setattr__(self, name: str, value: Any) -> None:
            if type(self) in OBSTACLES.values():  # a game's subclass may keep what it likes
                checks.one_of(name, self._attributes, f"attribute of {type(self).__name__}")
            super().__setattr__(name, value)

    def _set(self, attribute: Attribute[Any, Any], value: Any) -> None:
        for entity, log in self._listeners.values():
            log[entity] = None
        for derived in ("capsules", "outline"):
            vars(self).pop(derived, None)
        super()._set(attribute, value)

    @cached_property
    def _listeners(self) -> dict[Any, tuple[int, Log]]:
        """Each simulation that has it notes a change in its log, so that no step has to look at every obstacle."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_listeners"}

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that would make it again."""
        return {name: getattr(self, name) for name in self._attributes}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v}' for k, v in self.settings.items())})"[:200]

    @property
    def dims(self) -> int:
        """2 or 3."""
        return 2

    @cached_property
    def capsules(self) -> Array:
        """Its boundary as thick line segments, a row each: start, end, radius."""
        return self._capsules()

    def _capsules(self) -> Array:
        raise NotImplementedError

    def move(self, offset: checks.VectorLike) -> None:
        """Shift it by so many world units."""
        shift = checks.point(offset, "offset", self.dims)
        for name in self._attributes.keys() & {"center", "a", "b", "points", "origin"}:
            setattr(self, name, np.add(getattr(self, name), shift))


def _flat_point(value: Any, name: str) -> checks.Point:
    return checks.point(value, f"{name} (which works only in the plane)", 2)


class Circle(Obstacle):
    """A disc or, with three numbers for its center, a sphere."""

    center = Attribute[checks.Point, checks.VectorLike](checks.point)
    """In world units."""
    radius = Attribute[float, float](checks.positive)
    """In world units."""

    def __init__(self, center: checks.VectorLike, radius: float) -> None:
        self.center = center
        self.radius = radius

    @property
    def dims(self) -> int:
        """2 for a disc, and 3 for a sphere."""
        return len(self.center)

    def _capsules(self) -> Array:
        return np.array([[*self.center, *self.center, self.radius]])


class Wall(Obstacle):
    """A line segment, solid from both sides."""

    a = Attribute[checks.Point, checks.VectorLike](_flat_point)
    """One end, in world units."""
    b = Attribute[checks.Point, checks.VectorLike](_flat_point)
    """The other end, in world units."""
    thickness = Attribute[float, float](checks.not_negative)
    """In world units; 0 by default, which still holds."""

    def __init__(self, a: checks.VectorLike, b: checks.VectorLike, thickness: float = 0.0) -> None:
        self.a = a
        self.b = b
        self.thickness = thickness

    def _capsules(self) -> Array:
        return np.array([[*self.a, *self.b, self.thickness / 2]])


def _outline(value: Any, name: str) -> Array:
    import shapely

    corners = checks.points(value, f"{name} (which work only in the plane)", 2, least=3)
    outline = shapely.Polygon(corners)
    if not outline.is_valid or not outline.area:
        raise ValueError(
            f"{name} must outline an area without crossing themselves ({shapely.is_valid_reason(outline)}); "
            "list the corners in order round the edge"
        )
    return checks.read_only(corners)


class Polygon(Obstacle):
    """A solid area, convex or not."""

    points = Attribute[Array, Iterable[checks.VectorLike]](_outline)
    """Its corners in order round the edge, in world units."""

    def __init__(self, points: Iterable[checks.VectorLike]) -> None:
        self.points = points

    @cached_property
    def outline(self) -> Any:
        """As a shapely polygon."""
        import shapely

        return shapely.Polygon(self.points)

    def _capsules(self) -> Array:
        return np.column_stack([self.points, np.roll(self.points, -1, axis=0), np.zeros(len(self.points))])


def _tiles(value: Any, name: str) -> Array:
    if isinstance(value, str) or not np.iterable(value) or not all(hasattr(row, "__len__") for row in value):
        raise TypeError(f"{name} must be a list of rows, not {value!r:.60}")
    if not len(value) or not 0 < len(value) * len(value[0]) <= MOST_TILES:  # type: ignore[arg-type, index]
        raise ValueError(f"{name} must have from 1 to {MOST_TILES:,} tiles")
    rows: list[Any] = list(value)
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"{name} is ragged: row {number} has {len(row)} tiles, but row 0 has {len(rows[0])}")
        if isinstance(row, str):
            rows[number] = [checks.one_of(tile, "#. ", f"tile in row {number} of {name}") == "#" for tile in row]
    tiles = np.array(rows)
    if tiles.ndim != 2 or tiles.dtype.kind not in "biuf" or not np.isfinite(tiles).all():
        raise ValueError(f'{name} must hold true or false for each tile, or be rows of text such as "#..#"')
    return checks.read_only(tiles.astype(bool))


class TileMap(Obstacle):
    """Square tiles. `blocked[row][column]` has its low corner at `origin + (column, row) * tile_size`."""

    blocked = Attribute[Array, Any](_tiles)
    """Rows of truth values, or of text such as "#..#". Row 0 has the lowest y."""
    tile_size = Attribute[float, float](checks.positive)
    """The side of a tile, in world units."""
    origin = Attribute[checks.Point, checks.VectorLike](_flat_point)
    """The low corner of the map, in world units; (0, 0) by default."""

    def __init__(self, blocked: Any, tile_size: float, origin: checks.VectorLike = (0, 0)) -> None:
        self.blocked = blocked
        self.tile_size = tile_size
        self.origin = origin

    def set(self, column: int, row: int, blocked: bool) -> None:
        """Open or close one tile."""
        tiles = self.blocked.copy()
        place = (checks.whole(row, "row", most=len(tiles) - 1), checks.whole(column, "column", most=tiles.shape[1] - 1))
        tiles[place] = checks.flag(blocked, "blocked")
        self.blocked = tiles

    def _capsules(self) -> Array:
        padded = np.pad(self.blocked, 1)
        sides = []
        for tiles, axes in ((padded, [0, 1, 2, 3]), (padded.T, [1, 0, 3, 2])):
            line, start, stop = runs(tiles[1:, 1:-1] != tiles[:-1, 1:-1])
            sides.append(np.column_stack([start, line, stop, line])[:, axes])
        ends = np.concatenate(sides) * self.tile_size + self.origin * 2
        return np.column_stack([ends, np.zeros(len(ends))])

    def covers(self, points: Array) -> Array:
        """Which points are on a blocked tile."""
        cells = np.floor((points - self.origin) / self.tile_size)
        on_map: Any = ((cells >= 0) & (cells < self.blocked.shape[::-1])).all(axis=1)
        column, row = cells[on_map].astype(int).T
        on_map[on_map] = self.blocked[row, column]
        return np.asarray(on_map)


def runs(marked: Array) -> tuple[Array, Array, Array]:
    """The row, first column and end column of each unbroken run of true cells."""
    row, column = np.nonzero(np.diff(marked, axis=1, prepend=False, append=False))
    return row[::2], column[::2], column[1::2]


OBSTACLES: dict[str, type[Obstacle]] = {"circle": Circle, "wall": Wall, "polygon": Polygon, "tile_map": TileMap}


def check_obstacle(shape: Any, dims: int) -> None:
    if not isinstance(shape, tuple(OBSTACLES.values())):
        raise TypeError(f"an obstacle is a Circle, a Wall, a Polygon or a TileMap, not {shape!r}")
    assert isinstance(shape, Obstacle)
    if shape.dims != dims:
        mend = "works only in the plane; use Circle((x, y, z), radius)" if dims == 3 else "is 3D; leave out z"
        raise ValueError(f"the simulation is {dims}D, but this {type(shape).__name__} {mend}")
