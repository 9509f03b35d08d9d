"""Formation shapes. Offsets have x forward and y to the left, and run front first, left to right."""

import copy
import math
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array, angle_of, cos_sin
from ecsflock.engine.vectors import arcs_of, bearing_of, directions, dots, norms, points_along

from .settings import USUAL_RADIUS

SPACING_PER_RADIUS = 4.0


class Shape:
    """Subclass this and write `offsets`. While that runs, `self.spacing` is a number, even if left unset."""

    spacing: Any = None
    """Between neighbors, in world units; four radii by default."""
    room: float = math.inf
    """How far it may spread, in world units, for shapes that can add ranks; set while `offsets` runs."""

    def __init__(self, spacing: float | None = None) -> None:
        self.spacing = None if spacing is None else checks.positive(spacing, "spacing")

    def offsets(self, count: int) -> Array:
        """An array of `count` rows: x forward, y to the left, front first. It need not be centered."""
        raise NotImplementedError(f"{type(self).__name__} must define offsets(self, count)")

    def facings(self, count: int) -> Array | None:
        """Each slot's angle from the formation's heading; None to face forward."""
        return None


class Slots(NamedTuple):
    offsets: Array  # (count, dims), centered on their mean
    facings: Array
    spacing: float


def lay_out(shape: Shape, count: int, radius: float, dims: int, room: float = math.inf) -> Slots:
    """Ask a shape for its slots, and check the answer."""
    fitted = copy.copy(shape)
    name = type(shape).__name__
    spacing = checks.positive(shape.spacing or SPACING_PER_RADIUS * radius, f"{name}.spacing")
    vars(fitted).update(spacing=spacing, room=room)
    offsets = checks.points(fitted.offsets(count), f"what {name}.offsets returns")
    if len(offsets) != count:
        raise ValueError(f"{name}.offsets({count}) returned {len(offsets)} slots; it must return {count}")
    if offsets.shape[1] > dims:
        raise ValueError(f"{name}.offsets gives heights, but the simulation is 2D; return x and y")
    offsets = np.pad(offsets, ((0, 0), (0, dims - offsets.shape[1]))) if offsets.shape[1] < dims else offsets
    given = fitted.facings(count)
    facings = np.zeros(count) if given is None else np.asarray(given, float)
    if facings.shape != (count,) or not np.isfinite(facings).all():
        raise ValueError(f"{name}.facings({count}) must return {count} finite angles, not {given!r}")
    return Slots(offsets - offsets.mean(axis=0), facings, spacing)


@dataclass(frozen=True)
class _BuiltIn(Shape):
    _: KW_ONLY
    spacing: Any = None
    """Between neighbors, in world units; four radii by default."""

    def __post_init__(self) -> None:
        if self.spacing is not None:
            object.__setattr__(self, "spacing", checks.positive(self.spacing, "spacing"))

    @property
    def _step(self) -> float:
        return float(self.spacing or SPACING_PER_RADIUS * USUAL_RADIUS)

    def _fitting(self, count: int) -> int:
        """How many of `count` can stand in one line."""
        return max(1, int(min(count, self.room / self._step + 1)))

    def _ranks(self, widths: Any, count: int) -> Array:
        """Ranks of these widths, one behind another, each centered; the last takes whoever is left."""
        ends = np.minimum(np.cumsum(widths), count)
        sizes = np.diff(ends, prepend=0)
        rank = np.repeat(np.arange(len(sizes)), sizes)
        place = np.arange(count) - (ends - sizes)[rank]
        return np.column_stack([-rank, (sizes[rank] - 1) / 2 - place]) * self._step

    def _block(self, columns: int, count: int) -> Array:
        return self._ranks(np.full(-(-count // max(columns, 1)), columns), count)


def _front_first(offsets: Array) -> Array:
    return offsets[np.lexsort((-offsets[:, 1], -offsets[:, 0].round(9)))]


@dataclass(frozen=True)
class Square(_BuiltIn):
    """A block, as near square as can be unless `columns` says how many stand abreast."""

    columns: int | None = None
    """How many stand abreast; by default the square root of their number, rounded up."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.columns is not None:
            object.__setattr__(self, "columns", checks.whole(self.columns, "columns", least=1))

    def offsets(self, count: int) -> Array:
        return self._block(self.columns or math.ceil(math.sqrt(count)), count)


@dataclass(frozen=True)
class Line(_BuiltIn):
    """Side by side, in more ranks if the world is too narrow."""

    def offsets(self, count: int) -> Array:
        ranks = -(-count // self._fitting(count))
        return self._block(-(-count // max(ranks, 1)), count)


@dataclass(frozen=True)
class Column(_BuiltIn):
    """One behind another, in more files if the world is too short."""

    def offsets(self, count: int) -> Array:
        return self._block(-(-count // self._fitting(count)), count)


@dataclass(frozen=True)
class Wedge(_BuiltIn):
    """A filled triangle, point first."""

    def offsets(self, count: int) -> Array:
        return self._ranks(np.arange(1, math.isqrt(2 * count) + 2), count)


@dataclass(frozen=True)
class Diamond(_BuiltIn):
    """Ranks that widen to the middle and narrow again."""

    def offsets(self, count: int) -> Array:
        side = math.ceil(math.sqrt(count))
        return self._ranks(side - np.abs(np.arange(1 - side, side)), count)


@dataclass(frozen=True)
class Vee(_BuiltIn):
    """Two arms trailing from a leader, like geese. An even number is led by two."""

    def offsets(self, count: int) -> Array:
        place = np.arange(count) + count % 2
        back = place // 2 * math.sqrt(0.5)
        aside = (back + (0 if count % 2 else 0.5)) * np.where(place % 2, -1, 1)
        return np.asarray(np.column_stack([-back, aside]) * self._step)


@dataclass(frozen=True)
class Echelon(_BuiltIn):
    """A diagonal, trailing to the "right" or the "left"."""

    side: Literal["right", "left"] = "right"
    """The side that it trails to; "right" by default."""

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of(self.side, ("right", "left"), "side")

    def offsets(self, count: int) -> Array:
        return np.outer(np.arange(count), (-1, 1 if self.side == "left" else -1)) * math.sqrt(0.5) * self._step


@dataclass(frozen=True)
class _Closed(_BuiltIn):
    outward: bool = False
    """Whether members face out, and not forward; False by default."""

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.flag(self.outward, "outward")


@dataclass(frozen=True)
class Ring(_Closed):
    """A circle. With `outward`, members face away from its center."""

    def offsets(self, count: int) -> Array:
        angles = np.arange(count) * math.tau / max(count, 1)
        radius = self._step / (2 * cos_sin(math.pi / count)[1]) if count > 1 else 0.0
        return _front_first(radius * directions(angles, 2))

    def facings(self, count: int) -> Array | None:
        x, y = self.offsets(count).T
        return angle_of(x, y) if self.outward else None


@dataclass(frozen=True)
class HollowSquare(_Closed):
    """The outline of a square. With `outward`, members face out from their side."""

    def offsets(self, count: int) -> Array:
        side = -(-count // 4)
        if count < 4:
            return self._block(2, count)
        gaps = (count + np.array([3, 1, 2, 0])) // 4  # front, right, back, left: opposite sides match if they can
        corners = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)]) * side / 2
        sides = [np.linspace(corners[k], corners[k + 1], gaps[k], endpoint=False) for k in range(4)]
        return _front_first(np.concatenate(sides) * self._step)

    def facings(self, count: int) -> Array | None:
        offsets = self.offsets(count)
        x, y = (np.sign(offsets) * np.isclose(np.abs(offsets), np.abs(offsets).max(initial=0))).T
        return angle_of(x, y) if self.outward else None


@dataclass(frozen=True)
class Along(_BuiltIn):
    """Spread evenly along a line drawn in the world, in more ranks if it is too short.

    The flock goes to the line and faces to its left. A later order moves it as any other shape.
    """

    points: Any
    """Two or more, in world units."""

    def __post_init__(self) -> None:
        super().__post_init__()
        points = checks.points(self.points, "Along's line (in the plane)", 2, least=2)
        points = points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]
        if len(points) < 2:
            raise ValueError("Along needs a line, but its points are all the same")
        object.__setattr__(self, "points", tuple(map(tuple, points.tolist())))

    @property
    def heading(self) -> float:
        """The way that it faces, in radians: to the left of the line."""
        chord = np.subtract(self.points[-1], self.points[0])
        dx, dy = chord if chord.any() else np.subtract(self.points[1], self.points[0])
        return bearing_of((-dy, dx))

    def places(self, count: int) -> Array:
        """The slots in the world: along the line, and then along lines behind it, skipping taken ground."""
        return _ranks_behind(tuple(map(tuple, self.points)), self.heading, self._step, count).copy()

    def offsets(self, count: int) -> Array:
        cos, sin = cos_sin(self.heading)
        x, y = self.places(count).T
        return np.column_stack([x * cos + y * sin, y * cos - x * sin])


@lru_cache(maxsize=4)  # one change of shape asks several times
def _ranks_behind(points: tuple[checks.Point, ...], heading: float, step: float, count: int) -> Array:
    from scipy.spatial import cKDTree

    line = np.array(points)
    back = -step * np.array(cos_sin(heading))
    arc = arcs_of(line)
    closed = points[0] == points[-1]
    most = max(1, int(arc[-1] / step + 1e-9) + (not closed))
    depth = 1 + int(np.ptp(dots(line, back)) / (step * step))  # how many ranks back a bend can reach
    ranks: list[Array] = []
    left = count
    while left > 0:
        abreast = min(left, most)
        if not ranks and left > 1:
            at = np.linspace(0, arc[-1], abreast, endpoint=not closed)
        else:  # behind the first rank, keeping its spacing
            at = arc[-1] * (0.5 + (np.arange(abreast) - (abreast - 1) / 2) / max(most - (not closed), 1))
        new = points_along(line, arc, at) + len(ranks) * back
        nearby = np.concatenate([*ranks[-depth:], new])
        earlier, later = cKDTree(nearby).query_pairs(0.75 * step, output_type="ndarray").T
        clashes = later[norms(nearby[later] - nearby[earlier]) <= 0.7 * step]  # SciPy's rounding must not decide
        ranks.append(np.delete(new, np.unique(clashes) - len(nearby) + len(new), axis=0))
        left -= len(ranks[-1])
    return np.concatenate([line[:0], *ranks])


@dataclass(frozen=True)
class Huddle(_BuiltIn):
    """How a flock with an order but no formation packs round its goal."""

    SPACING_PER_RADIUS: ClassVar[float] = 2.5

    def offsets(self, count: int) -> Array:
        half = math.ceil(math.sqrt(count) * 0.65) + 1
        rank, file = np.mgrid[-half : half + 1, -half : half + 1].reshape(2, -1)
        cells = np.column_stack([rank * math.sqrt(0.75), file + rank % 2 / 2])
        nearest = np.argsort(dots(cells, cells).round(9), kind="stable")[:count]
        return _front_first(cells[nearest] * self._step)


SHAPES: dict[str, type[Shape]] = {
    "square": Square,
    "wedge": Wedge,
    "vee": Vee,
    "line": Line,
    "column": Column,
    "echelon": Echelon,
    "diamond": Diamond,
    "ring": Ring,
    "hollow_square": HollowSquare,
    "along": Along,
}
