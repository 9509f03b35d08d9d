"""The world's extent and what happens at its edges."""

import math
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from .. import checks
from ..compiled import (
    Array,
    Floats,
    Vector,
    Vectors,
    angle_of,
    cos_sin,
    floored,
    greater,
    inline,
    kernel,
    least,
    lesser,
    rounded,
)
from .tree import Tree

Edges = Literal["contain", "wrap", "open"]
EDGES = get_args(Edges)


class Space(NamedTuple):
    size: Vector  # zeros when unbounded
    period: Vector  # the size if edges wrap and zeros if not, so that wrapping needs no branch
    per_period: Vector
    wraps: bool
    contains: bool

    @classmethod
    def of(cls, size: checks.VectorLike | None, edges: str | None) -> Space:
        sides = (0.0, 0.0) if size is None else tuple(checks.positive(s, "size") for s in checks.point(size, "size"))
        edges = checks.one_of(edges or ("open" if size is None else "contain"), EDGES, "edges")
        if size is None and edges != "open":
            raise ValueError(f"edges={edges!r} needs a size, such as size=(1280, 720)")
        if edges == "wrap":
            return cls(sides, sides, tuple(1 / side for side in sides), True, False)
        zeros = (0.0,) * len(sides)
        return cls(sides, zeros, zeros, False, edges == "contain")

    @property
    def dims(self) -> int:
        return len(self.size)

    @property
    def edges(self) -> Edges:
        return "wrap" if self.wraps else "contain" if self.contains else "open"

    def shortest(self, offsets: Array) -> Array:
        """Each offset taken the short way, across a wrapped edge if that is nearer."""
        return offsets - np.rint(offsets * self.per_period) * self.period if self.wraps else offsets

    def wrapped(self, points: Array) -> Array:
        if not self.wraps:
            return points
        return np.asarray(points % self.period % self.period)  # twice, as -1e-20 % side is side

    def tree(self, points: Array) -> Tree:
        """It measures across wrapped edges. Ask it of places that are wrapped."""
        return Tree(self.wrapped(points), self.period)

    def middle(self, points: Array) -> Array:
        """The mean of some points, which may straddle a wrapped edge."""
        if not self.wraps:
            return np.asarray(points.mean(axis=0))
        rough = np.empty(self.dims)
        _middle_round_the_world(self, np.ascontiguousarray(points, float), rough)
        return self.wrapped(rough + self.shortest(points - rough).mean(axis=0))


@kernel
def _middle_round_the_world(space: Space, points: Vectors, middle: Floats) -> None:
    """Each axis is bent into a circle, and the mean is taken of the points on that."""
    for axis in range(len(middle)):
        x = y = 0.0
        for row in range(len(points)):
            cos, sin = cos_sin(points[row][axis] * space.per_period[axis] * math.tau)
            x += cos
            y += sin
        middle[axis] = angle_of(x, y) / math.tau * space.period[axis]


@inline
def shortest(space: Space, offset: Vector) -> Vector:
    return offset - rounded(offset * space.per_period) * space.period


@inline
def wrapped(space: Space, point: Vector) -> Vector:
    return point - floored(point * space.per_period) * space.period


@inline
def inside(space: Space, point: Vector, margin: Any) -> Vector:
    """The nearest point that is `margin` within containing edges."""
    if not space.contains:
        return point
    inset = lesser(space.size * 0.5, margin)
    return lesser(greater(point, inset), space.size - inset)


@inline
def is_near_box(space: Space, point: Vector, low: Vector, high: Vector, margin: Any) -> Any:
    return least((high - low) * 0.5 + margin - abs(shortest(space, point - (low + high) * 0.5))) >= 0
