"""Keeping the ground's tables in step with a set of footprints."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..compiled import Array
from ..spatial.space import Space
from .areas import outline_of
from .footprint import BAND, Footprint, boxes_round, differences
from .index import MOST_ENTRIES, relist
from .pieces import OWN_SPEED, Block, BucketTable, EntryTable, Form, Ground, PieceTable, SpeedTable

_CELL = 8.0  # radii of the largest body
_CELL_SLACK = 4.0  # how far the bodies may grow or shrink before the index is made anew
# The periods by which a piece is repeated in a wrapped world, where it comes near.
_IMAGES = {dims: np.array(list(itertools.product((0, -1, 1, -2, 2), repeat=dims))) for dims in (2, 3)}
_NO_LAYER = -1
Terrain = Mapping[str, float]


class Shown(NamedTuple):
    footprint: Footprint
    rows: Array
    data: Array  # its outline or its tiles, which its pieces know by address


class Landscape:
    """Obstacles are numbered from 1, and a later one has a higher number."""

    def __init__(self, space: Space, on_change: Callable[[Array | None, int], None]) -> None:
        self.space = space
        self.shown: dict[int, Shown] = {}
        self._on_change = on_change  # told of boxes, or of None for everywhere; and of the least Block changed
        self._layers: list[str] = []
        self._terrains: list[Terrain] = []
        self._kinds: dict[str, int] = {}
        self._materials = Counter[tuple[str, str, float]]()  # layer, kind, speed
        self._maps: dict[int, Footprint] = {}
        self._pieces = PieceTable(space.dims)
        self._spare_rows: list[int] = []
        self._buckets = BucketTable(space.dims)
        self._entries = EntryTable(space.dims)
        self._cell = 1.0
        self._index_anew(2 * MOST_ENTRIES)

    @cached_property
    def ground(self) -> Ground:
        index = self._buckets, self._entries, self._cell, self._shape_levels, self._map_levels
        return Ground(self.space, self._pieces, *index, *self._speeds)

    @cached_property
    def _speeds(self) -> tuple[SpeedTable, int, SpeedTable, int]:
        overrides = [terrain.get(kind, OWN_SPEED) for terrain in self._terrains for kind in self._kinds]
        fastest = []
        for terrain, layer in itertools.product(self._terrains, self._layers):
            speeds = {terrain.get(kind, speed) for on, kind, speed in self._materials if on == layer} - {0}
            fastest.append(max(*speeds, 1.0) if speeds - {1} else 0.0)
        return self._table_of(overrides), len(self._kinds), self._table_of(fastest), len(self._layers)

    def _table_of(self, speeds: list[float]) -> SpeedTable:
        table = SpeedTable(self.space.dims, len(speeds))
        table.speed[:] = speeds
        return table

    @cached_property
    def is_uneven(self) -> bool:
        """Whether any body goes slower or faster anywhere."""
        return bool(self._speeds[2].speed.any())

    @cached_property
    def bounds(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The corners of a box round every obstacle."""
        pieces = self._pieces
        used = pieces.form != Form.UNUSED.value
        ends = np.concatenate([pieces.a[used].T, pieces.b[used].T], axis=1)
        radii = np.tile(pieces.radius[used], 2)
        low, high = (ends - radii).min(axis=1, initial=np.inf), (ends + radii).max(axis=1, initial=-np.inf)
        return tuple(low.tolist()), tuple(high.tolist())

    def fastest(self, layer: int, terrain: int) -> float:
        """The highest speed of any ground for such a body, bare ground included; or 0 if all is alike to it."""
        return float(self.ground.fastest.speed[terrain * len(self._layers) + layer])

    def first_map(self, layer: int) -> Footprint | None:
        return next((each for _, each in sorted(self._maps.items()) if each.layer == self._layers[layer]), None)

    def _forget(self, *names: str) -> None:
        for name in ("ground", *names):
            vars(self).pop(name, None)

    def adopt(self, layers: list[str], terrains: list[Terrain]) -> None:
        """Number the bodies' layers and terrains as these lists do. They grow, and a rewind may cut them short."""
        if layers == self._layers[: len(layers)] and terrains == self._terrains[: len(terrains)]:
            return
        if layers[: len(self._layers)] != self._layers or terrains[: len(self._terrains)] != self._terrains:
            self._on_change(None, Block.NONE)
        if layers != self._layers:
            self._layers = list(layers)
            for shown in self.shown.values():
                self._pieces.layer[shown.rows] = self._layer_number(shown.footprint)
        self._terrains = list(terrains)
        self._forget("_speeds", "is_uneven")

    def _layer_number(self, footprint: Footprint) -> int:
        return self._layers.index(footprint.layer) if footprint.layer in self._layers else _NO_LAYER

    def fit(self, radius: float) -> None:
        """Suit the index to bodies of about this size."""
        if not 1 / _CELL_SLACK <= _CELL * radius / self._cell <= _CELL_SLACK:
            self._cell = _CELL * radius
            self._index_anew(len(self._entries))

    def show(self, changes: Mapping[int, Footprint | None]) -> None:
        """None takes an obstacle away."""
        olds = {number: self.shown[number].footprint for number in changes if number in self.shown}
        boxes = differences(((olds.get(number), new) for number, new in changes.items()), self.space.dims)
        block = min((each.block for each in (*olds.values(), *changes.values()) if each), default=Block.NONE)
        materials = set(self._materials)
        added = {number: new for number, new in changes.items() if new}
        for number, old in list(olds.items()):
            if number in added and old.is_laid_out_as(added[number]):
                self._retile(number, added.pop(number))
                del olds[number]
        if olds:
            self._remove(list(olds))
        rows = self._add(added) if added else None
        if materials != self._materials.keys():
            self._forget("_speeds", "is_uneven")
        if rows is not None:
            self._list(rows)
        if len(boxes):
            self._on_change(boxes, block)

    def _retile(self, number: int, footprint: Footprint) -> None:
        shown = self.shown[number]
        for band, (was, now) in enumerate(zip(shown.footprint.bands, footprint.bands, strict=True)):
            if was is not now:
                shown.data[band * BAND : (band + 1) * BAND] = now
        self.shown[number] = shown._replace(footprint=footprint)

    def _remove(self, numbers: list[int]) -> None:
        rows = np.concatenate([self.shown[number].rows for number in numbers])
        relist(self.ground, rows, False, np.empty(len(rows), np.int64))
        self._pieces.form[rows] = Form.UNUSED
        self._pieces.layer[rows] = _NO_LAYER
        self._spare_rows += rows.tolist()
        gone = [self.shown.pop(number).footprint for number in numbers]  # only now, as pieces held their addresses
        self._materials -= Counter((each.layer, each.kind, each.speed) for each in gone)
        self._maps = {number: each for number, each in self._maps.items() if number in self.shown}
        self._forget("bounds")

    def _add(self, footprints: Mapping[int, Footprint]) -> Array:
        """Returns their rows."""
        dims = self.space.dims
        parts = [_parts_of(each, self.space) for each in footprints.values()]
        counts = [len(part.forms) for part in parts]
        rows = self._take_rows(sum(counts))
        shared = []
        for (number, each), part, end in zip(footprints.items(), parts, itertools.accumulate(counts), strict=True):
            self.shown[number] = Shown(each, rows[end - len(part.forms) : end], part.data)
            self._materials[each.layer, each.kind, each.speed] += 1
            if each.bands:
                self._maps[number] = each
            address = part.data.ctypes.data if each.bands or each.is_area else 0
            columns = part.data.shape[1] if each.bands else len(each.capsules)
            kind = self._kinds.setdefault(each.kind, len(self._kinds))
            layer = self._layer_number(each)
            shared.append((address, columns, len(part.data), number, layer, kind, each.block, each.team))
        pieces = self._pieces
        names = ("data", "width", "height", "obstacle", "layer", "kind", "block", "team")
        for name, values in zip(names, np.repeat(np.array(shared, np.int64), counts, axis=0).T, strict=True):
            getattr(pieces, name)[rows] = values
        capsules = np.concatenate([part.capsules for part in parts])
        pieces.form[rows] = [form for part in parts for form in part.forms]
        pieces.a[rows] = capsules[:, :dims]
        pieces.b[rows] = capsules[:, dims:-1]
        pieces.radius[rows] = capsules[:, -1]
        pieces.speed[rows] = np.repeat([each.speed for each in footprints.values()], counts)
        self._forget("bounds")
        return rows

    def _take_rows(self, count: int) -> Array:
        kept = max(len(self._spare_rows) - count, 0)
        rows = self._spare_rows[kept:]
        del self._spare_rows[kept:]
        fresh = range(len(self._pieces), len(self._pieces) + count - len(rows))
        if fresh:
            self._pieces.resize(fresh.stop)
        return np.array([*rows, *fresh], np.int32)

    def _list(self, rows: Array) -> None:
        levels = np.zeros(len(rows), np.int64)
        if relist(self.ground, rows, True, levels) < len(rows):
            self._index_anew(4 * len(self._entries))
            return
        is_map = self._pieces.form[rows] == Form.TILES.value
        self._shape_levels |= int(np.bitwise_or.reduce(1 << levels[~is_map]))
        self._map_levels |= int(np.bitwise_or.reduce(1 << levels[is_map]))
        self._forget()

    def _index_anew(self, entries: int) -> None:
        self._shape_levels: int = 0
        self._map_levels: int = 0
        self._buckets.resize(1 << entries.bit_length())
        self._buckets.first[:] = 0
        self._entries.resize(entries)
        self._entries.next[:] = np.arange(1, entries + 1)
        self._entries.piece[0] = entries - 1
        self._forget()
        if self.shown:
            self._list(np.flatnonzero(self._pieces.form).astype(np.int32))


class _Parts(NamedTuple):
    capsules: Array  # a row for each piece
    forms: list[Form]
    data: Array


def _parts_of(footprint: Footprint, space: Space) -> _Parts:
    capsules = footprint.capsules
    if footprint.bands:
        parts = _Parts(capsules, [Form.TILES], np.concatenate(footprint.bands))
    elif footprint.is_area:
        [(low, high)] = boxes_round([footprint], 2)
        forms = [Form.EDGE] * len(capsules) + [Form.AREA]
        parts = _Parts(np.vstack([capsules, (*low, *high, 0)]), forms, outline_of(capsules, low))
    else:
        parts = _Parts(capsules, [Form.CAPSULE] * len(capsules), capsules)
    return _with_images(parts, np.array(space.size)) if space.wraps else parts


def _with_images(parts: _Parts, size: Array) -> _Parts:
    """The copies that come within half a world of a wrapped one."""
    ends = parts.capsules[:, :-1].reshape(len(parts.capsules), 2, -1)
    shifts = size * (_IMAGES[len(size)] - np.floor(ends.mean(axis=(0, 1)) / size))
    ends = ends + shifts[:, None, None]
    radii = parts.capsules[:, -1:]
    is_near = ((ends.max(axis=2) + radii > -0.5 * size) & (ends.min(axis=2) - radii < 1.5 * size)).all(axis=2)
    _, kept = np.nonzero(is_near)
    capsules = np.column_stack([ends[is_near].reshape(len(kept), -1), radii[kept]])
    return _Parts(capsules, [parts.forms[piece] for piece in kept], parts.data)
