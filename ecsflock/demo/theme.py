"""The demo's font, colors and spacing, and the small widgets that its panels share."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from imgui_bundle import imgui

Color = tuple[int, ...]
TEXT = (222, 228, 238)
DIM = (134, 146, 168)
ACCENT = (76, 201, 240)
WARNING = (255, 128, 128)
GOOD = (128, 237, 153)
GOLD = (255, 209, 102)
_PANEL = (22, 27, 38)
_FIELD = (36, 44, 61)
_HOVERED = (48, 59, 82)
_PRESSED = (35, 98, 128)
_FONT_SIZE = 16.0
_LABEL_WIDTH = 142.0
_COLORS = {
    TEXT: "text",
    DIM: "text_disabled",
    ACCENT: "check_mark slider_grab_active plot_lines",
    (11, 14, 20): "scrollbar_bg",
    _PANEL: "window_bg",
    (28, 34, 48): "popup_bg",
    _FIELD: "frame_bg button header border separator",
    _HOVERED: "frame_bg_hovered frame_bg_active button_hovered header_hovered scrollbar_grab",
    _PRESSED: "button_active header_active slider_grab plot_histogram",
}
_FIXED = (
    imgui.WindowFlags_.no_title_bar
    | imgui.WindowFlags_.no_resize
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_nav
)


def tint(color: Color, alpha: float = 1.0) -> imgui.ImVec4:
    return imgui.ImVec4(color[0] / 255, color[1] / 255, color[2] / 255, alpha)


def ink(color: Color, alpha: float = 1.0) -> int:
    """A color as draw lists take it."""
    return imgui.color_convert_float4_to_u32(tint(color, alpha))


def apply() -> None:
    io = imgui.get_io()
    style = imgui.get_style()
    io.set_ini_filename(None)
    io.fonts.add_font_from_file_ttf(str(files("imgui_bundle") / "assets/fonts/Roboto/Roboto-Regular.ttf"), _FONT_SIZE)
    style.window_padding = imgui.ImVec2(14, 10)
    style.frame_padding = imgui.ImVec2(8, 4)
    style.item_spacing = imgui.ImVec2(6, 6)
    style.frame_rounding = style.grab_rounding = style.popup_rounding = 4
    style.window_border_size = 0
    style.scrollbar_size = 10
    style.separator_text_border_size = 1
    style.separator_text_padding = imgui.ImVec2(0, 3)
    style.window_min_size = imgui.ImVec2(8, 8)
    for color, parts in _COLORS.items():
        for part in parts.split():
            style.set_color_(getattr(imgui.Col_, part), tint(color))


@contextmanager
def pane(name: str, left: float, top: float, width: float, height: float, shrink: bool = False) -> Iterator[None]:
    """A fixed part of the window. With `shrink` it floats, and is only as tall as what is in it."""
    imgui.set_next_window_pos((left, top))
    imgui.set_next_window_size_constraints((width, 0 if shrink else height), (width, height))
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 6.0 if shrink else 0.0)
    imgui.set_next_window_bg_alpha(0.97 if shrink else 1.0)
    imgui.begin(name, flags=_FIXED | imgui.WindowFlags_.always_auto_resize)
    imgui.pop_style_var()
    yield
    imgui.end()


def words(text: str, color: Color = DIM) -> None:
    """Wrapped to the pane."""
    imgui.push_style_color(imgui.Col_.text, tint(color))
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(text)
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def fits(text: str, spare: float = 0.0) -> bool:
    """Whether it goes in what is left of the line."""
    return imgui.calc_text_size(text).x + spare <= imgui.get_content_region_avail().x


def heading(text: str) -> None:
    if not fits(text):
        imgui.separator()
        words(text)
        return
    imgui.push_style_color(imgui.Col_.text, tint(DIM))
    imgui.separator_text(literal(text))
    imgui.pop_style_color()


def field(label: str = "", spare: float = 0.0) -> None:
    """After `label` or the last widget, give the next widget all but `spare` of the second column."""
    if label:
        imgui.align_text_to_frame_padding()
        imgui.text_unformatted(label)
    imgui.same_line(max(_LABEL_WIDTH, imgui.get_item_rect_max().x - imgui.get_window_pos().x + 6))
    imgui.set_next_item_width(-spare or -imgui.FLT_MIN)


def figure(label: str, value: str, color: Color = TEXT) -> None:
    """A label at the left, and a value at the right."""
    imgui.text_colored(tint(color), label)
    imgui.same_line()
    spare = imgui.get_content_region_avail().x - imgui.calc_text_size(value).x
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))
    imgui.text_unformatted(value)


def lit_button(label: str, lit: bool) -> bool:
    imgui.push_style_color(imgui.Col_.button, tint(_PRESSED if lit else _FIELD))
    imgui.push_style_color(imgui.Col_.button_hovered, tint(_PRESSED if lit else _HOVERED))
    pressed = imgui.button(label)
    imgui.pop_style_color(2)
    return pressed


def pick(label: str, current: str, choices: dict[Any, str]) -> Any:
    """A drop-down list. Returns the key of the choice that was just made, or None."""
    picked = None
    if imgui.begin_combo(label, literal(current), imgui.ComboFlags_.height_largest):
        for key, title in choices.items():
            if imgui.selectable(title, title == current)[0]:
                picked = key
        imgui.end_combo()
    return picked


def literal(text: str) -> str:
    """For a label. imgui hides all that follows two hashes, so a space of no width goes after each."""
    return text.replace("#", "#\u200b")


def titled(name: str) -> str:
    return name.replace("_", " ").capitalize()
