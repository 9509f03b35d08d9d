"""One obstacle as a value, and where two such values differ."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..compiled import Array
from ..store.state import Record

BAND = 32  # rows of tiles in one array, so that a changed tile copies and compares only those


@dataclass(eq=False)
class Footprint(Record):
    capsules: np.ndarray  # a row each: start, end, radius. For a tile map: low corner, high corner, side of a tile.
    kind: str
    speed: float
    layer: str
    is_area: bool = False  # the capsules are the edges of a polygon
    bands: list[np.ndarray] = field(default_factory=list)  # a tile map's tiles
    block: int = 0  # these two are as in PieceTable
    team: int = 0

    def is_whole(self, dims: int) -> bool:
        """For one from a file."""
        capsules = self.capsules
        fits = capsules.shape[1:] == (2 * dims + 1,) and len(capsules) > 0 and capsules.dtype == float
        is_flat = dims == 2 or not (self.bands or self.is_area)
        return fits and is_flat and bool(np.isfinite(capsules).all()) and all(band.ndim == 2 for band in self.bands)

    def is_laid_out_as(self, other: Footprint) -> bool:
        """Whether the two differ in nothing but their tiles."""
        mine, theirs = (
            (f.kind, f.speed, f.layer, f.block, f.team, f.is_area, len(f.bands), f.capsules.tobytes())
            for f in (self, other)
        )
        return mine == theirs


def boxes_round(footprints: list[Footprint], dims: int) -> Array:
    """Low and high corners, of shape (boxes, 2, dims), round all that they cover."""
    rows = [np.empty((0, 2 * dims + 1))]
    for each in footprints:
        if each.is_area:
            rows.append(np.array([[*each.capsules[:, :2].min(axis=0), *each.capsules[:, :2].max(axis=0), 0]]))
        else:
            rows.append(each.capsules * [1, 1, 1, 1, 0] if each.bands else each.capsules)
    capsules = np.concatenate(rows)
    ends = np.sort(capsules[:, :-1].reshape(len(capsules), 2, dims), axis=1)
    return np.asarray(ends + capsules[:, -1, None, None] * [[-1], [1]])


def at_most(count: int, boxes: Array) -> Array:
    """If there are more, one box round them all."""
    return boxes if len(boxes) <= count else np.array([[boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]])


def is_same(old: Footprint | None, new: Footprint | None) -> bool:
    if old is None or new is None or old is new:
        return old is new
    return old.is_laid_out_as(new) and not _changed_tiles(old, new)


def differences(changes: Iterable[tuple[Footprint | None, Footprint | None]], dims: int) -> Array:
    """Boxes round every place where the ground differs between each old footprint and its new one."""
    replaced: list[Footprint] = []
    patches = []
    for old, new in changes:
        if old and new and old.is_laid_out_as(new):
            patches += _changed_tiles(old, new)
        else:
            replaced += filter(None, (old, new))
    return np.concatenate([boxes_round(replaced, dims), *patches])


def _changed_tiles(old: Footprint, new: Footprint) -> list[Array]:
    """A box for each square of BAND x BAND tiles that has any."""
    origin = new.capsules[0, :2]
    size = new.capsules[0, -1]
    boxes = []
    for number, (was, now) in enumerate(zip(old.bands, new.bands, strict=True)):
        if was is not now and len(changed := np.flatnonzero(was != now)):
            rows, columns = np.divmod(changed, now.shape[1])
            for patch in np.unique(columns // BAND):
                x = columns[columns // BAND == patch]
                y = rows[columns // BAND == patch] + number * BAND
                boxes.append(origin + size * np.array([[(x.min(), y.min()), (x.max() + 1, y.max() + 1)]]))
    return boxes
