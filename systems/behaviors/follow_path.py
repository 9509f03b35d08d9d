"""Follow a path: keep to a line, and move along it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import HEAVY, Array, Vectors, clamp, dot, length, parallel, unit
from ecsflock.engine.spatial.space import Space, shortest

from ..boids import Boids
from .steering import BuiltIn, steer_along


def _path(value: Any, name: str) -> Array:
    return checks.read_only(checks.points(value, name, least=2))


class FollowPath(BuiltIn):
    """Boids stay within about `width` of the line. At its end, unless it is a `loop`, they mill about."""

    _saved_as = "follow_path"
    points = Attribute[Array, Iterable[checks.VectorLike]](_path)
    """The corners of the line, in world units."""
    width = Attribute[float, float](checks.positive)
    """How far boids may stray, in world units; 30 by default."""
    loop = Attribute[bool, bool](checks.flag)
    """Whether the last point leads back to the first; False by default."""

    def __init__(self, points: Iterable[checks.VectorLike], width: float = 30.0, loop: bool = False) -> None:
        self.points = points
        self.width = width
        self.loop = loop

    def steer(self, boids: Boids) -> Array:
        corners = np.vstack([self.points, self.points[: self.loop]])
        soon = boids.position + boids.heading * self.width
        ways = np.empty(boids.position.shape)
        _ways(self.store.space, soon, corners, self.width, self.loop, ways, range(len(boids)))
        return steer_along(boids, ways)


@parallel(HEAVY)
def _ways(space: Space, points: Vectors, corners: Vectors, width: float, loop: bool, out: Vectors, rows: range) -> None:
    """Along the nearest stretch of the path, and towards it by as much as the point has strayed."""
    for row in rows:
        least = np.inf
        for corner in range(len(corners) - 1):
            stretch = corners[corner + 1] - corners[corner]
            offset = shortest(space, points[row] - corners[corner] - stretch * 0.5) + stretch * 0.5
            part = clamp(dot(offset, stretch) / (dot(stretch, stretch) + 1e-300), 0.0, 1.0)
            back = stretch * part - offset
            distance = length(back) + (1e-3 * width if part == 1 else 0.0)  # at a corner, the next stretch wins
            if distance < least:
                past_the_end = part == 1 and corner == len(corners) - 2 and not loop
                least = distance
                out[row] = back / width + unit(stretch) * (0.0 if past_the_end else 1.0)
