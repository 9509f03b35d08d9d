"""One frame of the demo: the scene, and the controls round it."""

import time
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from ecsflock.engine.store.clock import LONGEST_STEP

from ..scenarios.values import ScenarioError
from ..view import BACKGROUND, Area, drawing
from . import bars, theme
from .cards import Cards
from .controls import Controls, handle_keys, tools_for
from .gui import Gui
from .inspection import inspect
from .loading import Loading
from .overlays import Overlays
from .panel import Panel
from .pointer import Pointer
from .scene import Scene

_PANEL_WIDTH = 330.0


class Workbench:
    scene: Scene  # once the first has loaded

    def __init__(self, window: Any, source: str | Path, behavior_file: Path | None) -> None:
        self._window = window
        self._behavior_file = behavior_file
        self.controls = Controls()
        self._last_frame = time.perf_counter()
        self._gui = Gui(window)
        self.loading: Loading | None = Loading(source)
        window.push_handlers(self.on_draw)

    def close(self) -> None:
        if self.loading:
            self.loading.close()

    def _start(self, scene: Scene) -> None:
        self.scene = scene
        controls = self.controls
        self._panel = Panel(scene, controls)
        self._cards = Cards(scene, controls)
        self._pointer = Pointer(scene, controls)
        self._overlays = Overlays(scene, controls)
        if controls.tool not in tools_for(scene):
            controls.tool = "Select"
        self._window.set_caption(f"ecsflock: {scene.scenario.title}")

    def _load_if_asked(self) -> None:
        old = getattr(self, "scene", None)
        try:
            if self.controls.next_scene is not None:
                source = self.controls.next_scene
                self.controls.next_scene = None
                self.loading = Loading(source)
            if self.loading and self.loading.is_ready():
                source = self.loading.source
                self.loading = None
                self._start(Scene(source, self._behavior_file))
                self._last_frame = time.perf_counter()
                if old:
                    old.close()
        except ScenarioError as error:  # a restart reads the file again
            if old is None:
                raise
            old.notice = str(error)

    def on_draw(self) -> None:
        self._load_if_asked()
        now = time.perf_counter()
        width, height = self._gui.begin_frame(now - self._last_frame)
        self._last_frame = now
        if self.loading:
            self.loading.show(width, height)
            drawing().clear(BACKGROUND)
        else:
            self._play(width, height)
            self.scene.view.draw(self._window)
        self._gui.end_frame()

    def _play(self, width: float, height: float) -> None:
        scene = self.scene
        controls = self.controls
        io = imgui.get_io()
        area = Area(_PANEL_WIDTH, bars.HEIGHT, max(width - _PANEL_WIDTH, 50), max(height - 2 * bars.HEIGHT, 50))
        handle_keys(scene, controls)
        with theme.pane("panel", 0, 0, _PANEL_WIDTH, height):
            self._panel.show()
        bars.show_tools(scene, controls, area)
        scene.view.frame((width, height), self._cards.room_beside(area))
        self._pointer.update(area)
        scene.advance(min(io.delta_time, self._longest_advance()))
        inspection = inspect(scene.sim, scene.watched)
        self._overlays.show(inspection)
        self._cards.show(bars.show_messages(scene, area), inspection)
        bars.show_status(scene, controls, area)

    def _longest_advance(self) -> float:
        """A scene too heavy for real time runs slowly, a step a frame, so that the controls still answer."""
        sim = self.scene.sim
        steps = max(1, int(sim.dt / (sum(sim.timings.values()) + 1e-9)))
        return min(steps * sim.dt, LONGEST_STEP)
