"""Rendering: every boid in one draw call, from the columns."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import (
    MEDIUM,
    Colors,
    Floats32,
    Vectors,
    Vectors32,
    dot,
    height,
    inline,
    left_of,
    parallel,
    single,
    unit,
    vector,
)

from ..state.store import Store
from ..state.tables import BoidTable
from ..steering import BankTable
from ..system import Phase, System
from .interpolation import drawn_positions
from .meshes import ARROWHEAD, DART, QUAD, SUN, ground_lines
from .scenery import Scenery

_HAIRLINE = 0.6  # radii: how thick a wall of no thickness is drawn
_LEVEL = np.empty(0, np.float32)


class RenderSystem(System):
    """Fills buffers in a pyglet Batch, for the game's own `batch.draw()`. Given none, it makes `.batch`.

    `image` is a pyglet image to draw each boid with, facing right, a diameter long, and times the
    boid's color if `tint`, as by default. `scale`, 1 by default, makes boids look larger than they are, and may be
    changed at any time. `obstacle_color` is a gray blue by default; None leaves obstacles out. An obstacle with a
    `kind` has a color of its own, which `kind_colors` can give.
    """

    phase = Phase.DRAW
    when_paused = True

    def __init__(
        self,
        batch: Any = None,
        group: Any = None,
        *,
        image: Any = None,
        tint: bool = True,
        scale: float = 1.0,
        obstacle_color: checks.ColorLike | None = (74, 85, 110),
        kind_colors: Mapping[str, checks.ColorLike] | None = None,
    ) -> None:
        if batch is not None and not hasattr(batch, "get_domain"):
            raise TypeError(f"RenderSystem takes a pyglet.graphics.Batch, not {batch!r:.60}")
        if image is not None and not hasattr(image, "get_texture"):
            raise TypeError(f"image must be a still pyglet image, not {image!r:.60}; for animations, use SpriteSystem")
        self.batch = batch
        self._group = group
        self._image = image
        self._tint = checks.flag(tint, "tint")
        self.scale = checks.positive(scale, "scale")
        if not isinstance(kind_colors, Mapping | None):
            raise TypeError(f'kind_colors must be a dict such as {{"lava": "orange"}}, not {kind_colors!r:.60}')
        by_kind = {kind: checks.color(color, f"kind_colors[{kind!r}]") for kind, color in (kind_colors or {}).items()}
        usual = checks.optional(checks.color)(obstacle_color, "obstacle_color")
        self._scenery = None if usual is None else Scenery(usual, by_kind)

    def attach(self, store: Store) -> None:
        from .gl import Layer, new_batch

        if self.batch is None:
            self.batch = new_batch()
        self._mesh = ARROWHEAD if store.dims == 2 else DART
        self._uv = None
        texture = None
        if self._image is not None:
            texture = self._image.get_texture()
            self._mesh = np.zeros((6, store.dims), np.float32)
            self._mesh[:, :2] = (2 * QUAD - 1) * (1, texture.height / texture.width)
            self._uv = np.reshape(texture.tex_coords, (4, 3))[[0, 1, 2, 0, 2, 3], :2]
        self._grid = Layer(self.batch, self._group, -1, store.dims, lines=True)
        self._obstacles = Layer(self.batch, self._group, 0, store.dims)
        self._boids = Layer(self.batch, self._group, 1, store.dims, texture=texture)
        self._marks: list[Layer] = []
        self._seen: object = None
        self._space: object = None

    def layer(self, order: int, lines: bool = False) -> Any:
        """A layer for one's own marks: `.show(vertices, colors)`. Obstacles are at order 0 and boids at 1."""
        from .gl import Layer

        self._marks.append(Layer(self.batch, self._group, order, self.store.dims, lines))
        return self._marks[-1]

    def detach(self) -> None:
        for layer in (self._grid, self._obstacles, self._boids, *self._marks):
            layer.delete()

    def run(self, store: Store) -> None:
        store.sync()  # the game's processors have run since the step, and may have deleted boids
        boids = store.boids
        mesh = self._mesh * np.float32(self.scale)
        vertices, colors = self._boids.buffers(len(boids) * len(mesh), self._uv)
        banks = store.table(BankTable).angle if store.dims == 3 else _LEVEL
        _expand(boids, drawn_positions(store), banks, mesh, vertices, colors, range(len(boids)))
        if self._image is not None and not self._tint:
            colors[:] = 0xFFFFFFFF
        if store.dims == 3 and self._space is not store.space:
            self._space = store.space
            self._grid.show(ground_lines(store.space.size), np.array((128, 145, 175, 70)))
        if self._scenery:
            store.obstacles.refresh()
            if self._seen != store.obstacles.version:
                self._seen = store.obstacles.version
                self._show_obstacles(store)

    def _show_obstacles(self, store: Store) -> None:
        assert self._scenery
        suited = [each for each in store.obstacles.all() if each.obstacle.dims == store.dims]
        vertices, colors = self._scenery.mesh(suited, store.dims, _HAIRLINE * store.census.largest_radius)
        if len(vertices):
            self._obstacles.show(vertices, colors)
        else:
            self._obstacles.delete()


@inline
def _cross(a: Any, b: Any) -> Any:
    az, bz = height(a), height(b)
    return vector(a, (a[1] * bz - az * b[1], az * b[0] - a[0] * bz, a[0] * b[1] - a[1] * b[0]))


@inline
def _shaded(color: Any, brightness: float) -> Any:
    level = int(256 * brightness)
    red_and_blue = (color & 0xFF00FF) * level >> 8 & 0xFF00FF
    green = (color & 0xFF00) * level >> 8 & 0xFF00
    return color & 0xFF000000 | red_and_blue | green


@parallel(MEDIUM)
def _expand(
    boids: BoidTable,
    positions: Vectors,
    banks: Floats32,
    mesh: Vectors32,
    vertices: Vectors32,
    colors: Colors,
    rows: range,
) -> None:
    """Place a copy of the mesh at each boid. In 3D, roll it and light each face."""
    for row in rows:
        here = single(positions[row])
        forward = boids.heading[row]
        radius = boids.radius[row]
        left = up = left_of(forward)
        if len(here) == 3:
            level = unit(left + vector(left, (0.0, 1e-9, 0.0)))  # even when flying straight up
            above = _cross(forward, level)
            cos = math.cos(banks[row])
            sin = math.sin(banks[row])
            left = level * cos - above * sin
            up = above * cos + level * sin
        for corner in range(0, len(mesh), 3):
            first = row * len(mesh) + corner
            color = np.int64(boids.color[row])
            for vertex in range(3):
                local = mesh[corner + vertex] * radius
                vertices[first + vertex] = here + forward * local[0] + left * local[1] + up * height(local)
            if len(here) == 3:
                face = unit(_cross(mesh[corner + 1] - mesh[corner], mesh[corner + 2] - mesh[corner]))
                normal = forward * face[0] + left * face[1] + up * height(face)
                color = _shaded(color, 0.45 + 0.55 * min(abs(dot(normal, vector(normal, SUN))), 1.0))
            colors[first] = colors[first + 1] = colors[first + 2] = color
