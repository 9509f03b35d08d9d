"""The demo's window."""

from contextlib import closing
from pathlib import Path
from typing import Any

import pyglet

_SIZE = (1280, 720)
_SMALLEST = (760, 420)


def run_window(scenario: str | Path, behavior_file: Path | None) -> None:
    """Play a scenario, by its name or its file, until the window is closed."""
    pyglet.options.dpi_scaling = "stretch"  # the one mode in which the panel is right on a 2x screen
    window = _open_window()
    try:
        from .workbench import Workbench  # its imports need the options above

        with closing(Workbench(window, scenario, behavior_file)):
            window.set_visible()
            pyglet.app.run()
    finally:
        window.close()


def _open_window() -> Any:
    def attempt(**smoothing: int) -> Any:
        config = pyglet.gl.Config(double_buffer=True, depth_size=24, major_version=3, minor_version=3, **smoothing)  # type: ignore[abstract]
        return pyglet.window.Window(*_SIZE, "ecsflock", resizable=True, visible=False, config=config)

    try:
        try:
            window = attempt(sample_buffers=1, samples=4)
        except pyglet.window.NoSuchConfigException:
            window = attempt()
    except Exception as error:  # each platform, and each missing library, fails in its own way
        raise RuntimeError(f"the demo needs OpenGL 3.3, which did not start ({error})") from error
    window.set_minimum_size(*_SMALLEST)
    window.push_handlers(on_key_press=lambda symbol, modifiers: True)  # or pyglet would close it on Escape
    return window
