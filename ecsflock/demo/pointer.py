"""What the mouse does over the world."""

import math

import esper
import numpy as np
import shapely
from imgui_bundle import imgui

from ecsflock.components import Circle, Obstacle, Polygon, TileMap, Wall
from ecsflock.engine.compiled import Array

from ..view import Area
from . import theme
from .controls import Controls
from .overlays import arrow, circle, polyline
from .scene import Scene

_LEFT, _RIGHT, _MIDDLE = range(3)
# In pixels.
_DRAG = 6.0  # a shorter move is a click
_REACH = 14.0  # how near a click must be
_CIRCLE_RADIUS = 30.0
_WALL_THICKNESS = 8.0
_STROKE_STEP = 12.0


class Pointer:
    def __init__(self, scene: Scene, controls: Controls) -> None:
        self._scene = scene
        self._controls = controls
        self._view = scene.view
        self._button: int | None = None  # the one that went down over the world
        self._stroke: list[Array] = []  # where it has been since
        self._pixel = np.zeros(2)
        self._led_to: Array | None = None

    def update(self, area: Area) -> None:
        io = imgui.get_io()
        if imgui.is_mouse_pos_valid():
            pixel = np.array([io.mouse_pos.x, io.mouse_pos.y])
            moved = pixel - self._pixel
            self._pixel = pixel
            within = ((pixel >= area[:2]) & (pixel < np.add(area[:2], area[2:]))).all()
            if self._button is not None:
                self._drag(moved)
            elif within and not io.want_capture_mouse:
                self._hover()
        if self._button is not None and not imgui.is_mouse_down(self._button):
            self._release()
            self._button = None

    def _hover(self) -> None:
        scene = self._scene
        flock = self._scene.flock
        if wheel := imgui.get_io().mouse_wheel:
            self._view.zoom_at(self._pixel, wheel)
        for button in (_LEFT, _RIGHT, _MIDDLE):
            if imgui.is_mouse_clicked(button):
                self._button = button
                self._stroke = [self._pixel]
        if not scene.follow or flock is None or flock.formation is None or self._controls.tool != "Select":
            self._led_to = None
        elif self._led_to is None or (self._led_to != self._pixel).any():
            self._led_to = self._pixel
            if (point := self._in_world(self._pixel)) is not None:
                flock.move_to(point)

    def _in_world(self, pixel: Array) -> Array | None:
        """In 3D the mouse points at the level of the chosen flock."""
        flock = self._scene.flock
        return self._view.to_world(pixel, flock.center[2] if flock and self._scene.sim.dims == 3 else 0.0)

    @property
    def _dragged(self) -> bool:
        return len(self._stroke) > 1 or math.dist(self._stroke[0], self._pixel) >= _DRAG

    @property
    def _orbiting(self) -> bool:
        return self._view.orbit_camera is not None and not imgui.get_io().key_shift

    def _drag(self, moved: Array) -> None:
        """Move the camera, or show what letting go will do."""
        start = self._stroke[0]
        pixel = self._pixel
        tool = self._controls.tool
        if math.dist(self._stroke[-1], pixel) >= _STROKE_STEP:
            self._stroke.append(pixel)
        if self._button == _MIDDLE:
            self._view.pan(*moved)
        elif not self._dragged:
            return
        elif self._button == _RIGHT:
            (dx, dy) = (pixel - start) / max(math.dist(start, pixel), 1)
            middle = (start + pixel) / 2
            polyline([start, pixel], theme.GOOD, thickness=2)
            arrow(middle, middle + 36 * np.array([dy, -dx]), theme.GOOD)
        elif tool == "Circle":
            circle(start, math.dist(start, pixel), theme.TEXT)
        elif tool == "Wall":
            polyline([start, pixel], theme.TEXT, 0.5, _WALL_THICKNESS)
        elif tool == "Draw":
            polyline([*self._stroke, pixel], theme.GOOD, thickness=2)
        elif tool == "Select" and self._view.orbit_camera is not None and self._orbiting:
            self._view.orbit_camera.orbit(moved[0], -moved[1])
        elif tool == "Select":
            low, high = map(tuple, np.sort([start, pixel], axis=0))
            imgui.get_background_draw_list().add_rect_filled(low, high, theme.ink(theme.ACCENT, 0.12))
            imgui.get_background_draw_list().add_rect(low, high, theme.ink(theme.ACCENT, 0.8))

    def _release(self) -> None:
        scene = self._scene
        tool = self._controls.tool
        a, b = self._in_world(self._stroke[0]), self._in_world(self._pixel)
        long_enough = math.dist(self._stroke[0], self._pixel) >= _DRAG
        if self._button == _LEFT and tool == "Select":
            self._select()
        elif self._button == _LEFT and tool == "Erase":
            self._erase()
        elif self._button == _MIDDLE or a is None or b is None:
            return
        elif self._button == _RIGHT:
            scene.form_front(a, b) if long_enough else scene.move_to(b, queue=imgui.get_io().key_shift)
        elif tool == "Circle":
            pixels = math.dist(self._stroke[0], self._pixel) if long_enough else _CIRCLE_RADIUS
            scene.sim.add_obstacle(Circle(a, pixels / self._view.pixels_per_unit))
        elif tool == "Wall" and long_enough:
            scene.sim.add_obstacle(Wall(a, b, _WALL_THICKNESS / self._view.pixels_per_unit))
        elif tool == "Draw" and self._dragged:
            scene.line_up([p for p in map(self._in_world, [*self._stroke, self._pixel]) if p is not None])
            self._controls.tool = "Select"

    def _select(self) -> None:
        scene = self._scene
        boids = self._scene.sim.boids
        pixels = self._view.to_screen(boids.position)
        if not self._dragged:
            distances = np.nan_to_num(np.linalg.norm(pixels - self._pixel, axis=1), nan=np.inf)
            reach = np.maximum(boids.radius * self._view.pixels_per_unit, _REACH)
            scene.watch(int(boids.entity[distances.argmin()]) if (distances <= reach).any() else None)
            scene.selection = []
        elif not self._orbiting:
            low, high = np.sort([self._stroke[0], self._pixel], axis=0)
            scene.select(boids.entity[((pixels >= low) & (pixels <= high)).all(axis=1)].tolist())

    def _erase(self) -> None:
        gaps = {entity: self._gap_to(shape) for entity, shape in self._scene.sim.obstacles.items()}
        if gaps and gaps[nearest := min(gaps, key=gaps.__getitem__)] <= _REACH:
            esper.delete_entity(nearest, immediate=True)

    def _gap_to(self, shape: Obstacle) -> float:
        """In pixels, from the pointer."""
        view = self._view
        dims = shape.dims
        point = self._in_world(self._pixel)
        if point is not None and _is_inside(shape, point):
            return 0.0
        if isinstance(shape, TileMap):
            return np.inf
        capsules = shape._footprint.capsules
        a, b = view.to_screen(capsules[:, :dims]), view.to_screen(capsules[:, dims:-1])
        along = ((self._pixel - a) * (b - a)).sum(axis=1) / (((b - a) ** 2).sum(axis=1) + 1e-9)
        gaps = np.linalg.norm(a + (b - a) * along.clip(0, 1)[:, None] - self._pixel, axis=1)
        return float(np.nanmin(gaps - capsules[:, -1] * view.pixels_per_unit, initial=np.inf))


def _is_inside(shape: Obstacle, point: Array) -> bool:
    if isinstance(shape, Polygon):
        return bool(shapely.contains_xy(shapely.Polygon(shape.points), *point))
    return isinstance(shape, TileMap) and bool(shape.covers(point[None])[0])
