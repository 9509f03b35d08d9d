"""One frame of the demo: the scene, and the controls round it."""

import time
from pathlib import Path
from typing import Any

from imgui_bundle import imgui
from imgui_bundle.python_backends.pyglet_backend import create_renderer  # type: ignore[attr-defined]

from ecsflock.components import LONGEST_STEP

from ..scenarios import ScenarioError
from ..view import Area
from . import bars, theme
from .cards import Cards
from .controls import Controls, handle_keys, tools_for
from .inspection import inspect
from .overlays import Overlays
from .panel import Panel
from .pointer import Pointer
from .scene import Scene

_PANEL_WIDTH = 330.0
_FRAMES_BEFORE_LOADING = 2  # so that the message is on the screen: a new pane is hidden for its first frame


class Workbench:
    def __init__(self, window: Any, source: str | Path, behavior_file: Path | None) -> None:
        self._window, self._behavior_file, self.controls = window, behavior_file, Controls()
        imgui.create_context()
        theme.apply()
        self._gui = create_renderer(window)
        self._start(Scene(source, behavior_file))
        window.push_handlers(self.on_draw, self.on_mouse_leave)

    def _start(self, scene: Scene) -> None:
        self.scene, controls = scene, self.controls
        self._panel, self._cards = Panel(scene, controls), Cards(scene, controls)
        self._pointer, self._overlays = Pointer(scene, controls), Overlays(scene, controls)
        if controls.tool not in tools_for(scene):
            controls.tool = "Select"
        self._window.set_caption(f"ecsflock: {scene.scenario.title}")
        self._last_frame, self._waited = time.perf_counter(), 0

    def _load_if_asked(self) -> None:
        if self.controls.next_scene is None:
            return
        self._waited += 1
        if self._waited <= _FRAMES_BEFORE_LOADING:
            return
        old, source, self.controls.next_scene, self._waited = self.scene, self.controls.next_scene, None, 0
        try:
            self._start(Scene(source, self._behavior_file))
        except ScenarioError as error:  # a restart reads the file again
            old.notice = str(error)
        else:
            old.close()

    def on_mouse_leave(self, x: float, y: float) -> None:
        imgui.get_io().add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)

    def on_draw(self) -> None:
        self._load_if_asked()
        scene, controls, io, now = self.scene, self.controls, imgui.get_io(), time.perf_counter()
        io.delta_time, self._last_frame = max(now - self._last_frame, 1e-4), now
        width, height = (max(side, 1.0) for side in io.display_size)
        area = Area(_PANEL_WIDTH, bars.HEIGHT, max(width - _PANEL_WIDTH, 50), max(height - 2 * bars.HEIGHT, 50))

        imgui.new_frame()
        handle_keys(scene, controls)
        with theme.pane("panel", 0, 0, _PANEL_WIDTH, height):
            self._panel.show()
        bars.show_tools(scene, controls, area)
        scene.view.frame((width, height), self._cards.room_beside(area))
        self._pointer.update(area)
        scene.advance(min(io.delta_time, self._longest_advance()))
        inspection = inspect(scene.sim, scene.watched)
        self._overlays.show(inspection)
        self._cards.show(bars.show_messages(scene, controls, area), inspection)
        bars.show_status(scene, controls, area)
        imgui.render()

        scene.view.draw(self._window)
        self._gui.render(imgui.get_draw_data())

    def _longest_advance(self) -> float:
        """A scene too heavy for real time runs slowly, a step a frame, so that the controls still answer."""
        sim = self.scene.sim
        steps = max(1, int(sim.dt / (sum(sim.timings.values()) + 1e-9)))
        return min(steps * sim.dt, LONGEST_STEP)
