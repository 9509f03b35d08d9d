"""The obstacles as they stand, for questions about room and sight."""

from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..compiled import Array
from ..spatial.capsules import SIGHT, CapsuleIndex, clearances, free_runs, index_capsules
from ..spatial.space import Space


class Tiles(Protocol):
    @property
    def tile_size(self) -> float: ...
    @property
    def origin(self) -> Any: ...
    def covers(self, points: Array) -> Array: ...


class TileGrid(NamedTuple):
    size: float
    origin: tuple[float, float]


class Solids(NamedTuple):
    """What nothing may enter."""

    capsules: Array  # every boundary
    outlines: list[Any]  # shapely polygons, whose insides are solid too
    tile_maps: list[Tiles]


class Ground:
    """It never changes: a change of the obstacles makes a new one."""

    def __init__(self, space: Space, solids: Solids, blocks: Array, largest_body: float, born: int) -> None:
        self.space = space
        self.solids = solids
        self.blocks = blocks  # capsules that routes go round, but that stop nobody
        self.largest_body = largest_body
        self.born = born  # the step
        self.solid = index_capsules(space, solids.capsules, largest_body)
        self.mapped_capsules = np.concatenate([solids.capsules, blocks]) if len(blocks) else solids.capsules
        self.mapped = index_capsules(space, self.mapped_capsules, largest_body) if len(blocks) else self.solid
        self.tiles = next((TileGrid(each.tile_size, each.origin) for each in solids.tile_maps), None)

    @property
    def has_solids(self) -> bool:
        return len(self.solids.capsules) > 0

    @cached_property
    def _polygons(self) -> Any:
        if not self.solids.outlines:
            return None
        import shapely

        return shapely.STRtree(self.solids.outlines)

    def free_runs(self, starts: Array, ends: Array, radius: float, short_way: bool = True) -> Array:
        if starts.shape != ends.shape:
            starts, ends = np.broadcast_arrays(starts, ends)
        starts = np.ascontiguousarray(starts, float)
        ends = np.ascontiguousarray(ends, float)
        shares = np.empty(len(starts))
        free_runs(self.mapped, starts, ends, radius * SIGHT, short_way, shares)
        return shares

    def sees(self, starts: Array, ends: Array, radius: float, short_way: bool = True) -> Array:
        """Whether a body can go straight from each start to each end."""
        return np.asarray(self.free_runs(starts, ends, radius, short_way) == 1)

    def clearances(self, points: Array, index: CapsuleIndex) -> tuple[Array, Array]:
        distances = np.empty(len(points))
        ways_out = np.empty(points.shape)
        clearances(index, np.ascontiguousarray(points), distances, ways_out)
        return distances, ways_out

    def has_room(self, points: Array, radius: Array | float, index: CapsuleIndex) -> Array:
        """Whether a body at each point is in the world and clear of everything."""
        room = self.clearances(points, index)[0] >= np.multiply(radius, SIGHT)
        wrapped = self.space.wrapped(points)
        for tile_map in self.solids.tile_maps:
            room &= ~tile_map.covers(wrapped)
        if self._polygons is not None and len(clear := np.flatnonzero(room)):
            import shapely

            room[clear[self._polygons.query(shapely.points(wrapped[clear]), "intersects")[0]]] = False
        if self.space.contains:
            room &= ((points >= 0) & (points <= self.space.size)).all(axis=1)
        return np.asarray(room)
