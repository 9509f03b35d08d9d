"""All of the library's OpenGL: layers of triangles or lines in a pyglet Batch, and a place to draw unseen."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pyglet import app, gl, graphics
from pyglet.image.buffer import Framebuffer, Renderbuffer

from ecsflock.engine.compiled import Array

_VERTEX = """#version 330 core
in vec{dims} position;
in vec4 colors;
in vec2 uv;
out vec4 tint;
out vec2 texel;
uniform WindowBlock {{ mat4 projection; mat4 view; }} window;

void main() {{
    gl_Position = window.projection * window.view * vec4(position, {rest});
    tint = colors;
    texel = {texel};
}}
"""
_FRAGMENT = """#version 330 core
in vec4 tint;
in vec2 texel;
out vec4 pixel;
uniform sampler2D image;

void main() {{
    pixel = tint{sample};
}}
"""


class _State(graphics.Group):
    def __init__(self, program: Any, texture: Any, depth: bool, order: int, parent: Any) -> None:
        super().__init__(order, parent)
        self._program = program
        self._texture = texture
        self._depth = depth

    # pyglet merges equal groups, and by default all of one class and order are equal.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def set_state(self) -> None:
        self._program.use()
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        self._lends_depth = self._depth and not gl.glIsEnabled(gl.GL_DEPTH_TEST)  # a 3D game turns it on once
        if self._lends_depth:
            gl.glEnable(gl.GL_DEPTH_TEST)
        if self._texture:
            gl.glActiveTexture(gl.GL_TEXTURE0)
            gl.glBindTexture(self._texture.target, self._texture.id)

    def unset_state(self) -> None:
        if self._lends_depth:
            gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glDisable(gl.GL_BLEND)
        self._program.stop()


def new_batch() -> Any:
    return graphics.Batch()


def current_context() -> Any:
    if gl.current_context is None:
        raise RuntimeError("drawing needs an OpenGL context; open the pyglet window before adding a RenderSystem")
    return gl.current_context


@contextmanager
def _in_window_of(context: Any) -> Iterator[None]:
    """Windows share buffers but not vertex arrays, and between frames any window may be the current one."""
    before = current_context()
    elsewhere = context is not before and any(window.context is context for window in app.windows)
    if elsewhere:
        context.set_current()
    try:
        yield
    finally:
        if elsewhere:
            before.set_current()


def clear(color: tuple[int, ...]) -> None:
    gl.glClearColor(color[0] / 255, color[1] / 255, color[2] / 255, 1)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)


@contextmanager
def offscreen(width: int, height: int) -> Iterator[None]:
    """Send drawing to memory, with depth, and not to the window."""
    largest = gl.GLint()
    gl.glGetIntegerv(gl.GL_MAX_RENDERBUFFER_SIZE, largest)
    if max(width, height) > largest.value:
        raise ValueError(f"that picture is too large for this OpenGL, which draws {largest.value} pixels a side")
    target = Framebuffer()
    color, depth = (Renderbuffer(width, height, kind) for kind in (gl.GL_RGBA8, gl.GL_DEPTH_COMPONENT24))
    target.attach_renderbuffer(color, attachment=gl.GL_COLOR_ATTACHMENT0)
    target.attach_renderbuffer(depth, attachment=gl.GL_DEPTH_ATTACHMENT)
    target.bind()
    gl.glViewport(0, 0, width, height)
    try:
        yield
    finally:
        target.unbind()
        for each in (target, color, depth):
            each.delete()


def read_pixels(width: int, height: int) -> Array:
    """What has been drawn, as rows of red, green, blue and alpha from the bottom up."""
    pixels = np.empty((height, width, 4), np.uint8)
    gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels


class Layer:
    """One vertex list, and so one draw call."""

    def __init__(
        self, batch: Any, parent: Any, order: int, dims: int, lines: bool = False, texture: Any = None
    ) -> None:
        vertex = _VERTEX.format(dims=dims, rest="1" if dims == 3 else "0, 1", texel="uv" if texture else "vec2(0)")
        fragment = _FRAGMENT.format(
            sample=" * texture(image, texel);\n    if (pixel.a == 0) discard" if texture else ""
        )
        if not texture:
            vertex = vertex.replace("in vec2 uv;\n", "")
        self._context = current_context()
        self._program = self._context.create_program((vertex, "vertex"), (fragment, "fragment"))
        self._batch, self._group = batch, _State(self._program, texture, dims == 3, order, parent)
        self._dims = dims
        self._mode = gl.GL_LINES if lines else gl.GL_TRIANGLES
        self._textured = bool(texture)
        self._list: Any = None

    def buffers(self, count: int, uv: Array | None = None) -> tuple[Array, Array]:
        """Positions and colors of `count` vertices, to fill. Ask anew each frame: asking uploads them."""
        if self._list is None or not self._list.count * 0.8 - 600 <= count <= self._list.count:
            self.delete()
            room = (count + count // 16) // 6 * 6 + 6
            formats = {"position": "f", "colors": "Bn"} | ({"uv": "f"} if self._textured else {})
            with _in_window_of(self._context):
                self._list = self._program.vertex_list(room, self._mode, self._batch, self._group, **formats)
            if uv is not None:
                np.ctypeslib.as_array(self._list.uv)[:] = np.resize(uv, 2 * room)
        positions = np.ctypeslib.as_array(self._list.position).reshape(-1, self._dims)
        positions[count:] = 0  # triangles with no area
        return positions[:count], np.ctypeslib.as_array(self._list.colors).view(np.uint32)[:count]

    def show(self, positions: Array, colors: Any) -> None:
        """`colors` is red, green, blue and alpha: one row for all, or one for each vertex."""
        into_positions, into_colors = self.buffers(len(positions))
        into_positions[:] = positions
        into_colors.view(np.uint8).reshape(-1, 4)[:] = colors

    def delete(self) -> None:
        if self._list is not None:
            self._list.delete()
            self._list = None
