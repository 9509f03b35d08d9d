"""The bars above and below the world, and the messages that float over it."""

from imgui_bundle import imgui

from ..view import Area
from . import theme
from .controls import SHOWS, TOOLS, Controls, tools_for
from .scene import Scene

HEIGHT = 44.0
_GAP = 10.0


def show_tools(scene: Scene, controls: Controls, area: Area) -> None:
    with theme.pane("tools", area.left, 0, area.width, HEIGHT):
        for tool in tools_for(scene):
            if theme.lit_button(tool, tool == controls.tool):
                controls.tool = tool
            imgui.set_item_tooltip(TOOLS[tool])
            imgui.same_line()
        imgui.same_line(spacing=18)
        if imgui.button("Fit view"):
            scene.view.fit()
        orbits = scene.sim.dims == 3 and controls.tool == "Select"
        _at_the_right("Drag to orbit. Click a boid to inspect it." if orbits else TOOLS[controls.tool])


def show_status(scene: Scene, controls: Controls, area: Area) -> None:
    with theme.pane("status", area.left, area.top + area.height, area.width, HEIGHT):
        for show in SHOWS:
            if theme.lit_button(show, show in controls.shown):
                controls.toggle(show)
            imgui.same_line()
        count = f"{len(scene.sim.boids):,} boids"
        flock = scene.flock
        state = "paused" if scene.paused else f"{flock.name}: {flock.state}" if flock else ""
        pace = f"{scene.sim.time:.1f} s   ·   {imgui.get_io().framerate:.0f} fps"
        _at_the_right(f"{state}   ·   {count}   ·   {pace}", f"{state}   ·   {count}", count)


def _at_the_right(*wordings: str) -> None:
    """The first that fits in what is left of the line."""
    imgui.same_line()
    for text in wordings:
        if (spare := imgui.get_content_region_avail().x - imgui.calc_text_size(text).x) >= 0:
            imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + spare)
            imgui.text_colored(theme.tint(theme.DIM), text)
            return
    imgui.dummy((0, 0))


def show_messages(scene: Scene, area: Area) -> Area:
    """Returns the part of the area that is below them."""
    mistakes = [text for text in (scene.failure, scene.behavior_file and scene.behavior_file.mistake) if text]
    if not (mistakes or scene.notice):
        return area
    width = min(area.width - 2 * _GAP, 520)
    with theme.pane("messages", area.left + _GAP, area.top + _GAP, width, area.height / 2, shrink=True):
        for mistake in mistakes:
            theme.words(mistake, theme.WARNING)
        if scene.notice:
            theme.words(scene.notice, theme.TEXT)
            if imgui.button("Dismiss"):
                scene.notice = ""
        taken = imgui.get_window_height() + _GAP
    return area._replace(top=area.top + taken, height=area.height - taken)
