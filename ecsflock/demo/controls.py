"""The state of the controls that outlasts a scene, and the keys."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from imgui_bundle import imgui

from .scene import Scene

TOOLS = {
    "Select": "Click a boid to inspect it. Drag to select. Right-click to move.",
    "Circle": "Click to place an obstacle, or drag out its radius.",
    "Wall": "Drag from one end of a wall to the other.",
    "Erase": "Click an obstacle to remove it.",
    "Draw": "Draw a line for the flock to stand along.",
}
FLAT_TOOLS = ("Wall", "Draw")  # these work only in the plane
SHOWS = {"Slots": "l", "Paths": "p", "Measures": "m", "Timings": "t", "Keys": "k"}
KEYS = {
    "Space": "Pause or run",
    "N": "Step",
    "R": "Restart the scene",
    "F": "Follow the mouse",
    "E": "Add or remove the enemy",
    "Home": "Fit the view",
    "1 to 5": "Choose a tool",
    "L, P": "Show slots, paths",
    "M, T, K": "Measures, timings, keys",
    "Esc": "Select nothing",
    "Click": "Inspect a boid",
    "Drag": "Select (in 3D: orbit)",
    "Shift-drag": "Select in 3D",
    "Right-click": "Move (with Shift: queue)",
    "Right-drag": "Set facing and width",
    "Wheel": "Zoom",
    "Middle-drag": "Pan; so do the arrow keys",
}
_PAN_SPEED = 600.0  # pixels a second


@dataclass
class Controls:
    tool: str = "Select"
    shown: set[str] = field(default_factory=set)
    next_scene: str | Path | None = None  # asked for, and not yet loaded

    def toggle(self, show: str) -> None:
        self.shown ^= {show}


def tools_for(scene: Scene) -> list[str]:
    return [tool for tool in TOOLS if scene.sim.dims == 2 or tool not in FLAT_TOOLS]


def handle_keys(scene: Scene, controls: Controls) -> None:
    io = imgui.get_io()
    key = imgui.Key
    if io.want_text_input or io.key_ctrl or io.key_alt or io.key_super:
        return
    actions: dict[imgui.Key, Callable[[], None]] = {
        key.space: scene.toggle_pause,
        key.e: scene.toggle_enemy,
        key.home: scene.view.fit,
    }
    for pressed, action in actions.items():
        if imgui.is_key_pressed(pressed, repeat=False):
            action()
    for show, letter in SHOWS.items():
        if imgui.is_key_pressed(getattr(key, letter), repeat=False):
            controls.toggle(show)
    for number, tool in enumerate(tools_for(scene), 1):
        if imgui.is_key_pressed(getattr(key, f"_{number}")):
            controls.tool = tool
    if imgui.is_key_pressed(key.n):
        scene.step()
    if imgui.is_key_pressed(key.f, repeat=False):
        scene.follow = not scene.follow
    if imgui.is_key_pressed(key.r, repeat=False):
        controls.next_scene = scene.source
    if imgui.is_key_pressed(key.escape):
        controls.tool = "Select"
        scene.selection = []
        scene.notice = ""
        scene.watch(None)
    left, right, up, down = map(imgui.is_key_down, (key.left_arrow, key.right_arrow, key.up_arrow, key.down_arrow))
    if left or right or up or down:
        scene.view.pan((left - right) * _PAN_SPEED * io.delta_time, (up - down) * _PAN_SPEED * io.delta_time)
