"""The side panel."""

import dataclasses
import math
from typing import Any

from imgui_bundle import imgui

from ecsflock.components import SHAPES, TURNS, Flock

from ..scenarios.reading import shipped
from . import theme
from .controls import Controls, tools_for
from .scene import Scene
from .sizing import FEWEST, MOST
from .theme import field, heading, literal, titled

_FIRST_RULES = ("separation", "alignment", "cohesion", "avoidance")
_MOST_WEIGHT = 5.0
_MOST_ROWS = 4  # of flocks; more than this scroll
_ROOM_FOR_SIZE = 160.0  # pixels of a flock's row that its button, slider, - and + need
_RESIZED_LIVE = 300  # a larger flock changes only when the slider is let go
_SETTINGS = ("max_speed", "max_accel", "radius", "perception_radius", "separation_radius")
_SETTING_RANGE = 5.0  # a slider goes this many times either way from the scene's value
_LOGARITHMIC = imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp


class Panel:
    def __init__(self, scene: Scene, controls: Controls) -> None:
        self._scene = scene
        self._controls = controls
        self._scenes = shipped()
        self._dragged: dict[Flock, int] = {}
        self._first_values: dict[tuple[Flock, str], float] = {}

    def show(self) -> None:
        scene = self._scene
        self._scene_picker()
        self._transport()
        heading("Flocks")
        self._flocks()
        if (flock := scene.flock) is not None:
            self._formation(flock)
            heading(f"Rules of {flock.name}")
            self._rules(flock)
            if flock.formation is not None:
                theme.words("Rules show best with no formation.")
            imgui.spacing()
            if imgui.collapsing_header("More settings"):
                self._settings(flock)
        if imgui.button("Export scenario", (-imgui.FLT_MIN, 0)):
            scene.export()

    def _scene_picker(self) -> None:
        scene = self._scene
        imgui.push_font(None, 22)
        imgui.text_colored(theme.tint(theme.ACCENT), "ecsflock")
        imgui.pop_font()
        field()
        current = titled(scene.source) if scene.source in self._scenes else scene.scenario.title
        if picked := theme.pick("##scene", current, {name: titled(name) for name in self._scenes}):
            self._controls.next_scene = picked
        theme.words(scene.scenario.description)

    def _transport(self) -> None:
        scene = self._scene
        size = ((imgui.get_content_region_avail().x - 2 * imgui.get_style().item_spacing.x) / 3, 28)
        if imgui.button("Run###run" if scene.paused else "Pause###run", size):
            scene.toggle_pause()
        imgui.same_line()
        if imgui.button("Step", size):
            scene.step()
        imgui.same_line()
        if imgui.button("Restart", size):
            self._controls.next_scene = scene.source

    def _flocks(self) -> None:
        scene = self._scene
        flocks = list(scene.sim.flocks.values())
        row = imgui.get_frame_height_with_spacing()
        scrolls = len(flocks) > _MOST_ROWS
        if scrolls:
            imgui.begin_child("flocks", (0, row * (_MOST_ROWS + 0.4)))
        for flock in flocks:
            # Rows out of sight are skipped, unless a long name makes their height unknown.
            if imgui.is_rect_visible((1, row)) or not theme.fits(flock.name, spare=_ROOM_FOR_SIZE):
                self._flock_row(flock)
            else:
                imgui.dummy((1, imgui.get_frame_height()))
        if scrolls:
            imgui.end_child()
        if imgui.checkbox("Enemy flock that stands still", scene.enemy in flocks)[0]:
            scene.toggle_enemy()

    def _flock_row(self, flock: Flock) -> None:
        scene = self._scene
        name = literal(flock.name)
        count = flock.count
        side = imgui.get_frame_height()
        self._flock_name(flock)
        field(spare=2 * (side + 2))
        shown = self._dragged.get(flock, count)
        moved, wanted = imgui.slider_int(f"##size {name}", shown, FEWEST, MOST, "%d", _LOGARITHMIC)
        imgui.set_item_tooltip("How many boids. Ctrl-click to type a number.")
        if moved:
            self._dragged[flock] = wanted
        if not imgui.is_item_active():
            wanted = self._dragged.pop(flock, count)
        elif max(wanted, count) > _RESIZED_LIVE or imgui.get_io().want_text_input:
            wanted = count
        imgui.push_item_flag(imgui.ItemFlags_.button_repeat, True)
        for sign, change in (("-", -1), ("+", 1)):
            imgui.same_line(spacing=2)
            if imgui.button(f"{sign}##{name}", (side, side)):
                wanted = min(max(count + change, min(FEWEST, count)), max(MOST, count))
        imgui.pop_item_flag()
        if wanted != count:
            scene.sizing.resize(flock, wanted)

    def _flock_name(self, flock: Flock) -> None:
        """A long name has lines of its own, above its slider."""
        name = literal(flock.name)
        is_short = theme.fits(flock.name, spare=_ROOM_FOR_SIZE)
        imgui.push_style_color(imgui.Col_.check_mark, theme.tint(flock.color))
        imgui.push_style_color(imgui.Col_.text, theme.tint(flock.color))
        chosen = imgui.radio_button(f"{name if is_short else ''}###choose {name}", flock is self._scene.flock)
        imgui.pop_style_color(2)
        if not is_short:
            imgui.same_line(spacing=imgui.get_style().item_inner_spacing.x)
            theme.words(flock.name, flock.color)
            chosen |= imgui.is_item_clicked()
            imgui.dummy((0, 0))
        if chosen:
            self._scene.choose(flock)

    def _formation(self, flock: Flock) -> None:
        scene = self._scene
        names = ["none", *(name for name in SHAPES if name != "along" or "Draw" in tools_for(scene))]
        current = next((name for name, kind in SHAPES.items() if type(flock.formation) is kind), "none")
        field("Formation")
        picked = theme.pick("##formation", titled(current), {name: titled(name) for name in names})
        if picked == "along":
            self._controls.tool = "Draw"
            scene.follow = False
        elif picked:
            scene.set_formation(flock, None if picked == "none" else picked)
        imgui.begin_disabled(flock.formation is None)
        scene.follow = imgui.checkbox("Formation follows the mouse", scene.follow)[1]
        imgui.end_disabled()

    def _rules(self, flock: Flock) -> None:
        rules = flock.rules
        for name in dict.fromkeys([*(name for name in _FIRST_RULES if name in rules), *rules]):
            rule = rules[name]
            switched, enabled = imgui.checkbox(f"{literal(titled(name))}##rule", rule.enabled)
            if switched:
                rule.enabled = enabled
            field()
            imgui.begin_disabled(not enabled)
            moved, weight = imgui.slider_float(f"##weight {literal(name)}", rule.weight, 0, _MOST_WEIGHT, "%.2f")
            imgui.end_disabled()
            if moved:
                rule.weight = min(max(weight, 0.0), 1e6)

    def _settings(self, flock: Flock) -> None:
        scene = self._scene
        for name in _SETTINGS:
            if (value := self._setting(flock, name, getattr(flock, name))) is not None:
                setattr(flock, name, value)
        shape: Any = flock.formation
        if shape is not None and (spacing := self._setting(flock, "spacing", shape.spacing or 4 * flock.radius)):
            scene.reshape(flock, dataclasses.replace(shape, spacing=spacing))
        field("View angle")
        degrees = round(math.degrees(flock.view_angle))
        moved, degrees = imgui.slider_int("##view_angle", degrees, 10, 360, "%d°", imgui.SliderFlags_.always_clamp)
        if moved:
            flock.view_angle = math.radians(degrees)
        field("Turn")
        if turn := theme.pick("##turn", titled(flock.turn), {turn: titled(turn) for turn in TURNS}):
            flock.turn = turn
        field("Time scale")
        moved, scale = imgui.slider_float("##time_scale", scene.sim.time_scale, 0.1, 8, "%.1fx", _LOGARITHMIC)
        if moved:
            scene.sim.time_scale = scale

    def _setting(self, flock: Flock, name: str, value: float) -> float | None:
        """A slider. Returns the new value if it was moved."""
        first = self._first_values.setdefault((flock, name), value)
        field(titled(name))
        low = first / _SETTING_RANGE
        high = first * _SETTING_RANGE
        moved, value = imgui.slider_float(f"##{name}", value, low, high, "%.4g", imgui.SliderFlags_.logarithmic)
        return min(max(float(f"{value:.3g}"), 1e-3), 1e11) if moved else None
