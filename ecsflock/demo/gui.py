"""imgui in a pyglet window: its own backend, and the events that this misses or, before 1.93, gets wrong."""

from typing import Any

from imgui_bundle import imgui
from imgui_bundle.python_backends.pyglet_backend import create_renderer  # type: ignore[attr-defined]

from . import theme


class Gui:
    """A handler that returns True keeps its event from the backend."""

    def __init__(self, window: Any) -> None:
        imgui.create_context()
        theme.apply()
        self._window = window
        self._io = imgui.get_io()
        self._backend = create_renderer(window)
        window.push_handlers(self)

    def begin_frame(self, elapsed: float) -> tuple[float, float]:
        """Returns the window's size, in its own units."""
        width, height = (max(side, 1) for side in self._window.get_size())
        pixels_wide, pixels_high = self._window.get_framebuffer_size()
        self._io.display_size = imgui.ImVec2(width, height)
        self._io.display_framebuffer_scale = imgui.ImVec2(pixels_wide / width, pixels_high / height)
        self._io.delta_time = max(elapsed, 1e-4)
        imgui.new_frame()
        return width, height

    def end_frame(self) -> None:
        imgui.render()
        self._backend.render(imgui.get_draw_data())

    def on_activate(self) -> None:
        self._io.add_focus_event(True)

    def on_deactivate(self) -> None:
        """After Alt-Tab the key comes up in another window. This has imgui let go of all keys."""
        self._io.add_focus_event(False)

    def on_mouse_leave(self, x: float, y: float) -> None:
        self._io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> bool:
        self._backend.on_mouse_motion(x, y, dx, dy)
        return True

    def on_mouse_scroll(self, x: float, y: float, sideways: float, up: float) -> bool:
        self._io.add_mouse_wheel_event(sideways, up)
        return True
