"""The read-outs at the right of the world: the inspected boid, measures, timings and keys."""

import math

import numpy as np
from imgui_bundle import imgui

from ..view import Area
from . import theme
from .controls import KEYS, Controls
from .history import LENGTH, MEASURES
from .inspection import Inspection, color_of_rule
from .scene import Scene
from .theme import figure, heading, titled

_WIDTH = 270.0
_GAP = 10.0
_ROOMY = 800.0  # a narrower world is covered by the cards, not squeezed beside them
_EASING = 0.1  # of each new timing, so that the figures can be read


class Cards:
    def __init__(self, scene: Scene, controls: Controls) -> None:
        self._scene = scene
        self._controls = controls
        self._timings: dict[str, float] = {}
        self._every = {"Measures": self._measures, "Timings": self._time_taken, "Keys": self._keys}

    def room_beside(self, area: Area) -> Area:
        """An inspected boid takes none of it, or the world would jump away from the click."""
        is_open = self._controls.shown & self._every.keys()
        return area._replace(width=area.width - _WIDTH - _GAP) if is_open and area.width >= _ROOMY else area

    def show(self, area: Area, inspection: Inspection | None) -> None:
        cards = [card for name, card in self._every.items() if name in self._controls.shown]
        if not cards and inspection is None:
            return
        left = area.left + area.width - _WIDTH - _GAP
        with theme.pane("cards", left, area.top + _GAP, _WIDTH, area.height - 2 * _GAP, shrink=True):
            imgui.push_style_var_y(imgui.StyleVar_.item_spacing, 3)
            if inspection is not None:
                self._boid(inspection)
            for card in cards:
                card()
            imgui.pop_style_var()

    def _boid(self, boid: Inspection) -> None:
        heading(f"Boid {boid.entity} of {boid.flock.name}")
        figure("Speed", f"{boid.speed:.1f}")
        figure("Neighbors", f"{len(boid.neighbors):,}")
        away = math.dist(boid.slot_position, boid.position)
        figure("Slot", "none" if boid.slot is None else f"{boid.slot}, {away:.1f} away")
        theme.words("Acceleration from each rule" if boid.forces else "Forces show from the next step.")
        for name, force in boid.forces.items():
            figure(titled(name), f"{math.hypot(*force):.1f}", color_of_rule(boid.flock, name))

    def _measures(self) -> None:
        scene = self._scene
        if scene.flock is None:
            return
        heading(f"Measures of {scene.flock.name}")
        scene.history.sample(scene.flock, scene.sim.time)
        for name, values in scene.history.values.items():
            if not values:
                figure(MEASURES[name], "too dense to count")
                continue
            figure(MEASURES[name], f"{values[-1]:,}" if name == "groups" else f"{values[-1]:.2f}")
            line = np.pad(np.array(values, np.float32), (LENGTH - len(values), 0), mode="edge")
            top = 1.1 * max(float(line.max()), 1.0)
            imgui.plot_lines(f"##{name}", line, scale_min=0, scale_max=top, graph_size=(-imgui.FLT_MIN, 40))

    def _time_taken(self) -> None:
        self._timings = timings = {
            name: _EASING * seconds + (1 - _EASING) * self._timings.get(name, seconds)
            for name, seconds in self._scene.sim.timings.items()
        }
        heading("Milliseconds in each system")
        figure("All", f"{1000 * sum(timings.values()):.2f}", theme.ACCENT)
        longest = max(timings.values()) or 1.0
        for name, seconds in timings.items():
            (x, y) = imgui.get_cursor_screen_pos()
            width = imgui.get_content_region_avail().x
            end = (x + width * seconds / longest, y + imgui.get_text_line_height())
            imgui.get_window_draw_list().add_rect_filled((x, y), end, theme.ink(theme.ACCENT, 0.2), 2)
            figure(titled(name), f"{1000 * seconds:.3f}")

    def _keys(self) -> None:
        heading("Keys and mouse")
        for key, meaning in KEYS.items():
            figure(key, meaning, theme.ACCENT)
