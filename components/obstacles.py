"""Obstacles: components that boids steer round and never enter. Change their attributes to move them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

MOST_TILES = 2048 * 2048


class Obstacle:
    edits: ClassVar[list[int]] = [0]  # counts changes to any obstacle, so that no step has to look at each
    _checks: ClassVar[dict[str, Any]]
    revision = 0

    def __setattr__(self, name: str, value: Any) -> None:
        check = self._checks[checks.one_of(name, self._checks, f"attribute of {type(self).__name__}")]
        value = check(value, f"{type(self).__name__}.{name}")
        self.edits[0] += 1
        vars(self).update({name: value, "revision": self.edits[0]})
        for derived in ("capsules", "outline"):
            vars(self).pop(derived, None)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that would make it again."""
        return {name: getattr(self, name) for name in self._checks}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v}' for k, v in self.settings.items())})"[:200]

    @property
    def dims(self) -> int:
        return 2

    @cached_property
    def capsules(self) -> Array:
        """Its boundary as thick line segments, a row each: start, end, radius."""
        return self._capsules()

    def _capsules(self) -> Array:
        raise NotImplementedError

    def move(self, offset: checks.VectorLike) -> None:
        shift = checks.point(offset, "offset", self.dims)
        for name in self._checks.keys() & {"center", "a", "b", "points", "origin"}:
            setattr(self, name, np.add(getattr(self, name), shift))


def _flat_point(value: Any, name: str) -> checks.Point:
    return checks.point(value, f"{name} (which works only in the plane)", 2)


class Circle(Obstacle):
    """A disc or, with three numbers for its center, a sphere."""

    _checks: ClassVar = {"center": checks.point, "radius": checks.positive}
    center: Any

    def __init__(self, center: checks.VectorLike, radius: float) -> None:
        self.center, self.radius = center, radius

    @property
    def dims(self) -> int:
        return len(self.center)

    def _capsules(self) -> Array:
        return np.array([[*self.center, *self.center, self.radius]])


class Wall(Obstacle):
    """A line segment, solid from both sides."""

    _checks: ClassVar = {"a": _flat_point, "b": _flat_point, "thickness": checks.not_negative}
    a: Any
    b: Any

    def __init__(self, a: checks.VectorLike, b: checks.VectorLike, thickness: float = 0.0) -> None:
        self.a, self.b, self.thickness = a, b, thickness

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

    _checks: ClassVar = {"points": _outline}
    points: Any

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

    _checks: ClassVar = {"blocked": _tiles, "tile_size": checks.positive, "origin": _flat_point}
    blocked: Any
    origin: Any

    def __init__(self, blocked: Any, tile_size: float, origin: checks.VectorLike = (0, 0)) -> None:
        self.blocked, self.tile_size, self.origin = blocked, tile_size, origin

    def set(self, column: int, row: int, blocked: bool) -> None:
        """Open or close one tile."""
        tiles = self.blocked.copy()
        place = (checks.whole(row, "row", most=len(tiles) - 1), checks.whole(column, "column", most=tiles.shape[1] - 1))
        tiles[place] = checks.flag(blocked, "blocked")
        self.blocked = tiles

    def _capsules(self) -> Array:
        padded, sides = np.pad(self.blocked, 1), []
        for tiles, axes in ((padded, [0, 1, 2, 3]), (padded.T, [1, 0, 3, 2])):
            line, start, stop = runs(tiles[1:, 1:-1] != tiles[:-1, 1:-1])
            sides.append(np.column_stack([start, line, stop, line])[:, axes])
        ends = np.concatenate(sides) * self.tile_size + self.origin * 2
        return np.column_stack([ends, np.zeros(len(ends))])

    def covers(self, points: Array) -> Array:
        """Which points are on a blocked tile."""
        cells = np.floor((points - self.origin) / self.tile_size)
        on_map = ((cells >= 0) & (cells < self.blocked.shape[::-1])).all(axis=1)
        column, row = cells[on_map].astype(int).T
        on_map[on_map] = self.blocked[row, column]
        return np.asarray(on_map)


def runs(marked: Array) -> tuple[Array, Array, Array]:
    """The row, first column and end column of each unbroken run of true cells."""
    row, column = np.nonzero(np.diff(marked, axis=1, prepend=False, append=False))
    return row[::2], column[::2], column[1::2]


OBSTACLES: dict[str, type[Obstacle]] = {"circle": Circle, "wall": Wall, "polygon": Polygon, "tile_map": TileMap}
