"""A simulation as a picture, for the demo and for recordings: its ground, its boids and a camera."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ecsflock.engine.compiled import Array
from ecsflock.systems import OrbitCamera, RenderSystem

from .scenarios.schema import Scenario
from .simulation import Simulation

BACKGROUND = (11, 14, 20)
FLOOR = (17, 22, 32)
GRID = (25, 32, 46)
BORDER = (48, 60, 84)
OBSTACLE = (74, 85, 110)
_MARGIN = 1.04
_FEWEST_PIXELS = 0.9  # of a boid's radius: a smaller one would flicker out of sight
_CLOSEST, _FARTHEST = 2000.0, 0.2  # zooms
_GRID_CELLS = 16


class Area(NamedTuple):
    """A part of the window, in its own units from the top left."""

    left: float
    top: float
    width: float
    height: float


def drawing() -> Any:
    """The module that holds all OpenGL. It imports pyglet, so ask only once pyglet's options are set."""
    return import_module("ecsflock.systems.drawing.gl")


class View:
    """Adds a RenderSystem to the simulation. Points on the screen count from the window's top left.

    The world is fitted to the area that `frame` is given; pans and zooms are relative to that fit.
    """

    def __init__(self, sim: Simulation, scenario: Scenario) -> None:
        self._sim = sim
        self._hints = scenario.view
        self._renderer = sim.add(RenderSystem(obstacle_color=OBSTACLE))
        self._floor, self._grid = self.layer(-3), self.layer(-2, lines=True)
        self._window = np.ones(2)
        self._area = Area(0, 0, 1, 1)
        self._matrix = np.eye(4)
        self.fit()

    def layer(self, order: int, lines: bool = False) -> Any:
        return self._renderer.layer(order, lines)

    def fit(self) -> None:
        """Undo all panning, zooming and orbiting."""
        sim = self._sim
        hints = self._hints
        self._size = sim.size
        self.zoom = hints.zoom
        self._shift = np.zeros(sim.dims)
        low, high = (np.zeros(sim.dims), np.array(sim.size)) if sim.size else self._occupied(room=1.0)
        self._middle = (low + high) / 2
        self._extent = high - low
        self.orbit_camera = OrbitCamera.framing(self._extent) if sim.dims == 3 else None
        if self.orbit_camera is None:
            self._show_floor()
        else:
            self.orbit_camera.yaw = hints.yaw
            self.orbit_camera.pitch = hints.pitch

    def _occupied(self, room: float) -> tuple[Array, Array]:
        """Corners of the box round all boids, with `room` times its size to spare."""
        boids = self._sim.boids
        if not len(boids):
            return np.zeros(self._sim.dims), np.full(self._sim.dims, 500.0)
        low, high = np.array([(axis.min(), axis.max()) for axis in np.asarray(boids.position).T]).T
        spare = room * max((high - low).max(), 100 * boids.radius.max()) / 2
        return low - spare, high + spare

    def _show_floor(self) -> None:
        if self._size is None:
            return
        width, height = self._size
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height)])
        xs, ys = (np.linspace(0, s, round(_GRID_CELLS * s / max(self._size)) + 1)[1:-1] for s in self._size)
        inner = [(x, y) for x in xs for y in (0, height)] + [(x, y) for y in ys for x in (0, width)]
        self._floor.show(corners[[0, 1, 2, 0, 2, 3]], (*FLOOR, 255))
        self._grid.show(
            np.array([*inner, *corners[[0, 1, 1, 2, 2, 3, 3, 0]]]), [(*GRID, 255)] * len(inner) + [(*BORDER, 255)] * 8
        )

    # The camera

    def frame(self, window: tuple[float, float], area: Area | None = None) -> None:
        """Aim the camera for this frame. Call it before the simulation advances."""
        if self._sim.size != self._size:
            self.fit()
        self._window = np.array(window, float)
        self._area = area or Area(0, 0, *window)
        middle = self._middle
        extent = self._extent
        if self._sim.edges == "open" and len(self._sim.boids):  # move no more than keeps everyone in sight
            low, high = self._occupied(room=0.1)
            extent = np.maximum(extent, high - low)
            middle = self._middle = np.clip(middle, high - extent / 2, low + extent / 2)
        self._aim(middle + self._shift, extent)
        if len(radii := self._sim.boids.radius):
            legible = _FEWEST_PIXELS / (self.pixels_per_unit * float(radii.min()))
            self._renderer.scale = max(self._hints.scale, legible)

    def _aim(self, center: Array, extent: Array) -> None:
        area = self._area
        camera = self.orbit_camera
        sides = np.array([area.width, area.height])
        if camera is None:
            self.pixels_per_unit = float(self.zoom * (sides / extent).min() / _MARGIN)
            to_area = _scaled_and_moved(2 * self.pixels_per_unit / sides, -2 * self.pixels_per_unit * center / sides)
        else:
            aspect = area.width / area.height
            fitted = OrbitCamera.framing(extent)
            camera.center = tuple(center + fitted.center - extent / 2)
            camera.distance = fitted.distance * max(1.0, 1.3 / aspect) / self.zoom
            projection, eye = (np.reshape(matrix, (4, 4)).T for matrix in camera.matrices(aspect))
            to_area = projection @ eye
            self.pixels_per_unit = float(projection[1, 1] * area.height / 2 / camera.distance)
        place = (2 * np.array([area.left, area.top]) + sides) / self._window - 1
        self._matrix = _scaled_and_moved(sides / self._window, place * (1, -1)) @ to_area

    def to_screen(self, points: Any) -> Array:
        """A row of x and y for each point of the world; NaN for one behind the camera."""
        dims = self._sim.dims
        clip = np.reshape(np.asarray(points), (-1, dims)) @ self._matrix[:, :dims].T + self._matrix[:, 3]
        depth = np.where(clip[:, 3:] > 0, clip[:, 3:], np.nan)
        return np.asarray((clip[:, :2] / depth * (1, -1) + 1) * self._window / 2)

    def to_world(self, pixel: Any, height: float = 0.0) -> Array | None:
        """The point under a pixel. In 3D it is on the level plane at `height`, or None if there is none."""
        x, y = (2 * np.asarray(pixel) / self._window - 1) * (1, -1)
        near, far = (end[:3] / end[3] for end in np.linalg.solve(self._matrix, [[x, x], [y, y], [-1, 1], [1, 1]]).T)
        if self._sim.dims == 2:
            return np.asarray(near[:2])
        part = (height - near[2]) / (far[2] - near[2] or np.inf)
        return np.asarray(near + (far - near) * part) if 0 < part < 1 else None

    def pan(self, dx: float, dy: float) -> None:
        """Drag the world by so many pixels."""
        right, up = (row / np.linalg.norm(row) for row in self._screen_axes())
        self._shift -= (right * dx - up * dy) / self.pixels_per_unit

    def _screen_axes(self) -> Array:
        if self.orbit_camera is None:
            return np.eye(2)
        return np.asarray(np.reshape(self.orbit_camera.matrices(1.0)[1], (4, 4)).T[:2, :3])

    def zoom_at(self, pixel: Any, clicks: float) -> None:
        """For the mouse wheel. In the plane, what is under the pointer stays there."""
        before = self.zoom
        self.zoom = min(max(self.zoom * 1.15**clicks, _FARTHEST), _CLOSEST)
        if self.orbit_camera is None:
            left, top, width, height = self._area
            off_center = np.subtract(pixel, (left + width / 2, top + height / 2))
            self.pan(*(off_center * (before / self.zoom - 1)))

    def draw(self, window: Any) -> None:
        from pyglet.math import Mat4

        window.projection = Mat4(*self._matrix.T.ravel().tolist())
        window.view = Mat4()
        drawing().clear(BACKGROUND)
        self._renderer.batch.draw()


def _scaled_and_moved(scale: Array, shift: Array) -> Array:
    matrix = np.diag([*scale, 1.0, 1.0])
    matrix[:2, 3] = shift
    return matrix
