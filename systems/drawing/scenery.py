"""The obstacles as colored triangles. A change makes anew only those of what has changed."""

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecsflock.components import USUAL_KIND, USUAL_LAYER
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.footprint import BAND

from ..state.obstacles import Placed
from .meshes import shades_of, triangles_of, triangles_of_tiles

Color = tuple[int, int, int, int]
_FAMILIAR = {
    ("forest", "woods", "trees"): (38, 92, 58),
    ("water", "river", "sea", "lake"): (40, 88, 150),
    ("road", "path", "bridge"): (126, 108, 78),
    ("bog", "marsh", "swamp", "mud"): (78, 74, 44),
    ("gate", "door"): (176, 122, 52),
    ("land", "grass"): (30, 42, 36),
}
_BY_KIND = {kind: color for kinds, color in _FAMILIAR.items() for kind in kinds}
_OTHERS = ((112, 72, 104), (56, 108, 112), (122, 78, 62), (84, 104, 56), (88, 76, 132), (118, 110, 60))
_ALOFT = 0.5  # the opacity of an obstacle of another layer, under which the ground shows


class _Part(NamedTuple):
    source: Any  # kept, as its id is in the key
    vertices: Array
    colors: Array


class Scenery:
    def __init__(self, usual: Color, by_kind: Mapping[str, Color]) -> None:
        self._colors = {USUAL_KIND: usual} | dict(by_kind)
        self._parts: dict[Any, _Part] = {}

    def _color_of(self, kind: str, layer: str) -> tuple[float, ...]:
        red, green, blue = (
            _BY_KIND.get(kind.lower()) or _OTHERS[zlib.crc32(kind.encode(errors="replace")) % len(_OTHERS)]
        )
        red, green, blue, alpha = self._colors.get(kind, (red, green, blue, 255))
        return red, green, blue, alpha * (1 if layer == USUAL_LAYER else _ALOFT)

    def mesh(self, obstacles: list[Placed], dims: int, hairline: float) -> tuple[Array, Array]:
        """Vertices and their colors. What wins where two overlap is drawn later."""
        known = self._parts
        self._parts = {}
        for placed in sorted(
            obstacles, key=lambda each: (each.footprint.layer != USUAL_LAYER, not each.footprint.speed)
        ):
            footprint = placed.footprint
            color = self._color_of(footprint.kind, footprint.layer)
            sources: list[Any] = footprint.bands or [footprint.capsules]
            for number, source in enumerate(sources):
                key = id(source), color, footprint.capsules[0].tobytes()
                self._parts[key] = known.get(key) or _Part(source, *_painted(placed, number, color, hairline))
        vertices = np.concatenate([np.empty((0, dims), np.float32), *(part.vertices for part in self._parts.values())])
        return vertices, np.concatenate([np.empty((0, 4), np.uint8), *(part.colors for part in self._parts.values())])


def _painted(placed: Placed, band: int, color: tuple[float, ...], hairline: float) -> tuple[Array, Array]:
    footprint = placed.footprint
    if footprint.bands:
        x, y, _, _, size = footprint.capsules[0]
        vertices = triangles_of_tiles(footprint.bands[band], size, np.array([x, y + band * BAND * size]))
    else:
        vertices = triangles_of(placed.obstacle, hairline)
    shades = shades_of(placed.obstacle, vertices)
    lit = np.column_stack([shades, shades, shades, np.ones(len(shades))]) * color
    return vertices.astype(np.float32), np.minimum(lit, 255).astype(np.uint8)
