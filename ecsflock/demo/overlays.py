"""Marks drawn over the world: slots, paths, the selection and the inspected boid."""

import math
from typing import Any

import numpy as np
from imgui_bundle import imgui

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array
from ecsflock.systems import plan_of

from . import theme
from .controls import Controls
from .inspection import Inspection, color_of_rule
from .scene import Scene

_MOST_MARKS = 4000  # of a larger flock, an even sample is marked
_MOST_PATHS = 50
_MOST_NEIGHBORS = 150
_FORCE_PIXELS = 110.0  # the length of an arrow of max_accel
_CORNERS = np.repeat(np.arange(9), 2)[1:-1] * math.tau / 8
_RING = np.column_stack([np.cos(_CORNERS), np.sin(_CORNERS), 0 * _CORNERS])


def polyline(pixels: Any, color: theme.Color, alpha: float = 1.0, thickness: float = 1.5) -> None:
    if np.isfinite(pixels).all():
        corners: list[Any] = [imgui.ImVec2(x, y) for x, y in np.asarray(pixels).tolist()]
        imgui.get_background_draw_list().add_polyline(corners, theme.ink(color, alpha), thickness=thickness, flags=0)


def circle(pixel: Any, radius: float, color: theme.Color, alpha: float = 1.0) -> None:
    if np.isfinite(pixel).all():
        imgui.get_background_draw_list().add_circle(tuple(pixel), radius, theme.ink(color, alpha), thickness=1.5)


def arrow(start: Array, end: Array, color: theme.Color) -> None:
    if (length := math.dist(start, end)) > 3:
        dx, dy = (end - start) / length * min(8.0, length)
        polyline([start, end], color, thickness=2)
        polyline(
            end + np.array([(-dx + dy / 2, -dy - dx / 2), (0, 0), (-dx - dy / 2, -dy + dx / 2)]), color, thickness=2
        )


class Overlays:
    def __init__(self, scene: Scene, controls: Controls) -> None:
        self._scene = scene
        self._controls = controls
        self._view = scene.view
        self._rings = scene.view.layer(0, lines=True)  # in the batch, since there may be thousands

    def show(self, inspection: Inspection | None) -> None:
        scene = self._scene
        shown = self._controls.shown
        flocks = list(scene.sim.flocks.values())
        marks = [self._selection()] if scene.selection else []
        if "Slots" in shown:
            marks += [self._slots(flock) for flock in flocks if flock.formation is not None]
        vertices = np.concatenate([np.empty((0, scene.sim.dims)), *(mark[0] for mark in marks)])
        colors = np.array([mark[1] for mark in marks], np.uint8).reshape(-1, 4)
        self._rings.show(vertices, np.repeat(colors, [len(mark[0]) for mark in marks], axis=0))
        for flock in flocks[:_MOST_PATHS] if "Paths" in shown else []:
            self._path(flock)
        if (flock_in_hand := scene.flock) and flock_in_hand.busy and flock_in_hand.waypoints:
            circle(self._view.to_screen(self._goals(flock_in_hand)[-1:])[0], 6, flock_in_hand.color, 0.7)
        if inspection is not None:
            self._boid(inspection)

    def _rings_at(self, points: Array, radius: float) -> Array:
        dims = points.shape[1]
        size = max(1.7 * radius, 2.5 / self._view.pixels_per_unit)
        sample = points[:: len(points) // _MOST_MARKS + 1]
        return np.asarray((sample[:, None] + _RING[:, :dims] * size).reshape(-1, dims))

    def _slots(self, flock: Flock) -> tuple[Array, theme.Color]:
        return self._rings_at(flock.slot_positions, flock.radius), (*flock.color[:3], 110)

    def _selection(self) -> tuple[Array, theme.Color]:
        sim = self._scene.sim
        selection = self._scene.selection
        rows = np.flatnonzero(np.isin(sim.boids.entity, selection[:: len(selection) // _MOST_MARKS + 1]))
        radius = sim.boids.radius[rows].max(initial=0)
        return self._rings_at(sim.drawn_positions(sim.boids.entity[rows].tolist()), radius), (*theme.TEXT, 200)

    def _goals(self, flock: Flock) -> list[Array]:
        found = map(self._scene.sim.boids.locate, flock.waypoints)
        return [place[0] for place in found if place is not None] or [np.array(flock.center)]

    def _path(self, flock: Flock) -> None:
        if not flock.waypoints:
            return
        goals = self._goals(flock)
        way = list(flock.route) or [flock.center]
        polyline(self._view.to_screen([*way, *goals, *goals[: plan_of(flock).loops]]), flock.color, 0.55)
        for pixel in self._view.to_screen(goals):
            circle(pixel, 4, flock.color)

    def _boid(self, boid: Inspection) -> None:
        view = self._view
        here = view.to_screen(boid.position)[0]
        circle(here, boid.reach * view.pixels_per_unit, theme.TEXT, 0.3)
        for pixel in view.to_screen(boid.position + boid.neighbors[:_MOST_NEIGHBORS]):
            polyline([here, pixel], theme.TEXT, 0.3, 1)
        if boid.slot is not None:
            slot = view.to_screen(boid.slot_position)[0]
            polyline([here, slot], theme.GOLD, 0.6, 1)
            polyline(slot + 6 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)]), theme.GOLD)
        circle(here, max(2 * boid.radius * view.pixels_per_unit, 7), theme.TEXT)
        for name, force in boid.forces.items():
            if size := math.hypot(*force):  # the square root keeps weak rules in sight beside strong ones
                length = _FORCE_PIXELS * math.sqrt(min(size / boid.max_accel, 1.5)) / view.pixels_per_unit
                tip = view.to_screen(boid.position + np.multiply(force, length / size))[0]
                arrow(here, tip, color_of_rule(boid.flock, name))
