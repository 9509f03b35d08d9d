"""Obstacles: solid, slow or fast ground. Change their attributes at any time."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute, HasAttributes
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.footprint import BAND, Footprint
from ecsflock.engine.store.esper_tables import Watchable

from .settings import USUAL_LAYER

USUAL_KIND = "obstacle"
MOST_TILES = 2048 * 2048
MATERIAL: dict[str, Any] = {"kind": USUAL_KIND, "speed": 0.0, "layer": USUAL_LAYER}
_PLACES = ("center", "a", "b", "points", "origin")


class Listener(Protocol):
    def obstacle_changed(self, entity: int, obstacle: Obstacle, slide: checks.Point | None) -> None:
        """`slide` is how far it has slid, which may be not at all; or None if it has been put somewhere."""


class Obstacle(HasAttributes, Watchable):
    """The base of Circle, Wall, Polygon and TileMap."""

    kind = Attribute[str, str](checks.label)
    """A name for this sort of ground, by which a flock's `terrain` knows it; "obstacle" by default."""
    speed = Attribute[float, float](checks.ground_speed)
    """What it multiplies a boid's speed by: 0.5 for a forest, 1.3 for a road. 0, the default, is solid."""
    layer = Attribute[str, str](checks.label)
    """Only bodies of this layer meet it; "ground" by default."""

    def __init__(self, *, kind: str = USUAL_KIND, speed: float = 0.0, layer: str = USUAL_LAYER) -> None:
        self.kind = kind
        self.speed = speed
        self.layer = layer

    if not TYPE_CHECKING:  # or a type checker would allow any name

        def __setattr__(self, name: str, value: Any) -> None:
            if type(self) in OBSTACLES.values():  # a game's subclass may keep what it likes
                checks.one_of(name, self._attributes, f"attribute of {type(self).__name__}")
            super().__setattr__(name, value)

    def _get(self, attribute: Attribute[Any, Any]) -> Any:
        is_left_out = attribute.name in MATERIAL and attribute.name not in vars(self)  # as in an old pickle
        return MATERIAL[attribute.name] if is_left_out else super()._get(attribute)

    def _set(self, attribute: Attribute[Any, Any], value: Any) -> None:
        self._announce(None if attribute.name in _PLACES else (0.0,) * 3)
        super()._set(attribute, value)

    def _announce(self, slide: checks.Point | None) -> None:
        for listener, entity in self._listeners.values():
            listener.obstacle_changed(entity, self, slide)
        vars(self).pop("_footprint", None)

    @cached_property
    def _listeners(self) -> dict[Any, tuple[Listener, int]]:
        """Each simulation that has it hears of a change, so that no step has to look at every obstacle."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_listeners", "_footprint")}

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that would make it again."""
        shape = {name: getattr(self, name) for name in self._attributes if name not in MATERIAL}
        return shape | {name: getattr(self, name) for name, usual in MATERIAL.items() if getattr(self, name) != usual}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v}' for k, v in self.settings.items())})"[:200]

    @property
    def dims(self) -> int:
        """2 or 3."""
        return 2

    @cached_property
    def _footprint(self) -> Footprint:
        return Footprint(
            self._capsules(), self.kind, self.speed, self.layer, isinstance(self, Polygon), self._tile_bands()
        )

    def _capsules(self) -> Array:
        raise NotImplementedError

    def _tile_bands(self) -> list[Array]:
        return []

    def move(self, offset: checks.VectorLike) -> None:
        """Slide it by so many world units, sweeping boids before it."""
        shift = checks.point(offset, "offset", self.dims)
        places = [self._attributes[name] for name in _PLACES if name in self._attributes]
        moved = {place.name: place.checked(np.add(self._get(place), shift)) for place in places}
        self._announce(shift)
        vars(self).update(moved)


def _flat_point(value: Any, name: str) -> checks.Point:
    return checks.point(value, f"{name} (which works only in the plane)", 2)


class Circle(Obstacle):
    """A disc or, with three numbers for its center, a sphere."""

    center = Attribute[checks.Point, checks.VectorLike](checks.point)
    """In world units."""
    radius = Attribute[float, float](checks.positive)
    """In world units."""

    def __init__(
        self,
        center: checks.VectorLike,
        radius: float,
        *,
        kind: str = USUAL_KIND,
        speed: float = 0.0,
        layer: str = USUAL_LAYER,
    ) -> None:
        super().__init__(kind=kind, speed=speed, layer=layer)
        self.center = center
        self.radius = radius

    @property
    def dims(self) -> int:
        """2 for a disc, and 3 for a sphere."""
        return len(self.center)

    def _capsules(self) -> Array:
        return np.array([[*self.center, *self.center, self.radius]])


class Wall(Obstacle):
    """A line segment, which may be thick."""

    a = Attribute[checks.Point, checks.VectorLike](_flat_point)
    """One end, in world units."""
    b = Attribute[checks.Point, checks.VectorLike](_flat_point)
    """The other end, in world units."""
    thickness = Attribute[float, float](checks.not_negative)
    """In world units; 0 by default, which still holds."""

    def __init__(
        self,
        a: checks.VectorLike,
        b: checks.VectorLike,
        thickness: float = 0.0,
        *,
        kind: str = USUAL_KIND,
        speed: float = 0.0,
        layer: str = USUAL_LAYER,
    ) -> None:
        super().__init__(kind=kind, speed=speed, layer=layer)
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
    """An area, convex or not."""

    points = Attribute[Array, Iterable[checks.VectorLike]](_outline)
    """Its corners in order round the edge, in world units."""

    def __init__(
        self,
        points: Iterable[checks.VectorLike],
        *,
        kind: str = USUAL_KIND,
        speed: float = 0.0,
        layer: str = USUAL_LAYER,
    ) -> None:
        super().__init__(kind=kind, speed=speed, layer=layer)
        self.points = points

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

    def __init__(
        self,
        blocked: Any,
        tile_size: float,
        origin: checks.VectorLike = (0, 0),
        *,
        kind: str = USUAL_KIND,
        speed: float = 0.0,
        layer: str = USUAL_LAYER,
    ) -> None:
        super().__init__(kind=kind, speed=speed, layer=layer)
        self.blocked = blocked
        self.tile_size = tile_size
        self.origin = origin

    def _get(self, attribute: Attribute[Any, Any]) -> Any:
        if attribute.name == "blocked" and "blocked" not in vars(self) and "_bands" in vars(self):
            vars(self)["blocked"] = checks.read_only(np.concatenate(self._tile_bands()))
        return super()._get(attribute)

    def _set(self, attribute: Attribute[Any, Any], value: Any) -> None:
        super()._set(attribute, value)
        if attribute.name == "blocked":
            vars(self).pop("_bands", None)

    def _tile_bands(self) -> list[Array]:
        if "_bands" not in vars(self):
            vars(self)["_bands"] = [self.blocked[row : row + BAND] for row in range(0, len(self.blocked), BAND)]
        return list(vars(self)["_bands"])

    def _sides(self) -> tuple[int, int]:
        """In tiles."""
        bands = self._tile_bands()
        return bands[0].shape[1], BAND * (len(bands) - 1) + len(bands[-1])

    def set(self, column: int, row: int, blocked: bool) -> None:
        """Open or close one tile."""
        columns, rows = self._sides()
        band, row = divmod(checks.whole(row, "row", most=rows - 1), BAND)
        bands = self._tile_bands()
        bands[band] = bands[band].copy()
        bands[band][row, checks.whole(column, "column", most=columns - 1)] = checks.flag(blocked, "blocked")
        self._announce((0.0, 0.0))
        vars(self)["_bands"] = bands
        vars(self).pop("blocked", None)

    def _capsules(self) -> Array:
        return np.array([[*self.origin, *(self.origin + np.multiply(self._sides(), self.tile_size)), self.tile_size]])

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
